"""The encoded table with its granules."""

from roughcut.system.decision_system import DecisionSystem

__all__ = ["DecisionSystem"]
