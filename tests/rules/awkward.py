"""A table whose names and values are awkward for SQL, HTML, terminals and spreadsheets."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

WORDS = [
    "O'Brien",
    'say "hi"',
    "a; DROP TABLE t; --",
    "select",
    "back\\slash\\",
    "100%",
    "žluť",
    "two\nlines",
]
WORDS += ["<img src=x onerror=alert(1)>", "[bold red]x[/]", "\x1b[31mred", "=1+1", "{{ 7*7 }}"]
CLASSES = ["it's; fine", "</td><script>alert(1)</script>", "=END\x07"]
NAMES = ['na"me; --', "order", "<b>from</b> 'when'", "is it?", "group by"]


def awkward_frame(seed, rows=400, new=False):
    """`new` adds values that the other tables lack."""
    rng = np.random.default_rng(seed)
    word, day, flag, code = rng.integers(0, [len(WORDS), 900, 2, 5], (rows, 4)).T
    number = rng.normal(size=rows).round(1)
    columns = [
        [WORDS[own] for own in word],
        number.tolist(),
        [datetime(2020, 1, 1) + timedelta(hours=12 * int(own)) for own in day],
        (flag == 1).tolist(),
        (code - 2).tolist(),
    ]
    for column in columns:
        for row in rng.integers(0, rows, rows // 15):
            column[row] = None
    if new:
        columns[0][:9], columns[4][9:18] = ["never seen"] * 9, [77] * 9
        columns[1][18:48] = [float("nan"), float("inf"), -float("inf")] * 10
    signal = (word % 3 + (number > -0.3) + (day > 400) + flag * (code % 2)) % 3
    return pl.DataFrame({**dict(zip(NAMES, columns, strict=True)), "y": [CLASSES[own] for own in signal]})
