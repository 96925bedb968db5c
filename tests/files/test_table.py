"""A slice of a table means what the table does."""

import copy
import pickle

import polars as pl
import pytest

import roughcut as rc

ORANGE = "y\ta\tid\tb\nd\tc\tstring\tc\nclass\t\tmeta\t\n" + "".join(
    f"{'no' if row % 2 else 'yes'}\t{row % 2}\tr{row}\t{row // 4}\n" for row in range(8)
)
SLICES = {
    "head": lambda table: table.head(4),
    "rows": lambda table: table[:6],
    "chosen rows": lambda table: table[[0, 1, 5]],
    "filter": lambda table: table.filter(pl.col("b") == 0),
    "sample": lambda table: table.sample(7, seed=0),
    "select": lambda table: table.select("id", "y", "a"),
    "columns": lambda table: table[["id", "y", "a"]],
    "chain": lambda table: table.sort("a").drop("b").with_columns(c=1).unique(),
    "partition": lambda table: table.partition_by("b")[0],
    "group": lambda table: next(iter(table.group_by("b")))[1],
    "copy": copy.deepcopy,
    "pickle": lambda table: pickle.loads(pickle.dumps(table.tail(4))),
}


@pytest.mark.parametrize("name", SLICES)
def test_a_slice_keeps_what_the_file_declared(read, name):
    table = read(ORANGE, "t.tab")
    part = SLICES[name](table)
    assert (part.target, part.ignored, part.description) == ("y", ("id",), table.description)


def test_a_slice_is_reduced_to_the_same_target(read):
    result = rc.reduce(read(ORANGE, "t.tab").head(4))
    assert (result.target, result.columns) == ("y", ["a"])


def test_roles_follow_the_columns(read):
    table = read(ORANGE, "t.tab")
    renamed, without = table.rename({"y": "a", "a": "y", "id": "key"}), table.drop("y", "id")
    assert (renamed.target, renamed.ignored) == ("a", ("key",))
    assert (without.target, without.ignored) == (None, ())
    assert (table.target, table.ignored) == ("y", ("id",))
