"""Public tables, as their publishers saved them."""

import csv

import polars as pl
import pytest

from roughcut.files.reading import read_cells, read_table


@pytest.mark.slow
def test_every_file_has_its_published_shape(shared):
    with (shared / "SOURCES.tsv").open(encoding="utf-8") as sources:
        _, *entries = csv.reader(sources, delimiter="\t")
    for name, rows, columns, *_ in entries:
        if "hierarchy_" in name:
            cells = read_cells(shared / name)
            shape = len(cells), *set(map(len, cells))
        else:
            shape = read_table(shared / name).shape
        assert shape == (int(rows), int(columns)), name


def test_mushroom_without_a_header(shared):
    published = read_table(shared / "as-published/agaricus-lepiota.data")
    moved = published.select(pl.exclude("x0"), "x0")
    assert moved.rows() == read_table(shared / "tables/mushroom.csv").rows()


def test_vote_as_arff(shared):
    assert read_table(shared / "as-published/vote.arff").equals(read_table(shared / "tables/vote.csv"))
