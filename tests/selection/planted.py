"""Tables whose right answers are known, because they were planted."""

import numpy as np
import pandas as pd

# Each rule's number of columns, and the rule on uniform numbers.
RULES = {
    "threshold": (1, lambda a: a > 0.37),
    "band": (1, lambda a: (a > 0.3) & (a < 0.62)),
    "a and b": (2, lambda a, b: (a > 0.37) & (b < 0.62)),
    "a or (b and c)": (3, lambda a, b, c: (a > 0.75) | ((b > 0.45) & (c < 0.6))),
    "exclusive-or at the medians": (2, lambda a, b: (a > 0.5) ^ (b > 0.5)),
}
WEAK_EFFECTS = np.array([0.6, 0.4, 0.3, 0.3, 0.3, 0.3])


def planted(rule, seed, rows=2_000, columns=50, measured=False):
    """A table and the rule's columns. 5% of the labels are wrong; a measurement has noise of 0.4 instead."""
    rng = np.random.default_rng(seed)
    count, decide = RULES[rule]
    X, used = rng.random((rows, columns)), rng.choice(columns, count, replace=False)
    truth = decide(*X[:, used].T)
    y = truth + rng.normal(0, 0.4, rows) if measured else flipped(rng, truth)
    return X, y, {f"x{column}" for column in used}


def random_labels(rows, columns, seed, measured=False):
    """Coin flips, or a skewed measurement."""
    rng = np.random.default_rng(seed)
    return rng.random((rows, columns)), rng.lognormal(0, 1, rows) if measured else rng.integers(0, 2, rows)


def weak_effects(rate, seed):
    """20,000 × 12 normal columns, of which the first six move the log-odds of an event at about this rate."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(20_000, 12))
    latent = X[:, :6] @ WEAK_EFFECTS + rng.logistic(size=len(X))
    return X, latent > np.quantile(latent, 1 - rate)


def markers(seed, columns=5_000):
    """8 classes of 5 rows. Columns 0 to 9 mark the first class by 4 standard deviations, and so on."""
    X, y = np.random.default_rng(seed).normal(size=(40, columns)), np.arange(40) % 8
    X[:, :80] += 4 * (y[:, np.newaxis] == np.arange(80) // 10)
    return X, y


def noise(rows, columns=6, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.random((rows, columns)), columns=[f"n{at}" for at in range(columns)])


def flipped(rng, classes):
    return np.asarray(classes) ^ (rng.random(len(classes)) < 0.05)
