"""Numbers as people write them: `1,234.5`, `1.234,5`, `$5`, `(5.00)`, `12%`, `70 kg`, `<5`.

This is the one parser for them. It sees one text at a time; `files.cells.numbers` adds what the rest of a
column tells.
"""

import re
from decimal import Decimal
from typing import NamedTuple

CURRENCY = "[$€£¥₹]"
LOOK_ALIKES = {chr(0xFEE0 + ord(sign)): sign for sign in "0123456789.,+-%<>"}  # The full-width forms.
LOOK_ALIKES |= {"−": "-", "–": "-", "’": "'", "\u00a0": " ", "\u202f": " ", "\u2009": " "}
# Both Python and polars understand this pattern.
PATTERN = (
    rf"^(?:([<>≤≥])=? ?)?(\()?([-+])?(?:({CURRENCY}) ?(-)?)?"
    r"(?:([.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE]([-+]?[0-9]{1,3}))?|(?i:inf(?:inity)?))"
    rf"(?: ?(%|{CURRENCY}|°[CF]?|[km]?g|[kcm]?m|m?s|min|h|m?[lL]|[kMG]?Hz|k?Wh?|V|[kKMG]B))?([-)])?$"
)
_LONGEST = 400
_TO_ASCII = str.maketrans(LOOK_ALIKES)
_parts = re.compile(PATTERN).fullmatch
_THOUSANDS = "[1-9][0-9]{0,2}(?:(?:[%s][0-9]{3})+|(?:[ '][0-9]{3})+)"
_LAKHS = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_fits_point = re.compile(rf"(?:[0-9]+|{_THOUSANDS % ','}|{_LAKHS})?(?:\.[0-9]*)?").fullmatch
_fits_comma = re.compile(rf"(?:[0-9]+|{_THOUSANDS % '.'})?(?:,[0-9]*)?").fullmatch


class Numeral(NamedTuple):
    by_point: str | None  # The number as `float` reads it, if a point can be its decimal mark.
    by_comma: str | None  # The same for a comma. `1,234` has both, and they differ.
    digits: str  # As written, with their marks. Infinity has none.
    unit: str  # A currency sign, `%`, a unit such as `kg`, or nothing.
    like_a_label: bool  # `(1)` and `2-` are negative in accounts, and labels or grades elsewhere.
    is_limit: bool  # `<5` and `>35`, which laboratories report for what they cannot measure.


def read_numeral(text: str) -> Numeral | None:
    parts = _parts(text if text.isascii() else text.translate(_TO_ASCII)) if len(text) < _LONGEST else None
    if parts is None:
        return None
    beyond, opening, sign, currency, late_minus, digits, exponent, unit, closing = parts.groups("")
    if bool(opening) != (closing == ")"):
        return None
    sign, unit = "-" if sign == "-" or late_minus or closing else "", currency or unit
    if not digits:
        return (
            None if unit or closing or beyond else Numeral(f"{sign}inf", f"{sign}inf", "", "", False, False)
        )
    power = f"e{int(exponent or 0) - 2 * (unit == '%')}" if exponent or unit == "%" else ""
    bare = digits.replace(" ", "").replace("'", "")
    by_point = sign + bare.replace(",", "") + power if _fits_point(digits) else None
    by_comma = sign + bare.replace(".", "").replace(",", ".") + power if _fits_comma(digits) else None
    if beyond:
        by_point, by_comma = (limit and _just_beyond(limit, beyond in ">≥") for limit in (by_point, by_comma))
    return (
        Numeral(by_point, by_comma, digits, unit, bool(closing), bool(beyond))
        if by_point or by_comma
        else None
    )


def _just_beyond(limit: str, above: bool) -> str:
    """One step in the sixth digit: finer than instruments report, yet enough to show in a float32."""
    number = Decimal(limit)
    step = Decimal(1).scaleb(number.adjusted() - 5)
    return str(number + step if above else number - step)


def parse_number(text: str) -> int | float | None:
    """The number that a text spells on its own. None for a code such as `007`, and for a doubtful `1,234`."""
    if (numeral := read_numeral(text)) is None:
        return None
    by_point, by_comma, digits, unit, like_a_label, _ = numeral
    if by_point and by_comma and by_point != by_comma:
        # Points are the default, and the rule where prices are in dollars, pounds, yen or rupees.
        doubtful = unit == "€" or ("," in digits and unit not in tuple("$£¥₹"))
        if doubtful:
            return None
    literal = str(by_point or by_comma)
    if re.fullmatch("0[0-9]+", digits) or (like_a_label and digits.isdigit() and not unit):
        return None
    return int(literal) if literal.lstrip("-").isdigit() else float(literal)
