"""Everything that a result was asked for with, so that an update can ask again."""

from typing import Literal, get_args

from msgspec import field
from msgspec.structs import force_setattr

from roughcut.table.options import TableOptions, whole_number

MAX_RULES = 10_000

TargetType = Literal["classes", "measurement"]
ModelChoice = Literal["auto", "points", "rules"]
Direction = Literal["up", "down"]
SqlOutput = Literal["class", "probability", "bins"]
TARGET_TYPES, MODELS = get_args(TargetType), get_args(ModelChoice)


class SearchOptions(TableOptions, frozen=True, kw_only=True):
    beta: float | None = None
    radius: float | None = None
    directions: dict[str, Literal["up", "down"]] = field(default_factory=dict)  # Those that were given.
    tolerance: float = 0.0
    prune: bool = True
    fewest: Literal["size", "splits"] = "size"
    effort: float = 1.0
    weighted: bool = False  # Whether the rows had weights, which no model holds.
    classifier: str | None = None
    cv: int = 5
    scoring: str = "accuracy"
    costs: dict[str, float | list[float]] | None = None  # For each column, or for each of its scales.
    max_columns: int | None = None
    n_columns: int | None = None
    class_weight: Literal["balanced"] | dict[str, float] | None = None
    objects: dict[str, str] = field(default_factory=dict)  # Options given as objects, which no file can hold.
    max_rules: int = MAX_RULES
    model: ModelChoice = "rules"
    monotone: dict[str, Direction] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = MAX_RULES if self.max_rules is None else self.max_rules
        force_setattr(self, "max_rules", whole_number("max_rules", given, 1))
