"""Tables that come in parts, each of which a Dask worker reads for itself."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from roughcut.errors import RoughcutError, needs_memory
from roughcut.tables.sources import Source, refuse_repeats


@contextmanager
def deaths_explained() -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker as error:
        raise RoughcutError(
            "Workers died again and again on the same piece of the table, most likely for lack of memory. "
            "Give each worker more, or the table smaller partitions."
        ) from error


class Parts(Source):
    is_spread = True

    @abstractmethod
    def tasks(self, names: Sequence[str]) -> list[Any]:
        """For each part in order, a task that gives a frame with at least these columns."""

    def _not_in_memory(self, *_: Any, **__: Any) -> NoReturn:
        raise needs_memory("This")

    column = number_types = matrix = text_types = texts = take = select = like = _not_in_memory


class DaskSource(Parts):
    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "columns"):
            raise RoughcutError("Of Dask's collections only a DataFrame can be a table.")
        self.native = frame
        self.names = [str(name) for name in frame.columns]
        refuse_repeats(self.names)

    def tasks(self, names: Sequence[str]) -> list[Any]:
        labels = [self.native.columns[self.positions[name]] for name in dict.fromkeys(names)]
        return self.native[labels].to_delayed()
