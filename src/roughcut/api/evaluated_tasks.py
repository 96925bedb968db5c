"""The searches that `evaluate` can run, and which of its options go to them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter, signature
from typing import Any

from roughcut.api.enumerating import shortest
from roughcut.api.reducing import reduce
from roughcut.api.selecting import select
from roughcut.engine.methods import METHODS
from roughcut.errors import RoughcutError, unknown
from roughcut.relations.methods import RELATIONS
from roughcut.results.result import Result

# `evaluate` has options of its own by these names, or they have no meaning in a fold.
_NOT_PASSED = {
    "classifier",
    "cv",
    "scoring",
    "groups",
    "time",
    "sample_weight",
    "threads",
    "start",
    "relearn",
}

# The options that only some methods have, and those methods.
_TAKERS: dict[str, Sequence[str]] = {
    "beta": [name for name, method in METHODS.items() if method.below_beta],
    "radius": [name for name, relation in RELATIONS.items() if relation.radius],
    "directions": [name for name, relation in RELATIONS.items() if relation.directed],
    **dict.fromkeys(("fewest", "effort", "max_columns"), tuple(METHODS)),
}


@dataclass(frozen=True)
class Task:
    name: str
    search: Callable[..., Result]

    @property
    def options(self) -> set[str]:
        parameters = signature(self.search).parameters.values()
        return {each.name for each in parameters if each.kind is Parameter.KEYWORD_ONLY} - _NOT_PASSED

    def takes(self, name: str) -> bool:
        return name in signature(self.search).parameters


TASKS = {search.__name__: Task(search.__name__, search) for search in (select, reduce, shortest)}


def task_and_options(
    name: Any, options: dict[str, Any], classifier: Any, best_prefix: bool | None, scoring: Any
) -> tuple[Task, dict[str, Any]]:
    """The task, and the keywords for its search, which are taken out of `options`."""
    if name is None:
        name = "reduce" if methods_of(options) is not None else "select"
    if not isinstance(name, str) or name not in TASKS:
        raise unknown("task", name, TASKS)
    task, asked = TASKS[name], {}
    for owner in TASKS.values():
        for option in sorted(owner.options):
            if (value := options.pop(option, None)) is not None:
                if option not in task.options:
                    raise RoughcutError(f"{option} is an option of the task {owner.name!r}, not of {name!r}.")
                asked[option] = value
    if best_prefix and not task.takes("classifier"):
        raise RoughcutError(f"best_prefix is an option of the task 'reduce', not of {name!r}.")
    if task.takes("classifier") and (classifier is not None if best_prefix is None else best_prefix):
        asked |= {"classifier": "forest" if classifier is None else classifier, "scoring": scoring}
    return task, asked


def methods_of(asked: Mapping[str, Any]) -> list[str] | None:
    """The methods that are to be compared, if a list of them was given."""
    methods = asked.get("method")
    return list(methods) if isinstance(methods, Iterable) and not isinstance(methods, str) else None


def by_method(asked: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each compared method's keywords. An option that only some of them have goes to those."""
    methods, known = methods_of(asked), [*METHODS, *RELATIONS]
    if methods is None:
        return {"": asked}
    if not methods:
        raise RoughcutError("method must name at least one method.")
    for method in methods:
        if not isinstance(method, str) or method not in known:
            raise unknown("method", method, known)
    for option, takers in _TAKERS.items():
        if option in asked and not set(methods) & set(takers):
            raise RoughcutError(f"None of these methods has {option}. It is for {', '.join(takers)}.")
    return {
        method: {name: value for name, value in asked.items() if method in _TAKERS.get(name, known)}
        | {"method": method}
        for method in methods
    }
