"""A `Resident` on Dask: an object beside each shard, whose answers are added up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from distributed import Future

from roughcut.cluster import tasks as cluster
from roughcut.engine.protocol import T

Call = tuple[Callable[..., Any], tuple[Any, ...]]


@dataclass(frozen=True)
class OnWorkers:
    """The objects need a true `__sizeof__`, by which Dask decides what to spill."""

    held: Sequence[Future]
    derivations: tuple[Call, ...] = ()

    def total(self, question: Callable[..., T], *arguments: Any) -> T:
        return cluster.combined(
            sum, cluster.each(_answer, self.held, (*self.derivations, (question, arguments)))
        )

    def derived(self, make: Callable[..., Any], *arguments: Any) -> "OnWorkers":
        # Making it again for each question is cheap beside spilling it.
        return OnWorkers(self.held, (*self.derivations, (make, arguments)))


def _answer(held: Any, calls: Sequence[Call]) -> Any:
    for function, arguments in calls:
        held = function(held, *arguments)
    return held
