"""What a search found."""

import os
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from roughcut.errors import RoughcutError
from roughcut.evaluation.figures import Evaluation
from roughcut.frames.sources import library_of
from roughcut.scales.ladders import Ladder, Scale
from roughcut.table.options import TableOptions, whole_number

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

    from roughcut.engine.blocks import Maps
    from roughcut.report.portrait import Portrait
    from roughcut.rules.rule_set import RuleSet
    from roughcut.table.encoded_table import EncodedTable

Output = Literal["labels", "codes", "values"]

MAX_RULES = 10_000


class SearchOptions(TableOptions, frozen=True, kw_only=True):
    """Everything that a result was asked for with, so that an update can ask again."""

    beta: float | None = None
    tolerance: float = 0.0
    prune: bool = True
    classifier: str | None = None
    cv: int = 5
    scoring: str = "accuracy"
    costs: dict[str, float | list[float]] | None = None  # For each column, or for each of its scales.
    max_columns: int | None = None
    n_columns: int | None = None
    class_weight: Literal["balanced"] | dict[str, float] | None = None
    objects: dict[str, str] = field(default_factory=dict)  # Options given as objects, which no file can hold.
    max_rules: int = MAX_RULES

    def __post_init__(self) -> None:
        given = MAX_RULES if self.max_rules is None else self.max_rules
        force_setattr(self, "max_rules", whole_number("max_rules", given, 1))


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


def _on_dask(data: Any) -> Any:
    return import_module("roughcut.cluster.applying") if library_of(data) == "dask" else None


class Result(Struct, dict=True, kw_only=True, rename={"known_details": "details"}):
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
    left_out: int | float = 0  # Rows in which no class reaches β.
    lost_classes: list[str] = field(default_factory=list)
    prefixes: Prefixes | None = None
    changes: Changes | None = None
    evaluation: Evaluation | None = None
    cost: float | None = None
    optimal: bool | None = None  # Whether `shortest` proved that nothing is cheaper.
    lower_bound: float | None = None
    known_details: Details | None = None

    # The rest is in a model file, and not in `to_dict`.
    options: SearchOptions
    ladders: dict[str, Ladder]
    needs: dict[str, list[int]]  # Two rows that no other kept column tells apart at any scale.
    table_columns: list[str]

    def attach(
        self, table: "EncodedTable", maps: Callable[[], "Maps"], describe: Callable[[], Details]
    ) -> "Result":
        """A fresh result refers to its encoded table; a saved or pickled one does not.

        `maps` gives each kept column's position there, with the code at its chosen scale for each code there.
        """
        vars(self).update(table=table, _maps=maps, _describe=describe)
        return self

    @property
    def details(self) -> Details:
        if self.known_details is None:
            self.known_details = vars(self)["_describe"]()
        return self.known_details

    @property
    def steps(self) -> list[float]:
        """The score of the first kept column at its scale, of the first two, and so on."""
        return self.details.steps

    @property
    def alone(self) -> float:
        """The share of rows that are alone in their block. Near 1, the columns memorise the rows."""
        return self.details.alone

    @property
    def giveaways(self) -> dict[str, str]:
        """The kept columns that decide nearly every row by themselves, as one recorded afterwards would."""
        return self.details.giveaways

    def transform(self, data: Any, output: Output = "labels") -> Any:
        """The kept columns of a table, as the same kind of table.

        `output` is "labels" (readable bins and groups), "codes" (their numbers, from 0) or "values"
        (unchanged). A category never seen before becomes "(unseen)" or -1, with a warning.
        """
        from roughcut.model.applying import transform

        if on_dask := _on_dask(data):
            return on_dask.transformed(self, data, output)
        return transform(self, data, output)

    @cached_property
    def rule_set(self) -> "RuleSet":
        """Built on first use. A saved or pickled result holds it in place of the table."""
        from roughcut.rules.from_table import build_rules

        return build_rules(self)

    @cached_property
    def portraits(self) -> "list[Portrait]":
        """What the report draws for the kept columns. Like the rules, it outlives the table."""
        from roughcut.report.class_mixes import portray

        return portray(self)

    def limit_rules(self, max_rules: int) -> "Result":
        """Set `max_rules` afresh, which takes the table. Returns this result."""
        options = replace(self.options, max_rules=whole_number("max_rules", max_rules, 1))
        if options != self.options:
            if "table" not in vars(self):
                raise RoughcutError("A saved model's rules are fixed. Give max_rules when the model is made.")
            self.options = options
            vars(self).pop("rule_set", None)
        return self

    def rules(self, fallbacks: bool = False) -> "pl.DataFrame":
        """The rules, in the order in which they are tried, with their support and confidence.

        `fallbacks` adds the more general rules for rows that meet none of these, and the commonest class.
        """
        from roughcut.rules.listing import rules_frame

        return rules_frame(self, fallbacks)

    @property
    def coverage(self) -> float:
        """The share of the table's rows that meet one of `rules()`."""
        return self.rule_set.coverage

    @property
    def class_values(self) -> "np.ndarray":
        """The classes in their own types, in the order of the columns of `predict_proba`."""
        return self.rule_set.class_array.copy()

    def predict(self, data: Any) -> "np.ndarray":
        """Each row's class, by the first rule that it meets. Columns are found as for `transform`."""
        from roughcut.rules.predicting import fired

        if on_dask := _on_dask(data):
            return on_dask.predicted(self, data)
        return self.rule_set.class_array[self.rule_set.answers].take(fired(self, data))

    def predict_proba(self, data: Any) -> "np.ndarray":
        """Rows × `class_values`: the shares of the classes among the rows that each row's rule decided."""
        from roughcut.rules.predicting import fired

        if on_dask := _on_dask(data):
            return on_dask.shares(self, data)
        return self.rule_set.shares(fired(self, data))

    def explain(self, data: Any, probabilities: bool = False) -> Any:
        """Each row's prediction, its probability and the rule that fired, as the same kind of table.

        `probabilities` adds a column for each class.
        """
        from roughcut.rules.predicting import explained

        if on_dask := _on_dask(data):
            return on_dask.explained(self, data, probabilities)
        return explained(self, data, probabilities)

    def to_sql(self, dialect: str = "sqlite") -> str:
        """One CASE expression that equals `predict`, in any dialect that sqlglot writes."""
        from roughcut.rules.sql import as_sql

        return as_sql(self, dialect)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report: one page that needs no network. With a `path`, it is also written there."""
        from roughcut.report.page import as_html
        from roughcut.results.model_file import write

        page = as_html(self)
        if path is not None:
            write(path, page.encode())
        return page

    def _repr_html_(self) -> str:
        from roughcut.report.page import as_notebook_html

        return as_notebook_html(self)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        from roughcut.results.model_file import public_document

        return public_document(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `roughcut.load` reads. A failed save leaves the old file whole."""
        from roughcut.results.model_file import save

        save(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        from roughcut.results.model_file import from_document, model_document

        return from_document, (model_document(self),)

    def __eq__(self, other: object) -> bool:
        from roughcut.results.model_file import model_document

        return isinstance(other, Result) and model_document(self) == model_document(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __str__(self) -> str:
        from roughcut.results.text import as_text

        return as_text(self)

    def __repr__(self) -> str:
        scales = ", ".join(f"{name!r} at {scale.scale}/{scale.of}" for name, scale in self.scales.items())
        return (
            f"<Result of {self.task} for {self.target!r}: {scales or 'no columns'}; score {self.score:.4g}>"
        )
