"""scikit-learn's classifiers and regressors as judges of a set of columns."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import BayesianRidge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from roughcut.errors import RoughcutError, unknown, warn
from roughcut.scales.ladders import CutLadder, Ladder
from roughcut.scales.spelling import spell, unique_labels
from roughcut.table.target import EncodedTarget

# For classes, and for a measurement.
JUDGES = {
    "knn": (KNeighborsClassifier(), KNeighborsRegressor()),
    "tree": (DecisionTreeClassifier(), DecisionTreeRegressor()),
    "svm": (SVC(), TransformedTargetRegressor(SVR(), transformer=StandardScaler())),
    "bayes": (BernoulliNB(), BayesianRidge()),
    "forest": (RandomForestClassifier(), RandomForestRegressor(max_features=1 / 3)),
}
_DENSE_WIDTH = 512  # The most one-hot columns that are held densely.


def make_judge(classifier: Any, rows: int, measurement: bool = False) -> Any:
    """A fresh, seeded estimator, to be trained on this many rows."""
    if isinstance(classifier, str):
        if classifier not in JUDGES:
            raise unknown("classifier", classifier, JUDGES)
        named = clone(JUDGES[classifier][measurement])
        classifier = named.set_params(n_neighbors=min(5, rows)) if hasattr(named, "n_neighbors") else named
    suits = is_regressor if measurement else is_classifier
    if isinstance(classifier, type) or not hasattr(classifier, "get_params") or not suits(classifier):
        kind = "regressor, since the target is a measurement" if measurement else "classifier"
        raise RoughcutError(f"classifier must be a name or a scikit-learn {kind}, not {classifier!r}.")
    fresh = clone(classifier)
    seeds = {name: value for name, value in fresh.get_params().items() if name.endswith("random_state")}
    return fresh.set_params(**{name: 0 for name, seed in seeds.items() if seed is None})


def labels_of(target: EncodedTarget) -> np.ndarray:
    """The classes as the user wrote them, or spelled out if scikit-learn would not take them for classes."""
    if (
        set(map(type, target.classes)) in ({int}, {bool})
        and (labels := np.array(target.classes)).dtype.kind in "ib"
    ):
        return labels
    return np.array(unique_labels([spell(value) for value in target.classes]))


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


def fitted(judge: Any, matrix: Any, y: np.ndarray, weights: np.ndarray) -> Any:
    if is_classifier(judge) and (y == y[0]).all():  # Some classifiers refuse a fold that holds one class.
        return DummyClassifier().fit(matrix, y)
    return judge.fit(matrix, y, **dict.fromkeys(_weight_keywords(judge) if np.ptp(weights) else [], weights))


def _weight_keywords(judge: Any) -> list[str]:
    """The keyword by which `fit` hands weights to the estimator that predicts, if that takes any."""
    if isinstance(judge, Pipeline):
        name, last = judge.steps[-1]
        return [f"{name}__{keyword}" for keyword in _weight_keywords(last)]
    for wrapper, inner in ((TransformedTargetRegressor, "regressor"), (GridSearchCV, "estimator")):
        if isinstance(judge, wrapper):
            return _weight_keywords(getattr(judge, inner))
    if has_fit_parameter(judge, "sample_weight"):
        return ["sample_weight"]
    warn(f"{type(judge).__name__} takes no weights, so it is trained without them. Its scores are weighted.")
    return []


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
