"""`reduce` and `select` as scikit-learn transformers."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self, get_args

import numpy as np
from scipy import sparse
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from roughcut.api.reducing import reduce
from roughcut.api.selecting import ClassWeight, select
from roughcut.engine.methods import MethodName, RelationName
from roughcut.errors import unknown
from roughcut.estimators.base import TableEstimator
from roughcut.evaluation.types import Classifier, Folds, Scoring
from roughcut.frames.column import Value
from roughcut.frames.types import Costs, RowValues, Table
from roughcut.model.applying import Output, binned
from roughcut.model.options import TargetType
from roughcut.relations.methods import Directions
from roughcut.results.result import Result
from roughcut.splits.problem import Fewest


@dataclass(eq=False, repr=False)
class _Selector(SelectorMixin, TableEstimator):
    _search: ClassVar[Callable[..., Result]]
    _: KW_ONLY
    target_bins: int | None = None
    target_cuts: Sequence[Value] | None = None
    output: Output = "values"

    def fit(self, X: Table, y: RowValues, sample_weight: RowValues | None = None) -> Self:
        """Run the search on the rows `X`, whose classes are `y` and which count as `sample_weight` says."""
        if self.output not in get_args(Output):
            raise unknown("output", self.output, get_args(Output))
        self._fit_result(type(self)._search, X, y, sample_weight, **self._options("output"))
        return self

    def transform(self, X: Table) -> Any:
        """The kept columns of `X` in the table's order, as the same kind of table."""
        source, positions = self._table(X), self.get_support(indices=True).tolist()
        if self.output == "values":
            kept = source.select(positions)
            return kept.asformat(X.format) if isinstance(X, sparse.sparray | sparse.spmatrix) else kept
        columns = binned(self.result_.parts.answer, source).columns(labelled=self.output == "labels")
        return source.like(
            {source.names[position]: columns[source.names[position]] for position in positions}
        )

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "result_")
        return np.array([name in self.result_.scales for name in self.result_.table_columns], bool)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"] if self.output == "values" else []
        return tags


@dataclass(eq=False, repr=False)
class ReductSelector(_Selector):
    """Keep the fewest columns that decide the target on the training rows: `roughcut.reduce`.

    Args:
        method: "adas", "entropy", "vppe", "positive-region", "incomplete", "neighbourhood", "fuzzy" or
            "dominance".
        beta: For "vppe" and "positive-region": the share of a granule's rows that a class needs.
        radius: For "neighbourhood" and "fuzzy": how far apart alike rows may be.
        directions: For "dominance": whether a column is better "up" or "down".
        tolerance: The share of what all columns gain that may be lost.
        fewest: What is made small: "size", which is columns × splits, or "splits".
        max_columns: Keep at most this many columns.
        effort: A multiple of the default amount of search. 0 gives the greedy answer.
        prune: Drop spare columns after the forward search.
        classifier: In place of pruning, keep the prefix that this classifier scores best on.
        cv: The classifier's folds.
        scoring: The classifier's score.
        scales: "auto", "ladder", "quantile", "uniform" or "none", as for `roughcut.reduce`.
        bins: The most bins of a column.
        categorical: Columns whose numbers are categories.
        ordinal: For a column, its values in their order.
        hierarchies: For a column, its scales.
        levels: For a column, other columns that are its coarser scales.
        ignore: Columns to leave out.
        keep: Columns that must be kept.
        keep_identifiers: Set no column aside for looking like an identifier.
        target_bins: Cut a numeric target into so many classes.
        target_cuts: Cut a numeric target into classes at these values.
        output: "values" passes the kept columns on unchanged; "codes" and "labels" give their bins.
        n_jobs: The number of threads. None is one, and -1 is all.

    Attributes:
        result_: After `fit`, the full result.
    """

    _search = reduce

    method: MethodName | RelationName = "adas"
    _: KW_ONLY
    beta: float | None = None
    radius: float | None = None
    directions: Directions | None = None
    tolerance: float = 0.0
    fewest: Fewest = "size"
    max_columns: int | None = None
    effort: float = 1.0
    prune: bool = True
    classifier: Classifier | None = None
    cv: Folds | None = None
    scoring: Scoring | None = None

    def _options(self, *others: str) -> dict[str, Any]:
        # A grid search may set these for every classifier that it tries, and for none.
        return super()._options(*others, *(("cv", "scoring") if self.classifier is None else ()))


@dataclass(eq=False, repr=False)
class PredictiveSelector(_Selector):
    """Keep the few columns that predict unseen rows best: `roughcut.select`.

    Args:
        max_columns: Keep at most this many columns.
        n_columns: Keep exactly this many.
        tolerance: The share of the gain over no column that may be given up for fewer columns.
        target_type: "classes" or "measurement". By default the values of `y` decide.
        class_weight: "balanced", or how much a row of each class counts.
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
        target_bins: Cut a numeric target into so many classes.
        target_cuts: Cut a numeric target into classes at these values.
        output: "values" passes the kept columns on unchanged; "codes" and "labels" give their bins.
        n_jobs: The number of threads. None is one, and -1 is all.

    Attributes:
        result_: After `fit`, the full result.
    """

    _search = select

    max_columns: int | None = None
    _: KW_ONLY
    n_columns: int | None = None
    tolerance: float | None = None
    target_type: TargetType | None = None
    class_weight: ClassWeight = None
    costs: Costs | None = None
