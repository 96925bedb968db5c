"""The fewest columns of a table, at the coarsest level of detail, that still decide its target."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from roughcut.errors import RoughcutError, RoughcutWarning

__version__ = "0.2.0"

# Names are imported on first use, so that `roughcut --help` waits for none of NumPy, Numba and polars.
_HOMES = {
    "Bireducts": "relations.ensemble",
    "Check": "monitoring.findings",
    "Comparison": "evaluation.comparison",
    "DecisionSystem": "api.decision_system",
    "Evaluation": "evaluation.figures",
    "Result": "results.result",
    "Scale": "scales.ladders",
    "bireducts": "api.bireducts",
    "check_dependency": "api.keys",
    "check_key": "api.keys",
    "coarsen": "api.reducing",
    "dependencies": "api.keys",
    "evaluate": "api.evaluating",
    "keys": "api.keys",
    "load": "results.model_file",
    "optimal_scales": "api.enumerating",
    "read_table": "files.reading",
    "reduce": "api.reducing",
    "reducts": "api.enumerating",
    "select": "api.selecting",
    "shortest": "api.enumerating",
}
_MODULES = ("estimators", "measures")

__all__ = ["RoughcutError", "RoughcutWarning", *_HOMES, "measures"]

if TYPE_CHECKING:
    from roughcut import measures as measures
    from roughcut.api.bireducts import bireducts as bireducts
    from roughcut.api.decision_system import DecisionSystem as DecisionSystem
    from roughcut.api.enumerating import optimal_scales as optimal_scales
    from roughcut.api.enumerating import reducts as reducts
    from roughcut.api.enumerating import shortest as shortest
    from roughcut.api.evaluating import evaluate as evaluate
    from roughcut.api.keys import check_dependency as check_dependency
    from roughcut.api.keys import check_key as check_key
    from roughcut.api.keys import dependencies as dependencies
    from roughcut.api.keys import keys as keys
    from roughcut.api.reducing import coarsen as coarsen
    from roughcut.api.reducing import reduce as reduce
    from roughcut.api.selecting import select as select
    from roughcut.evaluation.comparison import Comparison as Comparison
    from roughcut.evaluation.figures import Evaluation as Evaluation
    from roughcut.files.reading import read_table as read_table
    from roughcut.monitoring.findings import Check as Check
    from roughcut.relations.ensemble import Bireducts as Bireducts
    from roughcut.results.model_file import load as load
    from roughcut.results.result import Result as Result
    from roughcut.scales.ladders import Scale as Scale


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"roughcut.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'roughcut' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"roughcut.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
