"""What a search found, as frozen data. A model file holds it as it is."""

from typing import Literal

from msgspec import Struct, field

from roughcut.model.options import SearchOptions, TargetType
from roughcut.scales.ladders import Ladder, Scale, used_labels


class Prefixes(Struct, frozen=True):
    """How a classifier scored the first 1, 2, … columns of `order`, by cross-validation."""

    classifier: str
    scoring: str
    scores: list[float]
    baseline: float | None  # Of always answering with the commonest class.


class Changes(Struct, frozen=True):
    """How an updated result differs from its start."""

    added: list[str]
    removed: list[str]
    rescaled: dict[str, list[int]]  # The old scale and the new, which are equal if only the bins moved.


class Details(Struct, frozen=True):
    """What describes an answer and is no part of it. It takes more passes, so it waits until it is read."""

    steps: list[float]
    alone: float
    giveaways: dict[str, str]
    examples: dict[str, str] = field(default_factory=dict)  # Of a raw answer: each witness, in words.


class Answer(Struct, frozen=True, kw_only=True):
    """The columns and scales that were chosen, with what is needed to apply them to new rows."""

    task: str
    rows: int
    target: str
    method: str
    columns: list[str]
    order: list[str]
    core: list[str]
    scales: dict[str, Scale]
    score: float
    full_score: float
    witnesses: dict[str, list[int]]
    exact: bool
    minimal: bool
    set_aside: dict[str, str]
    dropped: list[str]
    classes: dict[str, int | float]
    unlabelled: int  # Rows with no target.
    undecided: int | float  # Rows that agree on every column with a row of another class.
    undecided_by_binning: int | float
    binned: bool = False  # Whether `exact` and the scores are measured against bins that hide raw values.
    capped: bool = False  # Whether `max_columns` or `bins` kept the search from an exact answer.
    left_out: int | float = 0  # Rows in which no class reaches β.
    lost_classes: list[str] = field(default_factory=list)
    prefixes: Prefixes | None = None
    changes: Changes | None = None
    cost: float | None = None
    optimal: bool | None = None  # Whether `shortest` proved that nothing is cheaper.
    lower_bound: float | None = None
    target_type: TargetType = "classes"  # Of a measurement, `classes` has five ranges.
    wild_rows: int = 0  # Rows whose measurement lay so far out that it counted as the nearest other.
    raw: bool = False  # Whether it keeps whole columns and learned no bins, so that its ladders have no cuts.
    directions: dict[str, Literal["up", "down"]] = field(default_factory=dict)  # Given or inferred.
    class_order: list[str] = field(default_factory=list)  # Lowest first, if the method uses one.

    # The rest is in a model file, and not in `to_dict`.
    options: SearchOptions
    ladders: dict[str, Ladder]
    needs: dict[str, list[int]]  # Two rows that no other kept column tells apart at any scale.
    table_columns: list[str]
    ranges: dict[str, list[int | float]] = field(
        default_factory=dict
    )  # Of numbers and dates, rounded outward.

    @property
    def splits(self) -> int:
        """The cuts and further groups of all kept columns: b bins or groups are b − 1 splits."""
        return sum(
            len(used_labels(self.ladders[name], scale.scale)) - 1 for name, scale in self.scales.items()
        )

    @property
    def size(self) -> int:
        return len(self.columns) * self.splits
