"""The date patterns of Java's SimpleDateFormat, such as `dd/MM/yyyy h:mm a`, which ARFF declares."""

import re
from collections.abc import Iterable

from roughcut.errors import RoughcutError

_ZONE = "[A-Za-z]{0,4}(?:[-+][0-9:]{1,5})?"
_FIELDS = {"a": "[AaPp][Mm]", "E": "[A-Za-z]{3,9}", "X": _ZONE, "Z": _ZONE, "z": _ZONE}
_OMITTED = {"y": "1970", "M": "1", "d": "1", "H": "0", "m": "0", "s": "0", "S": "0", "a": "", "z": ""}


def respell_dates(cells: Iterable[str], pattern: str) -> dict[str, str]:
    """For each cell that fits the pattern, the same moment in a spelling that `read_dates` knows."""
    fit, letters = _compile(pattern)
    respelled = {}
    for cell in cells:
        if found := fit.fullmatch(cell):
            part = _OMITTED | dict(zip(letters, found.groups(), strict=True))
            year = part["y"]
            if len(year) == 2 and "yyy" not in pattern:
                year = ("20" if year < "69" else "19") + year
            day = (
                f"{year:0>4}-{part['M']}-{part['d']}"
                if part["M"].isdigit()
                else f"{part['d']} {part['M']} {year}"
            )
            hour = part.get("h", part["H"])
            half = (
                (part["a"] or "AM" * (hour == "12")) if "h" in part else ""
            )  # Java's 12:30 is after midnight.
            # `S` counts milliseconds, so `.5` is 5 of them.
            respelled[cell] = (
                f"{day} {hour}:{part['m']:0>2}:{part['s']:0>2}.{part['S']:0>3} {half} {part['z']}"
            )
    return respelled


def _compile(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """The pattern as a regular expression, and the letter of each of its groups."""
    pieces, letters = list[str](), list[str]()
    for token in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", pattern):
        letter, length = token[2], len(token[0])
        if not letter:
            pieces.append(re.escape(token[1] or token[0][0]))
            continue
        if letter not in "yMdHhmsSaEXZz" or len(letters) > 12:
            raise RoughcutError(f"The date format {pattern!r} is not supported.")
        # Only its width can end a number that another follows directly.
        joined = pattern[token.end() :][:1] in tuple("yMdHhmsS") and pattern[token.end() :][:3] != "MMM"
        number = f"[0-9]{{{length}}}" if joined else "[0-9]{1,9}"
        pieces.append(f"({'[A-Za-z]{3,9}' if letter == 'M' and length > 2 else _FIELDS.get(letter, number)})")
        letters.append("z" if letter in "XZ" else letter)
    return re.compile("".join(pieces)), letters
