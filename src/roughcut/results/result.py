"""What users hold: an answer, and the doors to what can be made of it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import to_builtins
from msgspec.structs import replace

from roughcut.display import as_text
from roughcut.enumeration import wording as enumeration
from roughcut.errors import RoughcutError
from roughcut.evaluation.figures import Evaluation
from roughcut.frames.column import Value
from roughcut.frames.sources import library_of
from roughcut.frames.types import FilePath, Names, Table, Target
from roughcut.model.answer import Answer, Changes, Prefixes
from roughcut.model.applying import Output, no_bins, transform
from roughcut.model.options import SqlOutput, TargetType
from roughcut.model.path import Path
from roughcut.model.wording import Summary
from roughcut.monitoring.findings import Check
from roughcut.points.listing import Scaling, points_frame
from roughcut.points.scorecard import HeldOut, ModelName
from roughcut.reduction import wording as reduction
from roughcut.relations import wording as relations
from roughcut.relations.methods import RELATIONS
from roughcut.results import document, writing
from roughcut.results.migrations import Document
from roughcut.results.parts import FreshParts, Parts
from roughcut.results.predictor import predictor_of
from roughcut.results.text import rendered
from roughcut.rules import listing
from roughcut.scales.ladders import Scale
from roughcut.selection import wording as selection
from roughcut.table.options import whole_number

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Group


class Result:
    """The columns and scales that a search chose. It can transform and predict rows, and be saved.

    A fresh result refers to its encoded table, and works out its rules when they are first asked for. A saved
    or pickled one holds the rules in place of the table. Results are equal if their answers are.
    """

    __slots__ = ("__weakref__", "evaluation", "parts")

    # These are read from the frozen answer.
    task: str
    method: str
    target: str
    target_type: TargetType
    rows: int
    classes: dict[str, int | float]
    columns: list[str]
    scales: dict[str, Scale]
    order: list[str]
    core: list[str]
    dropped: list[str]
    set_aside: dict[str, str]
    score: float
    full_score: float
    exact: bool
    minimal: bool
    witnesses: dict[str, list[int]]
    prefixes: Prefixes | None
    changes: Changes | None
    directions: dict[str, str]

    def __init__(self, parts: Parts, evaluation: Evaluation | None = None) -> None:
        self.parts = parts
        self.evaluation = evaluation

    def __getattr__(self, name: str) -> Any:
        if name not in Answer.__struct_fields__:
            raise AttributeError(f"A result has no attribute {name!r}.", name=name, obj=self)
        return getattr(self.parts.answer, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *Answer.__struct_fields__]

    @property
    def splits(self) -> int:
        """The cuts and further groups of all kept columns: b bins or groups are b − 1 splits."""
        return self.parts.answer.splits

    @property
    def size(self) -> int:
        """Columns × splits."""
        return self.parts.answer.size

    @property
    def steps(self) -> list[float]:
        """The score of the first kept column at its scale, of the first two, and so on."""
        return self.parts.details.steps

    @property
    def path(self) -> Path | None:
        """For `select`: a held-out score for each number of columns, runners-up, and why it stopped."""
        return self.parts.path

    @property
    def alone(self) -> float:
        """The share of rows that are alone in their block. Near 1, the columns memorise the rows."""
        return self.parts.details.alone

    @property
    def giveaways(self) -> dict[str, str]:
        """The kept columns that decide nearly every row by themselves, as one recorded afterwards would."""
        return self.parts.details.giveaways

    @property
    def coverage(self) -> float:
        """The share of the table's rows that meet one of `rules()`."""
        return self.parts.rules.rule_set.coverage

    @property
    def class_values(self) -> np.ndarray:
        """The classes in their own types, in the order of the columns of `predict_proba`."""
        return self.parts.class_array.copy()

    @property
    def model(self) -> ModelName:
        """What `predict` uses: "points" or "rules"."""
        return self.parts.model

    @property
    def held_out(self) -> HeldOut | None:
        """For `select`: the models' losses on rows that did not fit them, and the calibration of `model`."""
        return self.parts.held_out

    @property
    def event(self) -> str | None:
        """Of two classes, the label of the one whose log-odds the points add up to."""
        scorecard = self.parts.scorecard
        return None if scorecard is None or scorecard.event is None else list(self.classes)[scorecard.event]

    def transform(self, data: Table, output: Output = "labels", carry: Names = ()) -> Any:
        """The kept columns of a table, as the same kind of table.

        Args:
            data: Any table that has the kept columns. They are found by name, and an array's by position.
            output: "labels" (readable bins and groups), "codes" (their numbers, from 0) or "values"
                (unchanged). A category never seen before becomes "(unseen)" or -1, with a warning. A result
                that has no bins gives the values in place of labels.
            carry: Columns of `data` to pass through to the output, such as an id.
        """
        return self._apply(partial(transform, self.parts.answer, output=output, carry=carry), data, carry)

    def predict(self, data: Table) -> np.ndarray:
        """Each row's class or measurement, by its points or by the first rule that it meets.

        Args:
            data: As for `transform`.
        """
        return self._apply(predictor_of(self.parts).predicted, data)

    def predict_proba(self, data: Table) -> np.ndarray:
        """Rows × `class_values`: the probability of each class.

        Args:
            data: As for `transform`.
        """
        return self._apply(predictor_of(self.parts).class_shares, data)

    def explain(self, data: Table, probabilities: bool = False, carry: Names = ()) -> Any:
        """Each row's prediction, its probability, why, and what is unusual in it, as the same kind of table.

        Args:
            data: As for `transform`.
            probabilities: Add a column for each class.
            carry: Columns of `data` to pass through to the output, such as an id.
        """
        return self._apply(
            partial(predictor_of(self.parts).explained, probabilities=probabilities, carry=carry),
            data,
            carry,
        )

    def check(self, data: Table, target: Target | None = None) -> Check:
        """How new rows differ from the training rows and, if they have a target, how the model does on them.

        Args:
            data: As for `transform`, but in memory.
            target: The new rows' target: a column's name, or a value for each row. By default it is the
                column that has the old target's name, if there is one.
        """
        from roughcut.monitoring.checking import check  # SciPy is slow to import.

        parts = self.parts
        return check(parts.points if parts.model == "points" else parts.rules, parts.baseline, data, target)

    def _apply(self, function: Callable[[Any], Any], data: Table, carry: Names = ()) -> Any:
        if library_of(data) != "dask":
            return function(data)
        from roughcut.cluster.applying import by_part  # Dask is an extra.

        return by_part(self.parts.answer, data, function, carry)

    def rules(self, fallbacks: bool = False) -> "pl.DataFrame":
        """The rules, in the order in which they are tried, with their support and confidence.

        Args:
            fallbacks: Add the more general rules for rows that meet none of these, and the commonest class.
        """
        return listing.rules_frame(self.parts.rules, fallbacks)

    def points(
        self,
        whole: bool = False,
        *,
        base_score: float | None = None,
        pdo: float | None = None,
        base_odds: float | None = None,
    ) -> "pl.DataFrame":
        """For `select`: each bin's rows, event rate or mean, weight of evidence and points.

        Args:
            whole: Give whole points on the usual scale of a scorecard, where more make the event less likely.
                Any of the other three implies it.
            base_score: The score at the base odds (default 600).
            pdo: The points that double the odds against the event (default 20).
            base_odds: The odds against the event at the base score (default 50).
        """
        scaling = Scaling.asked(self.parts.points, whole, base_score=base_score, pdo=pdo, base_odds=base_odds)
        return points_frame(self.parts.points, scaling)

    def limit_rules(self, max_rules: int) -> "Result":
        """Set the cap on rules afresh, which only a fresh result can do. Returns this result.

        Args:
            max_rules: The most rules to keep.
        """
        answer, training = self.parts.answer, self.parts.training
        if answer.raw:
            raise no_bins(answer, "rules")
        options = replace(answer.options, max_rules=whole_number("max_rules", max_rules, 1))
        if options != answer.options:
            if training is None:
                raise RoughcutError("A saved model's rules are fixed. Give max_rules when the model is made.")
            self.parts = FreshParts(replace(answer, options=options), training)
        return self

    def to_sql(self, dialect: str = "sqlite", output: SqlOutput = "class", of: Value = None) -> str:
        """SQL to put after SELECT, which equals `predict`, `predict_proba` or `transform`.

        Args:
            dialect: Any that sqlglot writes, such as "sqlite", "duckdb" or "postgres".
            output: "class" (or the measurement), "probability" or "bins". The bins, and the probabilities of
                more than two classes, are a list of named expressions.
            of: The class whose probability is wanted. Of two classes it is by default the second.
        """
        from roughcut.results.sql import as_sql  # sqlglot is slow to import.

        return as_sql(self.parts, dialect, output, of)

    def to_html(self, path: FilePath | None = None) -> str:
        """The report: one page that needs no network.

        Args:
            path: Where to write it too. Only a web page or an empty file is replaced.
        """
        from roughcut.report.page import as_html  # So is Jinja2.

        parts = self.parts
        page = as_html(
            parts.answer,
            self._summary(),
            rules=None if parts.answer.raw else parts.rules,
            points=parts.points if parts.model == "points" else None,
            portraits=parts.portraits,
            path=parts.path,
            held_out=parts.held_out,
            event=self.event,
            evaluation=self.evaluation,
        )
        if path is not None:
            writing.WEB_PAGE.write(path, page.encode())
        return page

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return document.public_document(self.parts, self.evaluation)

    def save(self, path: FilePath) -> None:
        """Write a model file, which `roughcut.load` reads. A failed save leaves the old file whole.

        Args:
            path: Where to write it. Only a model file or an empty file is replaced.
        """
        writing.MODEL.write(
            path, document.as_model_file(document.model_document(self.parts, self.evaluation))
        )

    def _summary(self) -> Summary:
        answer, details = self.parts.answer, self.parts.details
        if answer.task == "select":
            return selection.summary(answer, details, self.path, evaluated=self.evaluation is not None)
        if answer.method in RELATIONS:
            return relations.summary(answer, details)
        return (enumeration if answer.task == "shortest" else reduction).summary(answer, details)

    def __getstate__(self) -> Document:
        return to_builtins(document.model_document(self.parts, self.evaluation))

    def __setstate__(self, state: Document) -> None:
        self.parts, self.evaluation = document.parsed(state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and (self.parts.answer, self.evaluation) == (
            other.parts.answer,
            other.evaluation,
        )

    def __rich__(self) -> "Group":
        return rendered(self.parts.answer, self._summary(), self.path, self.evaluation)

    def __str__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        from roughcut.report.page import as_notebook_html

        return as_notebook_html(self.parts.answer, self._summary(), self.path)

    def __repr__(self) -> str:
        scales = ", ".join(
            repr(name) + f" at {scale.scale}/{scale.of}" * (not self.raw)
            for name, scale in self.scales.items()
        )
        return (
            f"<Result of {self.task} for {self.target!r}: {scales or 'no columns'}; score {self.score:.4g}>"
        )
