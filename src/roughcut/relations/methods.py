"""The four relations. Each is a record of all that sets it apart, and nothing else looks at its name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal, get_args

from roughcut.errors import RoughcutError
from roughcut.relations.nearest import GAP, OUT_OF_ORDER, SQUARED_GAP

Direction = Literal["up", "down"]
Directions = Mapping[str, Direction]

_RADII = 1e-6, 1e6
_ROUNDING = 1 + 1e-9  # A gap of 3 in a range of 20 lies on the radius 0.15, though its float may not.


@dataclass(frozen=True, kw_only=True)
class Relation:
    """Two rows are alike if their distance is below `limit`. A row's value is 1 if it is like no rival."""

    name: str
    alike: str  # For a newcomer: when rows are alike, and what the score is.
    wording: str
    remedy: str  # What to try if all columns do no better than none.
    cells: Literal["codes", "fractions", "ranks"]  # What is compared: see `cells`.
    term: int  # What each column adds to the distance: see `nearest`.
    limit: Callable[[float], float] = lambda _: 0.5  # From the radius.
    radius: float | None = None  # The default, if it has one.
    graded: bool = False  # Whether a row's value is its nearest rival's distance ÷ the limit, and not 0.
    by_class: bool = False  # Whether it is 1 ÷ the number of classes among the rows like it, and not 0.

    @property
    def on_scales(self) -> bool:
        return self.cells == "codes"

    @property
    def directed(self) -> bool:
        return self.cells == "ranks"


INCOMPLETE = Relation(
    name="incomplete",
    alike="Rows are alike if they agree wherever both have a value, in the columns so far.",
    wording="the mean of 1 ÷ the number of classes among the rows like each row (1 is best)",
    remedy="Leave out rows that are mostly missing, give more bins, or use the method 'adas'.",
    cells="codes",
    term=OUT_OF_ORDER,
    by_class=True,
)
NEIGHBOURHOOD = Relation(
    name="neighbourhood",
    alike="Rows are alike if they lie within the radius in the columns so far, each scaled to a range of 1.",
    wording="the share of rows that are like no row of another class (1 is best)",
    remedy="Give a smaller radius (--radius).",
    cells="fractions",
    term=SQUARED_GAP,
    limit=lambda radius: radius**2 * _ROUNDING,
    radius=0.15,
)
FUZZY = Relation(
    name="fuzzy",
    alike="Two rows are less alike the more their gaps add up to, as shares of the columns' ranges.",
    wording="the mean of 1 − each row's greatest likeness to a row of another class (1 is best)",
    remedy="Give a smaller radius (--radius), or columns that tell equal rows apart.",
    cells="fractions",
    term=GAP,
    limit=lambda radius: radius,
    radius=0.25,
    graded=True,
)
DOMINANCE = Relation(
    name="dominance",
    alike="Two rows conflict if one is at least as good in all the columns so far, yet has a lower class.",
    wording="the share of rows that are in no conflict (1 is best)",
    remedy="Check the directions (--direction) and the order of the classes (--ordinal).",
    cells="ranks",
    term=OUT_OF_ORDER,
)
RELATIONS = {relation.name: relation for relation in (INCOMPLETE, NEIGHBOURHOOD, FUZZY, DOMINANCE)}


@dataclass(frozen=True)
class Likeness:
    """A relation with its options."""

    relation: Relation
    radius: float | None = None
    directions: Directions = field(default_factory=dict)  # Those that the user gave.

    @property
    def limit(self) -> float:
        return self.relation.limit(self.radius or 0)


def checked_likeness(method: object, beta: object, radius: object, directions: object) -> Likeness | None:
    """What a user gave, or None if the method is not a relation."""
    method = "adas" if method is None else method
    relation = RELATIONS.get(method) if isinstance(method, str) else None
    if radius is not None and not (relation and relation.radius):
        raise _misplaced("radius", method, [taker for taker in RELATIONS.values() if taker.radius])
    if directions is not None and not (relation and relation.directed):
        raise _misplaced("directions", method, [taker for taker in RELATIONS.values() if taker.directed])
    if relation is None:
        return None
    if beta is not None:
        raise RoughcutError(f"The method {method!r} has no β. To give up some rows, use tolerance.")
    return Likeness(
        relation,
        relation.radius if radius is None else _checked_radius(radius),
        {} if directions is None else _checked_directions(directions),
    )


def refuse_update(*methods: object) -> None:
    for method in methods:
        if isinstance(method, str) and method in RELATIONS:
            raise RoughcutError(f"The method {method!r} has no updates. Run reduce on the whole table again.")


def _misplaced(option: str, method: object, takers: list[Relation]) -> RoughcutError:
    names = " or ".join(repr(taker.name) for taker in takers)
    return RoughcutError(f"The method {method!r} has no {option}. Use {option} with {names}.")


def _checked_radius(radius: object) -> float:
    if (
        isinstance(radius, bool)
        or not isinstance(radius, Real)
        or not _RADII[0] <= float(radius) <= _RADII[1]
    ):
        raise RoughcutError(
            f"radius must be a number from {_RADII[0]:f} to {_RADII[1]:,.0f}, not {radius!r}."
        )
    return float(radius)


def _checked_directions(directions: object) -> Directions:
    if not isinstance(directions, Mapping):
        raise RoughcutError("directions must map column names to 'up' or 'down', as a dict does.")
    for name, direction in directions.items():
        if not isinstance(direction, str) or direction not in get_args(Direction):
            raise RoughcutError(f"The direction of {name!r} must be 'up' or 'down', not {direction!r}.")
    return {str(name): direction for name, direction in directions.items()}
