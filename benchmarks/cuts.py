"""How small the answers of `reduce` are: python -m benchmarks.cuts [sizes splits groups planted least]"""

import sys
from statistics import geometric_mean

import roughcut as rc
from benchmarks import tables
from benchmarks.measuring import header, row
from tests.splits import planted
from tests.splits.naive_splits import Checker, small_frame

# The least size known before this search (columns, cuts), the fewest cuts known, and the cuts of
# `D.global.discernibility.heuristic.RST` in the R package RoughSets 1.3-7.1.
KNOWN = {
    "iris": ((3, 6), 6, 7),
    "wine": ((3, 6), 5, 6),
    "glass": ((3, 21), 12, 15),
    "wdbc": ((2, 21), 8, 10),
    "sonar": ((3, 14), 8, 9),
    "ionosphere": ((5, 11), 9, 11),
    "vehicle": ((5, 27), 23, 26),
    "segment": ((4, 22), 18, 25),
    "colon": ((4, 6), None, None),
    "satimage": ((8, 67), 48, 51),
    "pendigits": ((8, 42), None, None),
    "spambase": ((17, 41), None, None),
    "magic": ((5, 98), 59, None),
}
CATEGORICAL = [
    *("zoo", "soybean-small", "soybean-large", "soybean-683", "vote", "breast-cancer", "lymphography"),
    *("lung-cancer", "promoters", "audiology", "tic-tac-toe", "car", "nursery", "kr-vs-kp", "mushroom"),
    *("splice", "connect-4"),
]


def shape(result):
    return f"{len(result.columns)}, {result.splits}"


def sizes():
    efforts, ratios = (0, 1, 10), []
    header("columns, cuts", "on ladders", "least known", *(f"`effort={effort}`" for effort in efforts))
    for name, ((columns, cuts), _, _) in KNOWN.items():
        table = tables.public(name)
        results = [rc.reduce(table, effort=effort) for effort in efforts]
        ratios.append([result.size / (columns * cuts) for result in results])
        row(name, shape(rc.reduce(table, scales="ladder")), f"{columns}, {cuts}", *map(shape, results))
    means = (f"{geometric_mean(column):.3f}" for column in zip(*ratios, strict=True))
    row("size ÷ least known, geometric mean", "", "", *means)


def splits():
    header('cuts with `fewest="splits"`', "RoughSets", "fewest known", "`effort=1`", "`effort=10`")
    for name, (_, fewest, peer) in KNOWN.items():
        if fewest:
            found = (rc.reduce(tables.public(name), fewest="splits", effort=effort) for effort in (1, 10))
            row(name, peer or "did not finish", fewest, *(result.splits for result in found))


def groups():
    header("table", "on ladders: columns, values", "by default: columns, groups", "size")
    for name in CATEGORICAL:
        results = [rc.reduce(tables.public(name), scales=scales) for scales in ("ladder", "auto")]
        counts = (f"{len(each.columns)}, {each.splits + len(each.columns)}" for each in results)
        row(name, *counts, " → ".join(str(each.size) for each in results))


def planted_rules():
    header("planted rule", "found exactly, of 20")
    for name, make in planted.RULES.items():
        trials = (make(seed) for seed in range(20))
        row(name, sum(planted.splits_by_column(rc.reduce(frame)) == truth for frame, truth in trials))
    header("log, seeds 0 to 4", "found exactly", "errors on 20,000 new rows")
    for name, truth in planted.POLICIES.items():
        found, errors = 0, []
        for seed in range(5):
            result, new = (
                rc.reduce(planted.log(tables.SHARED, name, seed)),
                planted.log(tables.SHARED, name, 100 + seed),
            )
            found += planted.splits_by_column(result) == truth
            errors.append(int((result.predict(new) != new.iloc[:, -1]).sum()))
        row(name, found, ", ".join(map(str, errors)))


def least():
    header("200 tables of 6 to 19 rows and 4 columns", "have the least size, by brute force")
    truth = [(frame, Checker(frame).least_size()) for frame in map(small_frame, range(200))]
    for effort in (0, 1):
        row(f"`effort={effort}`", sum(rc.reduce(frame, effort=effort).size == size for frame, size in truth))


if __name__ == "__main__":
    parts = {"sizes": sizes, "splits": splits, "groups": groups, "planted": planted_rules, "least": least}
    for part in [name for name in parts if name in sys.argv] or parts:
        parts[part]()
