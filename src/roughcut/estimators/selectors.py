"""`reduce` and `select` as scikit-learn transformers."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from roughcut.api.reducing import reduce
from roughcut.api.selecting import select
from roughcut.errors import unknown
from roughcut.estimators.base import TableEstimator
from roughcut.model.applying import kept_codes
from roughcut.results.result import Result

Output = Literal["values", "codes"]
_OUTPUTS = ("values", "codes")


class _Selector(SelectorMixin, TableEstimator):
    _search: ClassVar[Callable[..., Result]]
    output: Output

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.output not in _OUTPUTS:
            raise unknown("output", self.output, _OUTPUTS)
        self._fit_result(type(self)._search, X, y, sample_weight, **self._options("output"))
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns in the table's order, as the same kind of table."""
        source, positions = self._table(X), self.get_support(indices=True).tolist()
        if self.output == "values":
            kept = source.select(positions)
            return kept.asformat(X.format) if sparse.issparse(X) else kept
        codes, names = kept_codes(self.result_, source), [source.names[position] for position in positions]
        return source.like({name: (codes[name], None) for name in names})

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "result_")
        return np.array([name in self.result_.scales for name in self.result_.table_columns], bool)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"] if self.output == "values" else []
        return tags


class ReductSelector(_Selector):
    """Keep the fewest columns that decide the target on the training rows: `roughcut.reduce`.

    The options are those of `reduce`. `output="codes"` gives each kept column's bins in place of its values,
    and `n_jobs` is the number of threads (None is one, -1 is all). After `fit`, `result_` is the full result.
    """

    _search = reduce

    def __init__(
        self,
        method: str = "adas",
        *,
        beta: float | None = None,
        tolerance: float = 0.0,
        prune: bool = True,
        classifier: Any = None,
        cv: Any = None,
        scoring: Any = None,
        scales: str = "auto",
        bins: int = 16,
        categorical: Any = None,
        ordinal: Any = None,
        hierarchies: Any = None,
        levels: Any = None,
        ignore: Any = None,
        keep: Any = None,
        keep_identifiers: bool = False,
        target_bins: int | None = None,
        target_cuts: Any = None,
        output: Output = "values",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _options(self, *others: str) -> dict[str, Any]:
        # A grid search may set these for every classifier that it tries, and for none.
        return super()._options(*others, *(("cv", "scoring") if self.classifier is None else ()))


class PredictiveSelector(_Selector):
    """Keep the few columns that predict unseen rows best: `roughcut.select`.

    The options are those of `select`. `output="codes"` gives each kept column's bins in place of its values,
    and `n_jobs` is the number of threads (None is one, -1 is all). After `fit`, `result_` is the full result.
    """

    _search = select

    def __init__(
        self,
        max_columns: int | None = None,
        *,
        n_columns: int | None = None,
        class_weight: Any = None,
        costs: Any = None,
        scales: str = "auto",
        bins: int = 16,
        categorical: Any = None,
        ordinal: Any = None,
        hierarchies: Any = None,
        levels: Any = None,
        ignore: Any = None,
        keep: Any = None,
        keep_identifiers: bool = False,
        target_bins: int | None = None,
        target_cuts: Any = None,
        output: Output = "values",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
