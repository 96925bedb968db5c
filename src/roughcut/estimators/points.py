"""`select` and its points as scikit-learn estimators."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_array, column_or_1d

from roughcut.api.selecting import ClassWeight, Monotone, select
from roughcut.estimators.base import TableEstimator
from roughcut.frames.column import plain_value
from roughcut.frames.sources import library_of
from roughcut.frames.types import Costs, RowValues, Table
from roughcut.model.options import TargetType
from roughcut.parallel import using_threads
from roughcut.scales.spelling import find_values


@dataclass(eq=False, repr=False)
class _PointsEstimator(TableEstimator):
    max_columns: int | None = None
    _: KW_ONLY
    n_columns: int | None = None
    tolerance: float | None = None
    monotone: Monotone | None = None
    costs: Costs | None = None

    def _fit_points(
        self, X: Table, y: RowValues | None, sample_weight: RowValues | None, kind: TargetType
    ) -> None:
        self._fit_result(select, X, y, sample_weight, target_type=kind, model="points", **self._options())
        with using_threads(effective_n_jobs(self.n_jobs)):
            _ = self.result_.parts.points


def _named_like(y: RowValues, checked: np.ndarray) -> RowValues:
    """A series lends the target its name."""
    return y if library_of(y) and hasattr(y, "name") else checked


@dataclass(eq=False, repr=False)
class PointsClassifier(ClassifierMixin, _PointsEstimator):
    """A scorecard: each bin of a few columns has points, which add up to a row's log-odds.

    Args:
        max_columns: Keep at most this many columns.
        n_columns: Keep exactly this many.
        tolerance: The share of the gain over no column that may be given up for fewer columns.
        monotone: For a column, "up" or "down": the only way that the event's odds may go as it rises.
        costs: Each column's cost. A dearer column has to gain more.
        class_weight: "balanced", or how much a row of each class counts. It moves `predict`, and leaves
            `predict_proba` the table's.
        scales: "auto", "ladder", "quantile", "uniform" or "none", as for `roughcut.reduce`.
        bins: The most bins of a column.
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

    _: KW_ONLY
    class_weight: ClassWeight = None

    def fit(self, X: Table, y: RowValues, sample_weight: RowValues | None = None) -> Self:
        """Choose columns and fit points to the rows `X`, of classes `y`, counted as `sample_weight` says."""
        if y is not None:
            labels = column_or_1d(np.asarray(y), warn=True)
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
            classes, y = np.unique(labels), _named_like(y, labels)
        self._fit_points(X, y, sample_weight, "classes")
        self.classes_ = classes
        # The result lacks a class whose rows all have no weight, and may order the others differently.
        known = self.result_.class_values.tolist()
        self._places = np.array(find_values(known, [plain_value(label) for label in classes]))
        return self

    def predict(self, X: Table) -> np.ndarray:
        """The class of each row of `X`."""
        rows = self._table(X)
        return self.classes_[self._places].take(self.result_.parts.points.class_codes(rows))

    def predict_proba(self, X: Table) -> np.ndarray:
        """The probability of each of `classes_`, for each row of `X`."""
        rows = self._table(X)
        shares = np.zeros((rows.rows, len(self.classes_)))
        shares[:, self._places] = self.result_.parts.points.class_shares(rows)
        return shares


@dataclass(eq=False, repr=False)
class PointsRegressor(RegressorMixin, _PointsEstimator):
    """A table of points: each bin of a few columns has some, and a row's add up to its measurement.

    Args:
        max_columns: Keep at most this many columns.
        n_columns: Keep exactly this many.
        tolerance: The share of the gain over no column that may be given up for fewer columns.
        monotone: For a column, "up" or "down": the only way that the prediction may go as it rises.
        costs: Each column's cost. A dearer column has to gain more.
        scales: "auto", "ladder", "quantile", "uniform" or "none", as for `roughcut.reduce`.
        bins: The most bins of a column.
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

    def fit(self, X: Table, y: RowValues, sample_weight: RowValues | None = None) -> Self:
        """Choose columns and fit points to the rows `X`, of values `y`, counted as `sample_weight` says."""
        if y is not None:
            values = check_array(
                np.asarray(y), ensure_2d=False, dtype=np.float64, input_name="y", ensure_min_samples=0
            )
            values = column_or_1d(values, warn=True)
            y = _named_like(y, values) if np.asarray(y).dtype.kind in "iuf" else values
        self._fit_points(X, y, sample_weight, "measurement")
        return self

    def predict(self, X: Table) -> np.ndarray:
        """The measurement for each row of `X`."""
        rows = self._table(X)
        return self.result_.parts.points.predicted(rows)
