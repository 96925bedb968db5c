"""Loans whose risk is planted, with a target of each kind."""

from functools import cache

import numpy as np
import polars as pl

import roughcut as rc

KINDS = ("two classes", "three classes", "measurement")


def loans(kind, seed=0, rows=3_000):
    """The table, and each row's true log-odds of going bad."""
    rng = np.random.default_rng(seed)
    debt, income, idle = rng.normal(size=(3, rows))
    home, unknown = rng.choice(["own", "rent", 'it\'s "other"'], rows), rng.random(rows) < 0.1
    risk = debt - np.where(unknown, -1, income) / 2 + 2 * (home == "rent") * (debt > 0) - 2
    latent = risk + rng.logistic(size=rows)
    y = {
        "two classes": np.where(latent > 0, "bad", "good"),
        "three classes": np.array(["good", "late", "bad"])[np.digitize(latent, [-2, 0])],
        "measurement": 1_000 * (risk + rng.normal(size=rows)),
    }[kind]
    columns = {"debt": debt, "income": np.where(unknown, np.nan, income), "home": home, "idle": idle, "y": y}
    return pl.DataFrame(columns).fill_nan(None), risk


@cache
def fitted(kind, model="auto"):
    return rc.select(loans(kind)[0], model=model, threads=1)
