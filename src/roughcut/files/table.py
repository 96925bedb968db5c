"""What reading a file gives."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import polars as pl


class FileTable(pl.DataFrame):
    """A polars frame that also carries what its file declared, and how the file was read.

    So does every frame that its methods return, since a slice of a table must mean what the table does.

    Attributes:
        target: The column that the file declares as its class, if any.
        ignored: The columns that the file declares to be no inputs, such as the names of the rows.
        description: One line on how the file was read.
        notes: What was skipped, merged or renamed.
        missing: The further marks of missing values that it was read with.
        labels: The question or other description that the file gives for a column, by the column's name.
        categories: The columns of numbers or dates that the file declares as categories, each with its
            order, or None if it has none.
        conventions: The decimal mark (`"."`, `","`) or order (`"day/month"`, `"month.day"`) of each column
            that needed one, and under `""` the separator. `read_table` takes them back for a later file.
        spellings: For each column, the spellings that were merged and the one that was kept for each.
    """

    target: str | None = None
    ignored: tuple[str, ...] = ()
    description: str = ""
    notes: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    labels: Mapping[str, str] = {}
    categories: Mapping[str, list[object] | None] = {}
    conventions: Mapping[str, str] = {}
    spellings: Mapping[str, Mapping[str, str]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # polars pickles the columns alone.
        return file_table, (pl.DataFrame(self), _carried(self))


def file_table(frame: pl.DataFrame, attributes: dict[str, Any]) -> FileTable:
    table = FileTable(frame)
    for name, value in attributes.items():
        setattr(table, name, value)
    return table


def _carried(table: FileTable, names: dict[str, str] | None = None) -> dict[str, Any]:
    """The table's attributes. `names` maps each column that remains to its new name."""
    attributes = {name: getattr(table, name) for name in FileTable.__annotations__}
    if names is not None:
        attributes["target"] = names.get(table.target or "")
        attributes["ignored"] = tuple(names[name] for name in table.ignored if name in names)
        names = names | {"": ""}  # The conventions keep the separator there.
        for kind in ("labels", "categories", "conventions", "spellings"):
            attributes[kind] = {
                names[name]: value for name, value in attributes[kind].items() if name in names
            }
    return attributes


def _carrying(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def carrying(table: FileTable, *arguments: Any, **keywords: Any) -> Any:
        def carry(result: Any) -> Any:
            if isinstance(result, list):  # `partition_by` gives a list or a dict of frames.
                return list(map(carry, result))
            if isinstance(result, dict):
                return {key: carry(frame) for key, frame in result.items()}
            if result is table or not isinstance(result, pl.DataFrame):
                return result
            before = table.columns if method is pl.DataFrame.rename else result.columns
            return file_table(result, _carried(table, dict(zip(before, result.columns, strict=True))))

        return carry(method(table, *arguments, **keywords))

    return carrying


# polars has no hook for a subclass's attributes, so each method that returns frames is wrapped.
for _name, _method in vars(pl.DataFrame).items():
    _returns = str(getattr(_method, "__annotations__", {}).get("return"))
    if _name == "__getitem__" or (not _name.startswith("_") and "DataFrame" in _returns):
        setattr(FileTable, _name, _carrying(_method))
