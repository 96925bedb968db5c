"""Time `read_table` against `polars.read_csv`: python -m benchmarks.reading"""

import argparse
import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from roughcut.files.reading import read_table


def clean_table(rows: int, columns: int) -> pl.DataFrame:
    """Small whole numbers: polars' fastest case, and so the hardest to keep up with."""
    return pl.DataFrame(np.random.default_rng(0).integers(0, 4, (rows, columns), dtype=np.uint8))


def messy_text(rows: int, columns: int) -> bytes:
    """A title, semicolons, decimal commas, `NA`, stray spaces and capitals, saved on Windows."""
    rng = np.random.default_rng(0)
    answers = pl.Series(["Yes", "yes", "YES ", "No", " no", "Peut-être"])
    makers = (
        lambda: pl.Series(rng.integers(0, 1000, rows)),
        lambda: pl.Series(rng.normal(50, 20, rows).round(2)).scatter(np.arange(5, rows, 37), None),
        lambda: answers.gather(rng.integers(0, len(answers), rows)),
    )
    frame = pl.DataFrame({f"question {at}": makers[at % len(makers)]() for at in range(columns)})
    text = frame.write_csv(separator=";", decimal_comma=True, null_value="NA", line_terminator="\r\n")
    return ("Enquête\r\n\r\n" + text).encode("cp1252")


def cases(folder: Path, rows: int, columns: int) -> Iterator[tuple[str, Path, dict[str, Any], str]]:
    """Each case's name, its file, the options that polars needs for it, and the budget."""
    path = folder / "table.csv"
    clean_table(rows, 50).write_csv(path)
    yield f"clean, {rows:,} × 50", path, {}, "2×"
    clean_table(200, columns).write_csv(path)
    yield f"clean, 200 × {columns:,}", path, {}, "2×, or 1 s"
    path.write_bytes(messy_text(rows, 50))
    told = {
        "separator": ";",
        "skip_lines": 2,
        "decimal_comma": True,
        "null_values": "NA",
        "encoding": "cp1252",
    }
    yield f"messy, {rows:,} × 50", path, told, "4×"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the tall tables")
    parser.add_argument("--columns", type=int, default=10_000, help="of the wide table")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    print("| file | `polars.read_csv` | `read_table` | ratio | budget |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, path, told, budget in cases(Path(folder), arguments.rows, arguments.columns):
            readers = partial(pl.read_csv, path, **told), partial(read_table, path)
            if len({read().shape for read in readers}) > 1:
                raise SystemExit(f"The two readers disagree on the shape of: {name}")
            floor, ours = (min(timeit.repeat(read, number=1, repeat=arguments.runs)) for read in readers)
            print(f"| {name} | {floor:.2f} s | {ours:.2f} s | {ours / floor:.1f}× | {budget} |")


if __name__ == "__main__":
    main()
