"""Every feature, door and kind of table: python -m benchmarks.matrix [WORD ...]

A cell is measured at 100,000 × 20, then with ten times the rows and with ten times the columns. Its floor is
polars reading the file where there is one, and otherwise polars counting the table's distinct rows.
"""

import sys
import tempfile
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import polars as pl

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import (
    ROUGHCUT,
    best_time,
    header,
    process,
    process_memory,
    row,
    seconds,
    time_and_memory,
    times,
)
from benchmarks.peer import as_frame
from roughcut.estimators import PredictiveSelector, ReductSelector, RuleClassifier

SHAPE = 100_000, 20


def kddcup(rows, columns):
    """A tenth of its rows, or all; its columns once, or ten times over."""
    X, y = tables.public_codes("kddcup99-10pct")
    step = 10 * SHAPE[0] // rows
    return X[::step].repeat(columns // SHAPE[1], axis=1), y[::step]


KINDS = {
    "tall": tables.synthetic,
    "tiny": lambda rows, columns: tables.synthetic(rows // 1000, columns // 2),
    "wide": lambda rows, columns: tables.synthetic(rows // 500, columns * 100),
    "floats": tables.floats,
    "1,000 classes": tables.many_classes,
    "100,000 values": tables.many_values,
    "mostly duplicates": tables.mostly_duplicates,
    "inconsistent": tables.inconsistent,
    "core of 200": lambda rows, columns: tables.large_core(rows // 10, columns),
    "kddcup99": kddcup,
}


@dataclass
class Case:
    X: object
    y: object
    folder: Path
    options: dict = field(default_factory=dict)

    @cached_property
    def polars(self):
        return pl.DataFrame(
            self.X, orient="row", schema=[f"x{at}" for at in range(self.X.shape[1])]
        ).with_columns(y=self.y)

    @cached_property
    def text(self):
        return as_frame(self.X, self.y, "text")

    def file(self, suffix):
        path = self.folder / f"table.{suffix}"
        if not path.exists():
            getattr(self.polars, f"write_{suffix}")(path)
        return path

    @cached_property
    def result(self):
        return rc.reduce(self.X, self.y, **self.options)

    @cached_property
    def model(self):
        self.result.save(self.folder / "model.json")
        return self.folder / "model.json"

    def with_rules(self):
        _ = self.result.coverage
        return self.result

    def call(self, function, *arguments, **options):
        return partial(function, *(arguments or (self.X, self.y)), **self.options, **options)

    def update(self):
        old = len(self.y) * 99 // 100
        system = rc.DecisionSystem(self.X[:old], self.y[:old], **self.options)
        start = rc.reduce(system)
        return lambda: rc.reduce(system.add_rows(self.X[old:], self.y[old:]), start=start)

    def afresh(self, job):
        """For what a result works out on first use: each run gets one that has not done so yet."""
        untouched = rc.reduce(self.X, self.y, **self.options)

        def run():
            result = rc.Result(replace(untouched.parts))
            job(result)
            self.result = result  # Later cells need not build the rules again.

        return run

    def command(self, *words):
        return process(*ROUGHCUT, *words)


EVERYWHERE = {
    "reduce": lambda case: case.call(rc.reduce),
    "select": lambda case: case.call(rc.select),
    "update, 1% more rows": Case.update,
    "transform": lambda case: partial(case.result.transform, case.X, "codes"),
    "rules": lambda case: case.afresh(rc.Result.rules),
    "predict": lambda case: partial(case.with_rules().predict, case.X),
}
IN_THREE_SHAPES = {
    **{
        f"reduce, {own}": lambda case, own=own: case.call(rc.reduce, method=own)
        for own in ("vppe", "positive-region", "entropy")
    },
    "select, 6 columns": lambda case: case.call(rc.select, n_columns=6),
    "reducts, the first 100": lambda case: lambda: list(rc.reducts(case.X, case.y, limit=100, time_limit=2)),
    "shortest, for 1 s": lambda case: case.call(rc.shortest, time_limit=1),
    "report": lambda case: case.afresh(rc.Result.to_html),
    "save": lambda case: case.afresh(lambda result: result.save(case.folder / "saved.json")),
    "load": lambda case: partial(rc.load, case.model),
    "reduce, pandas text": lambda case: case.call(rc.reduce, case.text),
    "reduce, pandas categorical": lambda case: case.call(rc.reduce, case.text.astype("category")),
    "reduce, polars": lambda case: case.call(rc.reduce, case.polars),
    "transform, pandas text": lambda case: partial(rc.reduce(case.text).transform, case.text),
    "transform, polars": lambda case: partial(case.result.transform, case.polars),
    "`ReductSelector`": lambda case: case.call(ReductSelector(n_jobs=-1).fit),
    "`PredictiveSelector`": lambda case: case.call(PredictiveSelector(n_jobs=-1).fit),
    "`RuleClassifier`": lambda case: case.call(RuleClassifier(n_jobs=-1).fit),
    "read, CSV": lambda case: partial(rc.read_table, case.file("csv")),
    "read, Parquet": lambda case: partial(rc.read_table, case.file("parquet")),
    "command reduce, CSV": lambda case: case.command("reduce", case.file("csv")),
    "command reduce, Parquet": lambda case: case.command("reduce", case.file("parquet")),
    "command select, CSV": lambda case: case.command("select", case.file("csv")),
    "command update, CSV": lambda case: case.command("update", case.model, case.file("csv")),
    "command apply, CSV": lambda case: case.command(
        "apply", case.model, case.file("csv"), "-o", case.folder / "out.csv"
    ),
    "command predict, CSV": lambda case: case.command(
        "predict", case.model, case.file("csv"), "-o", case.folder / "out.csv"
    ),
}


def floor_of(feature, case):
    for suffix in ("csv", "parquet"):
        if suffix in feature.lower():
            return partial(getattr(pl, f"read_{suffix}"), case.file(suffix))
    return case.polars.n_unique


def measure(kind, features):
    """For each feature: its time at the three sizes, and its memory and floor at the first."""
    cells = {feature: [] for feature in features}
    for rows, columns in (SHAPE, (10 * SHAPE[0], SHAPE[1]), (SHAPE[0], 10 * SHAPE[1])):
        with tempfile.TemporaryDirectory() as folder:
            case = Case(
                *KINDS[kind](rows, columns),
                Path(folder),
                {"scales": "none"} if kind == "100,000 values" else {},
            )
            for feature, prepare in features.items():
                job = prepare(case)
                taken, memory = time_and_memory(job)
                if taken < 0.9:  # A first run may have loaded kernels, and a short one is noisy.
                    memory, taken = time_and_memory(job)[1], best_time(job, 0.1, 1)
                cells[feature].append(taken)
                if (rows, columns) == SHAPE:
                    memory = process_memory(job) if feature.startswith("command") else memory
                    cells[feature] += [memory, best_time(floor_of(feature, case), 0.05, 2)]
    return cells


def main():
    warnings.simplefilter("ignore", rc.RoughcutWarning)
    warm = tables.floats(500, 5)
    for search in (rc.reduce, rc.select, rc.shortest):
        search(*warm).predict(warm[0])
    header("table", "feature", "time", "peak memory", "against the floor", "10 × rows", "10 × columns")
    for kind in KINDS:
        features = EVERYWHERE | (IN_THREE_SHAPES if kind in ("tall", "tiny", "wide") else {})
        wanted = {
            name: own
            for name, own in features.items()
            if all(word in f"{kind} {name}" for word in sys.argv[1:])
        }
        for feature, (taken, memory, floor, *grown) in (measure(kind, wanted) if wanted else {}).items():
            row(
                kind,
                feature,
                seconds(taken),
                f"{memory / 1e6:.0f} MB",
                times(taken / floor),
                *(times(own / taken) for own in grown),
            )


if __name__ == "__main__":
    main()
