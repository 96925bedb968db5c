"""The public tables on which quality is measured, in two halves that were fixed before any run."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "tables"
MOST_ROWS = 5_000

# Tables of a kind (wide, tall, text, many classes) are dealt to both halves. Left out: those with under 9
# columns or 60 rows, the smaller copies of soybean, and kddcup99, whose sample is nearly all duplicates.
DEVELOPMENT = (
    *("adult", "audiology", "breast-cancer", "colon", "glass", "ionosphere", "kr-vs-kp", "letter"),
    *("lymphography", "mushroom", "promoters", "satimage", "spambase", "vehicle", "wine"),
)
HELD_OUT = (
    *("connect-4", "credit-g", "dermatology", "leukemia", "madelon", "magic", "pendigits", "segment"),
    *("sonar", "soybean-683", "splice", "tic-tac-toe", "vote", "wdbc", "zoo"),
)
HALVES = {"development": DEVELOPMENT, "held-out": HELD_OUT}


def load(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A table's columns and its classes, cut down to a seeded sample of MOST_ROWS."""
    [path] = FOLDER.glob(f"{name}.csv*")
    frame = pd.read_csv(path, na_values="?", keep_default_na=False)
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=0).reset_index(drop=True)
    return frame.iloc[:, :-1], frame.iloc[:, -1].astype(str).to_numpy(str)


def folds(classes: np.ndarray, count: int = 3, seed: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Stratified (train, test) rows. A class may have fewer rows than there are folds."""
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    dealt = shuffled[classes[shuffled].argsort(kind="stable")]
    for fold in range(count):
        yield np.sort(np.delete(dealt, slice(fold, None, count))), np.sort(dealt[fold::count])
