"""roughcut in scikit-learn: two selectors, two classifiers and a regressor."""

from roughcut.estimators.classifier import RuleClassifier
from roughcut.estimators.points import PointsClassifier, PointsRegressor
from roughcut.estimators.selectors import PredictiveSelector, ReductSelector

__all__ = ["PointsClassifier", "PointsRegressor", "PredictiveSelector", "ReductSelector", "RuleClassifier"]
