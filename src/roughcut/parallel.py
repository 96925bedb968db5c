"""Kernels, and the thread pool that runs them.

Kernels are serial and release the GIL. Numba's own parallel layers are not used: one kills a forked
child and the other aborts under two threads, and people call roughcut from joblib.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import Context, ContextVar
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numba import njit

from roughcut.errors import RoughcutError
from roughcut.kernel_cache import KernelCache

T = TypeVar("T")

# Casts for kernels. An unsigned index skips Numba's test for counting from the end.
signed: Any = np.int64
unsigned: Any = np.uint64

# Work is counted in cells. A smaller task costs more to hand over than it saves; a larger one delays Ctrl-C.
SMALLEST_TASK = 1 << 18
LARGEST_TASK = 1 << 25


_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # If no folder is writable, each process compiles for itself.
        compiled._cache = KernelCache(function)
    return compiled


def subkernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that only kernels call. It is compiled once, and cached as a part of them."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper for kernels' inner loops. It is compiled again at each call, so it should be short."""
    return njit(inline="always")(function)


def flat_cells(matrix: np.ndarray) -> tuple[np.ndarray, int, int]:
    """A matrix's cells, and the steps to the next row and column: one signature, however they lie."""
    matrix = matrix if matrix.flags.forc else matrix.copy("K")
    flat = matrix.ravel("K")
    flat.flags.writeable = False
    return (flat, matrix.shape[1], 1) if matrix.flags.c_contiguous else (flat, 1, len(matrix))


class _Pool:
    def __init__(self, size: int) -> None:
        self.size = size
        self.executor: ThreadPoolExecutor | None = None


_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """A pool that lives for one call. None means every core, or the pool of the enclosing call."""
    if count is None:
        if _pool.get():
            yield
            return
        count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    elif not hasattr(count, "__index__") or count < 1:
        raise RoughcutError(f"threads must be a whole number, 1 or more, not {count!r}.")
    pool = _Pool(count)
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
        if pool.executor:
            pool.executor.shutdown(wait=False, cancel_futures=True)


def thread_count() -> int:
    pool = _pool.get()
    return pool.size if pool else 1


def run(function: Callable[..., T], tasks: Sequence[tuple[Any, ...]]) -> list[T]:
    """`function(*task)` for each task, in order. Inside a task, `run` is serial."""
    pool = _pool.get() if len(tasks) > 1 else None
    if pool is None or pool.size == 1:
        return [function(*task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    waiting, failures = deque(range(len(tasks))), dict[int, Exception]()

    def work() -> None:
        with suppress(IndexError):  # None is left.
            while True:
                index = waiting.popleft()
                try:
                    results[index] = function(*tasks[index])
                except Exception as error:
                    failures[index] = error
                    waiting.clear()

    # The caller works too, and each thread takes its own tasks: a hand-over for each costs more than many do.
    pool.executor = pool.executor or ThreadPoolExecutor(pool.size - 1, "roughcut")
    helpers = [pool.executor.submit(work) for _ in range(min(pool.size, len(tasks)) - 1)]
    try:
        Context().run(work)
    finally:
        waiting.clear()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if failures:
        raise failures[min(failures)]
    return results


def task_count(work: int) -> int:
    """How many tasks to make of this much work."""
    if work < 2 * SMALLEST_TASK:
        return 1
    threads = thread_count()
    return min(work // SMALLEST_TASK, threads * -(-work // (threads * LARGEST_TASK)))


def spans(length: int, count: int) -> list[tuple[int, int]]:
    """range(length) in at most `count` pieces of about equal size."""
    if count <= 1 or length <= 1:
        return [(0, length)]
    count = min(count, length)
    return list(pairwise(length * piece // count for piece in range(count + 1)))
