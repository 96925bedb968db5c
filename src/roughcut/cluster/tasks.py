"""The few things that are asked of Dask, which does all scheduling, shuffling, spilling and retrying.

Every piece of data on a worker is the result of a task, never scattered, so Dask can make it again.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dask import delayed
from dask.sizeof import sizeof
from dask.utils import funcname
from distributed import Client, Future, default_client

from roughcut.cluster.frames import deaths_explained
from roughcut.engine.blocks import Blocks
from roughcut.errors import RoughcutError

_FAN_IN = 8


@sizeof.register(Blocks)
def _size_of_blocks(blocks: Blocks) -> int:
    return blocks.records.nbytes + blocks.bounds.nbytes


def client() -> Client:
    try:
        return default_client()
    except ValueError:
        raise RoughcutError(
            "A Dask frame needs a running client: start one with distributed.Client()."
        ) from None


def thread_total() -> int:
    return max(1, sum(client().nthreads().values()))


def worker_memory() -> int:
    """The least limit of a worker, or 0 if one has none."""
    workers = client().scheduler_info()["workers"].values()
    return min((worker["memory_limit"] or 0 for worker in workers), default=0)


class _Call:
    """A function with arguments that Dask must not search for tasks, or copy into each."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self.function, self.arguments = function, arguments
        self.__name__ = funcname(function).strip("_")  # Dask names the tasks after it.

    def __call__(self, *items: Any) -> Any:
        return self.function(*items, *self.arguments)


def task(function: Callable[..., Any], items: Sequence[Any], *arguments: Any) -> Any:
    """`function(*items, *arguments)`, not yet started. The items are futures or other tasks."""
    return delayed(_Call(function, arguments), pure=False, traverse=False)(*items)


def each(function: Callable[..., Any], items: Iterable[Any], *arguments: Any) -> list[Any]:
    """A task for each item."""
    call = delayed(_Call(function, arguments), pure=False, traverse=False)
    return [call(item) for item in items]


def start(tasks: Sequence[Any]) -> list[Future]:
    return client().compute(list(tasks), optimize_graph=False) if tasks else []


def gather(futures: Sequence[Future]) -> list[Any]:
    with deaths_explained():
        return client().gather(list(futures))


def results(tasks: Sequence[Any]) -> list[Any]:
    return gather(start(tasks))


def combined(function: Callable[..., Any], tasks: Sequence[Any], *arguments: Any) -> Any:
    """`function` of a list of the tasks' results, applied in a tree on the workers."""

    def combine(*items: Any) -> Any:
        return function(list(items), *arguments)

    while True:
        tasks = [task(combine, tasks[first : first + _FAN_IN]) for first in range(0, len(tasks), _FAN_IN)]
        if len(tasks) == 1:
            return results(tasks)[0]
