"""Does `select` find what was planted, and nothing in a random target?

python -m benchmarks.select_planted [--trials 20] [--first-seed 0]
"""

import argparse
from functools import partial

import numpy as np

import roughcut as rc
from benchmarks.measuring import header, row
from tests.selection.planted import RULES, markers, planted, random_labels, weak_effects

RANDOM_SHAPES = ((2_000, 50), (300, 60), (100, 20_000))
select = partial(rc.select, threads=1)


def planted_rules(seeds: range) -> None:
    header(
        "rule", "classes: exactly its columns", "bins a column", "a measurement: exactly its columns", "bins"
    )
    for rule in RULES:
        cells = []
        for measured in (False, True):
            trials = [
                (select(X, y), used)
                for X, y, used in (planted(rule, seed, measured=measured) for seed in seeds)
            ]
            exact = sum(set(result.columns) == used for result, used in trials)
            bins = np.mean([len(scale.cuts) + 1 for result, _ in trials for scale in result.scales.values()])
            cells += f"{exact} of {len(seeds)}", f"{bins:.1f}"
        row(rule, *cells)


def random_targets(seeds: range) -> None:
    header("rows × columns", "coin flips: no column", "a skewed measurement: no column")
    for shape in RANDOM_SHAPES:
        empty = [
            sum(not select(*random_labels(*shape, seed, measured)).columns for seed in seeds)
            for measured in (False, True)
        ]
        row("{:,} × {:,}".format(*shape), *(f"{count} of {len(seeds)}" for count in empty))


def faint_signals(seeds: range) -> None:
    header("table", "found: mean", "least", "idle columns kept: mean")
    trials = {
        f"six weak effects, event rate {rate:.0%}": (partial(weak_effects, rate), 1, 6)
        for rate in (0.5, 0.05, 0.01)
    }
    for name, (table, columns_each, count) in (
        trials | {"markers of eight classes": (markers, 10, 8)}
    ).items():
        kept = [
            [int(column[1:]) // columns_each for column in select(*table(seed)).columns] for seed in seeds
        ]
        found = [len(set(effects) & set(range(count))) for effects in kept]
        idle = np.mean([sum(effect >= count for effect in effects) for effects in kept])
        row(name, f"{np.mean(found):.1f}", min(found), f"{idle:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    for part in (planted_rules, faint_signals, random_targets):
        part(range(given.first_seed, given.first_seed + given.trials))


if __name__ == "__main__":
    main()
