"""A result's rules as a scikit-learn classifier."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from roughcut.api.engines import encode
from roughcut.api.inputs import options_used, result_of, table_of
from roughcut.api.reducing import reduce
from roughcut.api.selecting import ClassWeight, class_factors, select, weights_by_label
from roughcut.engine.methods import MethodName
from roughcut.errors import RoughcutError, unknown
from roughcut.estimators.base import TableEstimator
from roughcut.frames.column import plain_value
from roughcut.frames.sources import library_of
from roughcut.frames.types import RowValues, Table
from roughcut.model.options import MAX_RULES
from roughcut.parallel import using_threads
from roughcut.results.result import Result
from roughcut.rules.learning.choosing import rule_columns
from roughcut.rules.learning.pockets import ladders_with_pockets
from roughcut.rules.predicting import fired
from roughcut.scales.spelling import find_values
from roughcut.selection.in_sample import scored_on_table
from roughcut.selection.wording import METHOD
from roughcut.table.options import whole_number

Task = Literal["rules", "select", "reduce"]


def _by_rules(
    data: Any,
    target: Any,
    sample_weight: Any,
    threads: int,
    class_weight: Any,
    max_rules: int,
    **options: Any,
) -> Result:
    """A result like that of `select`, whose columns and scales are the ones that its rules need."""
    with using_threads(threads):
        table, keep = table_of(data, target, options, sample_weight)
        # A user who has asked for certain bins gets those.
        if table.options.scales == "auto" and table.options.bins is None and not table.on_cluster:
            ladders = ladders_with_pockets(table)
            table = encode(data, target, table.options, sample_weight, pinned=ladders) if ladders else table
        factors = class_factors(table.target, class_weight)
        if isinstance(class_weight, Mapping):
            class_weight = weights_by_label(table.target, factors)
        scales = rule_columns(table, keep, max_rules)
        used = options_used(table, keep, class_weight=class_weight, max_rules=max_rules)
        return result_of(scored_on_table(table, scales, list(scales), {}), "select", used, method=METHOD)


# Each task's search, and the options that not every task takes.
_TASKS: dict[str, tuple[Callable[..., Result], set[str]]] = {
    "rules": (_by_rules, {"class_weight"}),
    "select": (partial(select, target_type="classes", model="rules"), {"class_weight", "max_columns"}),
    "reduce": (reduce, {"method", "beta", "tolerance"}),
}


@dataclass(eq=False, repr=False)
class RuleClassifier(ClassifierMixin, TableEstimator):
    """A short list of readable rules, of which the first that a row meets decides it.

    Args:
        task: "rules": smoothed rules, for new rows, which choose their own columns and scales.
            "select": smoothed rules on the columns of `roughcut.select`, which takes `max_columns`.
            "reduce": rules that repeat the training rows, on the columns of `roughcut.reduce`, which takes
            `method`, `beta` and `tolerance`, and no `class_weight`.
        max_rules: The most rules.
        max_columns: Keep at most this many columns.
        class_weight: "balanced", or how much a row of each class counts.
        method: "adas", "entropy", "vppe" or "positive-region".
        beta: For the last two methods: the share of a granule's rows that a class needs.
        tolerance: The share of what all columns gain that may be lost.
        scales: How numbers and dates are binned: "auto", "quantile" or "none".
        bins: The most bins at the finest scale.
        categorical: Columns whose numbers are categories.
        ordinal: For a column, its values in their order.
        hierarchies: For a column, its scales.
        levels: For a column, other columns that are its coarser scales.
        ignore: Columns to leave out.
        keep: Columns that must be kept.
        keep_identifiers: Set no column aside for looking like an identifier.
        n_jobs: The number of threads. None is one, and -1 is all.

    Attributes:
        result_: After `fit`, the full result.
    """

    task: Task = "rules"
    _: KW_ONLY
    max_rules: int = MAX_RULES
    max_columns: int | None = None
    class_weight: ClassWeight = None
    method: MethodName | None = None
    beta: float | None = None
    tolerance: float | None = None

    def fit(self, X: Table, y: RowValues, sample_weight: RowValues | None = None) -> Self:
        """Run the search on the rows `X`, whose classes are `y` and which count as `sample_weight` says."""
        if not isinstance(self.task, str) or self.task not in _TASKS:
            raise unknown("task", self.task, _TASKS)
        search, taken = _TASKS[self.task]
        foreign = sorted({name for _, names in _TASKS.values() for name in names} - taken)
        if misplaced := [name for name in foreign if getattr(self, name) is not None]:
            takers = " or ".join(
                f"task={task!r}" for task, (_, names) in _TASKS.items() if misplaced[0] in names
            )
            raise RoughcutError(f"{misplaced[0]} is an option of {takers}, not of task={self.task!r}.")
        options = self._options("task", "max_rules", *foreign)
        if search is _by_rules:
            options["max_rules"] = whole_number("max_rules", self.max_rules, 1)
        if y is not None:
            labels = column_or_1d(np.asarray(y), warn=True)
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
            classes = np.unique(labels)
            y = y if library_of(y) and hasattr(y, "name") else labels  # A series lends the target its name.
        self._fit_result(search, X, y, sample_weight, **options)
        with using_threads(effective_n_jobs(self.n_jobs)):
            known = self.result_.limit_rules(self.max_rules).class_values.tolist()
        self.classes_ = classes
        # The result lacks a class whose rows all have no weight, and may order the others differently.
        self._places = np.array(find_values(known, [plain_value(label) for label in classes]))
        return self

    def apply(self, X: Table) -> np.ndarray:
        """The rule that decides each row of `X`, as a position in `result_.rules(fallbacks=True)`."""
        source = self._table(X)
        with using_threads(effective_n_jobs(self.n_jobs)):
            return fired(self.result_.parts.rules, source)

    def predict(self, X: Table) -> np.ndarray:
        """The class of each row of `X`."""
        rules = self.apply(X)
        return self.classes_[self._places[self.result_.parts.rules.rule_set.answers]].take(rules)

    def predict_proba(self, X: Table) -> np.ndarray:
        """The probability of each of `classes_`, for each row of `X`."""
        rules = self.apply(X)
        shares = np.zeros((len(rules), len(self.classes_)))
        shares[:, self._places] = self.result_.parts.rules.rule_set.shares(rules)
        return shares
