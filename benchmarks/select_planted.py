"""Does `select` find a planted rule, and nothing in random labels?

python -m benchmarks.select_planted [--trials 20] [--first-seed 0] [--evaluations 3]
"""

import argparse

import numpy as np

import roughcut as rc

# Each rule's number of columns, and the rule on uniform numbers.
RULES = {
    "threshold": (1, lambda a: a > 0.37),
    "band": (1, lambda a: (a > 0.3) & (a < 0.62)),
    "a and b": (2, lambda a, b: (a > 0.37) & (b < 0.62)),
    "a or (b and c)": (3, lambda a, b, c: (a > 0.75) | ((b > 0.45) & (c < 0.6))),
    "exclusive-or at the medians": (2, lambda a, b: (a > 0.5) ^ (b > 0.5)),
}
RANDOM_SHAPES = ((2_000, 50), (300, 60), (100, 20_000))


def planted(
    rule: str, seed: int, rows: int = 2_000, columns: int = 50
) -> tuple[np.ndarray, np.ndarray, set[str]]:
    """A table in which 5% of the labels are wrong, and the names of the rule's columns."""
    rng = np.random.default_rng(seed)
    count, decide = RULES[rule]
    X, used = rng.random((rows, columns)), rng.choice(columns, count, replace=False)
    return X, decide(*X[:, used].T) ^ (rng.random(rows) < 0.05), {f"x{column}" for column in used}


def random_labels(rows: int, columns: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    return rng.random((rows, columns)), rng.integers(0, 2, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--evaluations", type=int, default=3, help="how many trials are also evaluated")
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.trials)

    print("| rule | trials with exactly its columns | mean bins a column |\n| --- | --- | --- |")
    for rule in RULES:
        trials = [(rc.select(X, y), used) for X, y, used in (planted(rule, seed) for seed in seeds)]
        exact = sum(set(result.columns) == used for result, used in trials)
        bins = np.mean([len(scale.cuts) + 1 for result, _ in trials for scale in result.scales.values()])
        print(f"| {rule} | {exact} of {len(seeds)} | {bins:.1f} |", flush=True)

    print(
        "\n| random labels | trials with no column | `evaluate`: kept | guessing |\n| --- | --- | --- | --- |"
    )
    for rows, columns in RANDOM_SHAPES:
        empty = sum(not rc.select(*random_labels(rows, columns, seed)).columns for seed in seeds)
        judged = [rc.evaluate(*random_labels(rows, columns, seed)) for seed in seeds[: given.evaluations]]
        figures = [
            f"{np.mean([getattr(own, name).accuracy.mean for own in judged]):.1%}" if judged else ""
            for name in ("kept", "guessing")
        ]
        print(f"| {rows:,} × {columns:,} | {empty} of {len(seeds)} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
