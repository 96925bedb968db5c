"""Updating against reducing afresh: python -m benchmarks updates

An update's time includes `add_columns` or `add_rows`; a fresh run's includes encoding the table.
"""

from functools import partial
from itertools import pairwise, product

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import best_time, header, row, seconds, times


def published(name, form):
    """DADAS's experiment: 60% of the columns, then 10% more four times."""
    if form == "arrays":
        X, y = tables.public_codes(name)
    else:
        frame = tables.public(name)
        X, y = frame[:, :-1], frame[:, -1]
    widths = [round(X.shape[1] * tenths / 10) for tenths in range(6, 11)]
    wholes = [X[:, :width] for width in widths]
    additions = [X[:, before:after] for before, after in pairwise(widths)]
    first = rc.DecisionSystem(wholes[0], y, scales="none")
    start = rc.reduce(first)

    def update():
        system, result = first, start
        for more in additions:
            system = system.add_columns(more)
            result = rc.reduce(system, start=result)

    return best_time(lambda: [rc.reduce(whole, y, scales="none") for whole in wholes[1:]]), best_time(update)


def grown(make, scales, rows, columns, rows_before, columns_before):
    X, y = make(rows, columns)
    system = rc.DecisionSystem(X[:rows_before, :columns_before], y[:rows_before], scales=scales)
    start = rc.reduce(system)
    if rows_before < rows:
        grow = partial(system.add_rows, X[rows_before:], y[rows_before:])
    else:
        grow = partial(system.add_columns, X[:, columns_before:].copy())
    changes = rc.reduce(grow(), start=start).changes
    moved = len(changes.added) + len(changes.removed) + len(changes.rescaled)
    return (
        best_time(partial(rc.reduce, X, y, scales=scales)),
        best_time(lambda: rc.reduce(grow(), start=start), least=5),
        moved,
    )


def main():
    header("four steps from 60% of the columns", "fresh", "update", "ratio")
    for name in ("kr-vs-kp", "mushroom"):
        for form in ("as read", "arrays"):
            fresh, update = published(name, form)
            row(f"{name}, {form}", seconds(fresh), seconds(update), times(fresh / update))
    header("from 1,000,000 × 50", "fresh", "update", "ratio", "columns changed")
    for scales, make in product(("ladder", "auto"), (tables.synthetic, tables.inconsistent)):
        for change, shape in (("10% more columns", (1_000_000, 55)), ("1% more rows", (1_010_000, 50))):
            fresh, update, moved = grown(make, scales, *shape, 1_000_000, 50)
            row(
                f"{make.__name__}, {scales}, {change}",
                seconds(fresh),
                seconds(update),
                times(fresh / update),
                moved,
            )


if __name__ == "__main__":
    main()
