"""scikit-learn's classifiers as judges of a set of columns."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from roughcut.errors import RoughcutError, unknown
from roughcut.scales.ladders import CutLadder, Ladder

CLASSIFIERS = {
    "knn": KNeighborsClassifier(),
    "tree": DecisionTreeClassifier(),
    "svm": SVC(),
    "bayes": BernoulliNB(),
    "forest": RandomForestClassifier(),
}
_DENSE_WIDTH = 512  # The most one-hot columns that are held densely.


def make_classifier(classifier: Any, rows: int) -> Any:
    """A fresh classifier, to be trained on this many rows."""
    if isinstance(classifier, str):
        if classifier not in CLASSIFIERS:
            raise unknown("classifier", classifier, CLASSIFIERS)
        classifier = KNeighborsClassifier(min(5, rows)) if classifier == "knn" else CLASSIFIERS[classifier]
    if isinstance(classifier, type) or not hasattr(classifier, "get_params") or not is_classifier(classifier):
        raise RoughcutError(f"classifier must be a name or a scikit-learn classifier, not {classifier!r}.")
    fresh = clone(classifier)
    seeds = {name: value for name, value in fresh.get_params().items() if name.endswith("random_state")}
    return fresh.set_params(**{name: 0 for name, seed in seeds.items() if seed is None})


def features(ladder: Ladder, codes: np.ndarray, one_hot: bool = False, scale: int | None = None) -> Any:
    """One column's codes (by default its finest) as numbers: bins by rank in [0, 1], categories one-hot."""
    bins = len(ladder.labels(scale or ladder.height)) - 1
    if one_hot or not (isinstance(ladder, CutLadder) or ladder.ordered):
        known = np.flatnonzero(codes >= 0)
        return sparse.csr_array((np.ones(len(known)), (known, codes[known])), (len(codes), bins + 1))
    missing = (codes == bins) | (codes < 0)
    ranks = np.where(missing, 0.5, codes / max(bins - 1, 1))
    return np.column_stack([ranks, missing] if ladder.missing else [ranks])


def standardised(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Numbers in units of the training rows' spread. Gaps go to their mean, and get a column that says so."""
    missing, known = np.isnan(values), values[train][np.isfinite(values[train])]
    if not len(known):
        return np.zeros((len(values), 1))
    size = np.abs(known).max() or 1.0  # So that no square overflows.
    values = np.where(np.isinf(values), values.clip(known.min(), known.max()), values) / size
    scores = StandardScaler().fit(known[:, None] / size).transform(values[:, None])
    scores = np.nan_to_num(scores).clip(-1e9, 1e9)  # Trees work in float32.
    return np.column_stack([scores, missing] if missing[train].any() else [scores])


def side_by_side(parts: Sequence[Any], classifier: Any) -> Any:
    """One matrix: sparse if it has very many one-hot columns and the classifier takes that, else dense."""
    one_hot = sum(part.shape[1] for part in parts if sparse.issparse(part))
    if one_hot <= max(_DENSE_WIDTH, len(parts)) or not get_tags(classifier).input_tags.sparse:
        return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])
    matrix = sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
    # scikit-learn's trees and SVMs refuse 64-bit indices.
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def fitted(classifier: Any, matrix: Any, classes: np.ndarray, weights: np.ndarray) -> Any:
    # Some classifiers refuse a fold that holds one class.
    model = make_classifier(classifier, len(classes)) if (classes != classes[0]).any() else DummyClassifier()
    if np.ptp(weights) and has_fit_parameter(model, "sample_weight"):
        return model.fit(matrix, classes, sample_weight=weights)
    return model.fit(matrix, classes)


def stratified_folds(
    classes: np.ndarray, keys: Sequence[np.ndarray], count: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Seeded (train, test) rows. They depend on the rows' classes and `keys`, and not on their order.

    Rows are dealt round like cards, so a class may have fewer rows than there are folds.
    """
    canonical = np.lexsort([*keys, classes])
    shuffled = canonical[np.random.default_rng(0).permutation(len(canonical))]
    fold = np.empty(len(shuffled), np.int64)
    fold[classes[shuffled].argsort(kind="stable")] = np.arange(len(shuffled)) % count
    for held_out in range(min(count, len(shuffled))):
        yield shuffled[fold != held_out], shuffled[fold == held_out]
