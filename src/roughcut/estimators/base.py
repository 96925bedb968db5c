"""What the estimators share: scikit-learn's conventions for input, threads and fitted attributes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from roughcut.api.engines import open_anywhere
from roughcut.errors import RoughcutError, warn
from roughcut.frames.adapting import as_source
from roughcut.frames.sources import Source, library_of
from roughcut.frames.types import Hierarchies, Names, Orders
from roughcut.model.wording import set_aside_note
from roughcut.results.migrations import FORMAT, scales_of_format_1
from roughcut.results.result import Result
from roughcut.table.options import ScaleKind, TableOptions

_ANY_CELLS: dict[str, Any] = {"dtype": None, "ensure_all_finite": False, "accept_sparse": ["csr", "csc"]}


@dataclass(eq=False, repr=False, kw_only=True)
class TableEstimator(BaseEstimator):
    """An estimator around one search, whose options are its parameters.

    They are dataclass fields, so an estimator that was pickled before a parameter existed has its default.
    """

    scales: ScaleKind = "auto"
    bins: int | None = None
    categorical: Names | None = None
    ordinal: Orders | None = None
    hierarchies: Hierarchies | None = None
    levels: Mapping[str, Names] | None = None
    ignore: Names | None = None
    keep: Names | None = None
    keep_identifiers: bool = False
    n_jobs: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if state.pop("_format", 1) == 1:
            state |= scales_of_format_1(state)
        super().__setstate__(state)

    def _fit_result(
        self, search: Callable[..., Result], X: Any, y: Any, sample_weight: Any, **options: Any
    ) -> None:
        """Check the input, run the search with these options, and set `result_`."""
        if y is None:
            raise RoughcutError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        source = open_anywhere(self._checked(X, reset=True), TableOptions())
        if not library_of(y):
            y = column_or_1d(np.asarray(y), warn=True)
        if sample_weight is not None and not np.any(np.asarray(sample_weight)):
            raise RoughcutError("sample_weight must have at least one weight that is not zero.")
        if not isinstance(self.n_jobs, Integral | None) or self.n_jobs == 0:
            raise RoughcutError(f"n_jobs must be None or a whole number other than 0, not {self.n_jobs!r}.")
        threads, self._fitted_on_array = effective_n_jobs(self.n_jobs), source.is_array
        self.result_: Result = search(source, y, sample_weight=sample_weight, threads=threads, **options)
        if self.result_.set_aside:  # An estimator prints no summary that would say so.
            warn(": ".join(set_aside_note(self.result_.set_aside)))

    def _options(self, *others: str) -> dict[str, Any]:
        """The parameters that go to the search: all but `n_jobs` and these others."""
        parameters = self.get_params(deep=False)
        return {name: value for name, value in parameters.items() if name not in ("n_jobs", *others)}

    def _table(self, X: Any) -> Source:
        """New rows for a fitted estimator. Their columns pair up with the fitted ones by position."""
        check_is_fitted(self, "result_")
        X = self._checked(X, reset=False)
        # Such a frame's names would contradict `get_feature_names_out`.
        source = as_source(np.asarray(X) if self._fitted_on_array and library_of(X) else X)
        source.names, source.is_array = list(self.result_.table_columns), False  # It has its names now.
        return source

    def _checked(self, X: Any, reset: bool) -> Any:
        """Frames stay as they are, so that their text, dates and missing values do."""
        if not library_of(X):
            # NumPy would turn a list that mixes numbers and text into text.
            mixed = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
            X = check_array(np.array(X, object) if mixed else X, estimator=self, **_ANY_CELLS)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
