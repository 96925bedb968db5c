"""What a condition's codes stand for: ranges of numbers or dates, or lists of values."""

from functools import cached_property

from roughcut.frames.column import Value
from roughcut.rules.slots import is_ordered
from roughcut.scales.ladders import Bound, CutLadder, GroupLadder, Ladder
from roughcut.scales.spelling import MISSING, spell
from roughcut.words import listed


def _runs(codes: list[int]) -> list[tuple[int, int]]:
    """The first and last of each run of neighbouring codes."""
    chosen = set(codes)
    firsts = [code for code in codes if code - 1 not in chosen]
    return list(zip(firsts, [code for code in codes if code + 1 not in chosen], strict=True))


class Conditions:
    """Turns sets of codes of one column, at one scale, into values and words."""

    def __init__(self, name: str, ladder: Ladder, scale: int) -> None:
        self.name, self.ladder, self._scale = name, ladder, scale
        self._labels = ladder.labels(scale)
        self._ordered = is_ordered(ladder, scale)
        self._bounds = ladder.bounds_at(scale) if isinstance(ladder, CutLadder) else []
        # The code of each of the ladder's values, and last that of a missing value.
        self._value_codes = [] if isinstance(ladder, CutLadder) else ladder.groupings[scale - 1].codes
        self.missing_code = self._value_codes[-1] if self._value_codes else len(self._labels) - 1

    @cached_property
    def _members(self) -> list[list[Value]]:
        assert isinstance(self.ladder, GroupLadder)
        members: list[list[Value]] = [[] for _ in self._labels]
        for value, code in zip(self.ladder.values, self._value_codes, strict=False):
            members[code].append(value)
        return members

    def values(self, codes: list[int]) -> list[Value]:
        return [value for code in codes for value in self._members[code]]

    def _ends(self, codes: list[int]) -> list[tuple[Bound | None, Bound | None]]:
        """The lower and upper end of each run of bins. None is an open end."""
        edges = [None, *self._bounds, None]
        runs = _runs([code for code in codes if code != self.missing_code])
        return [(edges[first], edges[last + 1]) for first, last in runs]

    def in_words(self, codes: list[int], most: int | None = None) -> str:
        """With at most `most` values spelled out."""
        if isinstance(self.ladder, CutLadder):
            parts = [self._range_in_words(low, high) for low, high in self._ends(codes)]
        else:
            values, filled = self.values(codes), [code for code in codes if self._members[code]]
            if values and not (self._ordered and len(values) > 2 and len(_runs(filled)) == 1):
                return self._set_in_words(filled, self.missing_code in codes, most)
            parts = [f"{self.name} from {spell(values[0])} to {spell(values[-1])}"] if values else []
        if self.missing_code in codes:
            parts.append(f"{self.name} is missing")
        return f"({' or '.join(parts)})" if len(parts) > 1 else "".join(parts) or f"{self.name} in {{}}"

    def _range_in_words(self, low: Bound | None, high: Bound | None) -> str:
        if low is None:
            return f"{self.name} {high.below if high else 'is not missing'}"
        if high is None:
            return f"{self.name} {low.above}"
        assert isinstance(self.ladder, CutLadder)
        if ends := self.ladder.whole_range(low, high):
            first, last = ends
            return f"{self.name} = {first}" if first == last else f"{first} ≤ {self.name} ≤ {last}"
        return f"{spell(low.value)} {'<' if low.upper else '≤'} {self.name} {high.below}"

    def _set_in_words(self, codes: list[int], missing: bool, most: int | None) -> str:
        words = [word for code in codes for word in self._words[code]]
        if not self._ordered and self.ladder.kind == "text":
            words.sort(key=lambda word: word.strip('"'))
        words += [MISSING] * missing
        if len(words) == 1 == len(self._members[codes[0]]):
            return f"{self.name} = {words[0]}"
        return f"{self.name} in {{{listed(words, most or len(words))}}}"

    @cached_property
    def _words(self) -> list[list[str]]:
        return [self._group_in_words(code) for code in range(len(self._labels))]

    def _group_in_words(self, code: int) -> list[str]:
        """A hierarchy's group goes by its name. Any other label only lists, or abridges, the values."""
        words = [spell(value) for value in self._members[code]]
        named = len(words) > 1 and not self._ordered and words[0] not in self._labels[code]
        return [self._labels[code]] if named else [_quoted(word) for word in words]


def _quoted(word: str) -> str:
    """In quotes if it could be taken for part of the rule."""
    plain = word and word == word.strip() and word != MISSING and not set(word) & set(',{}"')
    return word if plain else '"' + word.replace('"', '""') + '"'
