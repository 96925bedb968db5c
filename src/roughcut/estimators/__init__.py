"""roughcut in scikit-learn: two selectors and a classifier."""

from roughcut.estimators.classifier import RuleClassifier
from roughcut.estimators.selectors import PredictiveSelector, ReductSelector

__all__ = ["PredictiveSelector", "ReductSelector", "RuleClassifier"]
