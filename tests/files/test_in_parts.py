"""A file that is read in parts gives what it gives in memory. No cluster is needed for that."""

import random

import pandas as pd
import polars as pl
import pytest

from roughcut.errors import RoughcutError
from roughcut.files.reading import read_table

dask = pytest.importorskip("dask")


@pytest.fixture
def in_parts(monkeypatch):
    from roughcut.cluster.files import dividing, row_ends
    from roughcut.cluster.files.parts import FileParts

    monkeypatch.setattr(dividing, "PART_BYTES", 300)
    monkeypatch.setattr(dividing, "_HEAD_BYTES", 200)
    monkeypatch.setattr(row_ends, "MAX_CELL_LENGTH", 50)

    def in_parts(path, **options):
        with dask.config.set(scheduler="synchronous"):
            table = FileParts(str(path), **options)
            return table, dask.compute(*table.tasks(table.names))

    return in_parts


@pytest.mark.parametrize("seed", range(8))
def test_stray_quotes_and_quoted_line_breaks(tmp_path, in_parts, seed):
    rng = random.Random(seed)
    cells = rng.choices(["plain", '"two\nlines"', '"a ""b"",\nc"', ""], [9, 2, 2, 1], k=120)
    cells[rng.choice([0, 3, 70])] = '5" disk'
    path = tmp_path / "t.csv"
    path.write_text("n,text\n" + "".join(f"{at if cell else ''},{cell}\n" for at, cell in enumerate(cells)))
    _, frames = in_parts(path, keep_empty_rows=True)
    assert pl.concat(frames).rows() == read_table(path, keep_empty_rows=True).rows()
    assert max(map(len, frames)) < 50


@pytest.mark.parametrize("row", [0, 40])
def test_a_quote_that_never_closes(tmp_path, in_parts, row):
    (tmp_path / "t.csv").write_text("n,text\n" + "1,plain\n" * row + '2,"open\n' + "3,plain\n" * 300)
    for read in (read_table, in_parts):
        with pytest.raises(RoughcutError, match="does not close"):
            read(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("y\ta\nd\tc\nclass\t\n", "p\t{}.5\n"),
        ("StartDate;Q1\nStart Date;Why?\n", "2025-01-02;{},25\n"),
        ("@relation r\n@attribute a real\n@attribute y {p,q}\n@data\n", "{},p\n"),
        ("", '{{"a": {}, "y": "p"}}\n'),
        ("", "1 {}:0.5\n"),
    ],
)
def test_what_the_file_declares_holds_in_parts(tmp_path, in_parts, header, row):
    (tmp_path / "t").write_text(header + "".join(map(row.format, range(1, 80))))
    (table, frames), whole = in_parts(tmp_path / "t"), read_table(tmp_path / "t")
    assert pl.concat(frames).rows() == whole.rows()
    assert (table.declared_target, table.labels, table.conventions) == (
        whole.target,
        whole.labels,
        whole.conventions,
    )


def test_the_index_that_pandas_stored(tmp_path, in_parts):
    pd.DataFrame({"who": [*"pq"], "a": [0, 1], "y": [1, 0]}).set_index("who").to_parquet(tmp_path / "t")
    table, _ = in_parts(tmp_path / "t")
    assert (table.names, table.declared_ignored) == (["who", "a", "y"], ("who",))
