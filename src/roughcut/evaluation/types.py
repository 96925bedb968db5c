"""What users may hand over from scikit-learn, which is imported here for type checkers only."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, Union

if TYPE_CHECKING:
    from sklearn.base import ClassifierMixin
    from sklearn.model_selection import BaseCrossValidator

Classifier: TypeAlias = Union[Literal["knn", "tree", "svm", "bayes", "forest"], "ClassifierMixin"]

# A number of folds, a splitter, or the (train, test) positions of each fold.
Folds: TypeAlias = Union[int, "BaseCrossValidator", Iterable[tuple[Sequence[int], Sequence[int]]]]

Scoring: TypeAlias = str | Callable[..., float]
