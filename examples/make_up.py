"""Write the two made-up tables of loans: python examples/make_up.py"""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 4_000


def applications(rng: np.random.Generator) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "score": rng.integers(450, 850, ROWS),
            "income": rng.integers(15, 120, ROWS) * 1_000,
            "debt_ratio": rng.uniform(0.05, 0.6, ROWS).round(2),
            "work": rng.choice(["salaried", "retired", "freelance", "none"], ROWS, p=[0.5, 0.2, 0.2, 0.1]),
            "age": rng.integers(21, 80, ROWS),
            "branch": rng.choice([*"NESW"], ROWS),
            "amount": rng.integers(10, 500, ROWS) * 100,
        }
    )


rng = np.random.default_rng(0)
score, income, debt, work = map(pl.col, ["score", "income", "debt_ratio", "work"])

reject = (score < 600) | (work == "none")
approve = (score >= 700) & (debt <= 0.4) & ((work != "freelance") | (income >= 50_000))
decision = pl.when(reject).then(pl.lit("reject")).when(approve).then(pl.lit("approve"))
decided = applications(rng).with_columns(decision=decision.otherwise(pl.lit("refer")))
decided.write_csv(Path(__file__).with_name("decisions.csv"))

log_odds = -3 + 1.6 * (score < 600) + 1.2 * (debt > 0.4) + 1.0 * work.is_in(["none", "freelance"])
defaulted = pl.when(log_odds > pl.Series(rng.logistic(size=ROWS))).then(pl.lit("yes")).otherwise(pl.lit("no"))
applications(rng).with_columns(defaulted=defaulted).write_csv(Path(__file__).with_name("defaults.csv"))
