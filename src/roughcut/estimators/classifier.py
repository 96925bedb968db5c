"""A result's rules as a scikit-learn classifier."""

from typing import Any, Literal, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from roughcut.api.reducing import reduce
from roughcut.api.selecting import select
from roughcut.errors import RoughcutError, unknown
from roughcut.estimators.base import TableEstimator
from roughcut.parallel import using_threads
from roughcut.results.result import MAX_RULES
from roughcut.results.rules.predicting import fired
from roughcut.scales.spelling import find_values
from roughcut.tables.column import plain_value

_SEARCHES: dict[str, Any] = {"select": select, "reduce": reduce}
_OWN_OPTIONS = {"select": ("max_columns", "class_weight"), "reduce": ("method", "beta", "tolerance")}


class RuleClassifier(ClassifierMixin, TableEstimator):
    """A short list of readable rules, of which the first that a row meets decides it.

    With `task="select"` the rules are smoothed, to predict new rows; it takes `max_columns` and
    `class_weight`. With `task="reduce"` they repeat the training rows; it takes `method`, `beta` and
    `tolerance`. The other options are those of both functions, and `n_jobs` is the number of threads (None is
    one, -1 is all). After `fit`, `result_` is the full result, with `rules()`, `to_sql()` and `to_html()`.
    """

    task: Literal["select", "reduce"]
    max_rules: int

    def __init__(
        self,
        task: Literal["select", "reduce"] = "select",
        *,
        max_rules: int = MAX_RULES,
        max_columns: int | None = None,
        class_weight: Any = None,
        method: str | None = None,
        beta: float | None = None,
        tolerance: float | None = None,
        scales: str = "auto",
        bins: int = 16,
        categorical: Any = None,
        ordinal: Any = None,
        hierarchies: Any = None,
        levels: Any = None,
        ignore: Any = None,
        keep: Any = None,
        keep_identifiers: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not isinstance(self.task, str) or self.task not in _SEARCHES:
            raise unknown("task", self.task, _SEARCHES)
        [other] = _SEARCHES.keys() - {self.task}
        if misplaced := [name for name in _OWN_OPTIONS[other] if getattr(self, name) is not None]:
            raise RoughcutError(f"{misplaced[0]} is an option of task={other!r}, not of task={self.task!r}.")
        options = self._options("task", "max_rules", *_OWN_OPTIONS[other])
        if y is not None:
            labels = column_or_1d(np.asarray(y), warn=True)
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
            classes = np.unique(labels)
            y = y if np.ndim(y) == 1 and hasattr(y, "name") else labels  # A series lends the target its name.
        self._fit_result(_SEARCHES[self.task], X, y, sample_weight, **options)
        with using_threads(effective_n_jobs(self.n_jobs)):
            known = self.result_.limit_rules(self.max_rules).rule_set.class_array.tolist()
        self.classes_ = classes
        # The result lacks a class whose rows all have no weight, and may order the others differently.
        self._places = np.array(find_values(known, [plain_value(label) for label in classes]))
        return self

    def apply(self, X: Any) -> np.ndarray:
        """The rule that decides each row, as a position in `result_.rules(fallbacks=True)`."""
        source = self._table(X)
        source.is_array = False  # Its columns have their names already.
        with using_threads(effective_n_jobs(self.n_jobs)):
            return fired(self.result_, source)

    def predict(self, X: Any) -> np.ndarray:
        rules = self.apply(X)
        return self.classes_[self._places[self.result_.rule_set.answers]].take(rules)

    def predict_proba(self, X: Any) -> np.ndarray:
        rules = self.apply(X)
        shares = np.zeros((len(rules), len(self.classes_)))
        shares[:, self._places] = self.result_.rule_set.shares(rules)
        return shares
