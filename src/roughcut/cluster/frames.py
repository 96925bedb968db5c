"""Tables that come in parts, each of which a Dask worker reads for itself."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from roughcut.errors import RoughcutError, needs_memory
from roughcut.frames.sources import Source, refuse_repeats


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
    on_cluster = True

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

    def durations(self) -> list[str]:
        return [name for name, dtype in zip(self.names, self.native.dtypes, strict=True) if dtype.kind == "m"]

    def tasks(self, names: Sequence[str]) -> list[Any]:
        labels = [self.native.columns[self.positions[name]] for name in dict.fromkeys(names)]
        return self.native[labels].to_delayed()


class WithSeries(Parts):
    """A table and, under a name of its own, a series whose rows pair up with the table's by position."""

    def __init__(self, table: Parts, series: Any) -> None:
        self.key = "y" + "′" * max(map(len, table.names))
        self.names, self.loosely_cased = [*table.names, self.key], table.loosely_cased
        self._table, self._series = table, series

    def tasks(self, names: Sequence[str]) -> list[Any]:
        from dask import delayed

        frames = self._table.tasks([name for name in names if name != self.key] or self.names[:1])
        if len(frames) != self._series.npartitions:
            raise _unpaired()
        parts = zip(frames, self._series.to_delayed(), strict=True)
        return [delayed(_beside)(frame, series, self.key) for frame, series in parts]


def _beside(frame: Any, series: Any, name: str) -> Any:
    if len(frame) != len(series):
        raise _unpaired()
    return frame.assign(**{name: series.set_axis(frame.index)})


def _unpaired() -> RoughcutError:
    return RoughcutError(
        "The target's partitions are not as many and as long as the table's, so their rows cannot be paired. "
        "Make the target a column of the table."
    )
