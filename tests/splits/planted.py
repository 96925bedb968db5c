"""Tables of 2,000 rows with a known rule. Each gives the table, and the splits of each column of the rule."""

import runpy

import numpy as np
import pandas as pd

ROWS, LETTERS = 2_000, [*"abcdefghijkl"]


def _numbers(rule, **splits):
    def make(seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.random((ROWS, 15)), columns=rng.permutation([*"abcdefghijklmno"]))
        return frame.assign(y=rule(frame)), splits

    return make


def _with_text(rule, **splits):
    """Five of the columns hold 12 categories. The rule gets a random set of 4 to 6 of them for each."""

    def make(seed):
        frame, _ = _numbers(lambda _: 0)(seed)
        rng = np.random.default_rng([seed, 1])
        frame = frame.assign(**{name: rng.choice(LETTERS, ROWS) for name in "abklm"})
        inside = {name: frame[name].isin(rng.choice(LETTERS, rng.integers(4, 7), False)) for name in "ab"}
        return frame.assign(y=rule(frame.assign(**inside))), splits

    return make


def _beside_long_lists(seed):
    frame, splits = _numbers(lambda t: (t.a > 0.4) & (t.b > 0.5) & (t.c < 0.6), a=1, b=1, c=1)(seed)
    rng = np.random.default_rng([seed, 1])
    for name in ("shop", "street"):
        frame.insert(0, name, rng.integers(0, 400, ROWS).astype(str))
    return frame, splits


def _tree(t):
    return np.where(t.a > 0.5, np.where(t.b > 0.4, t.c > 0.6, t.d > 0.3), (t.e > 0.7) | (t.f < 0.45))


RULES = {
    "a or (b and c)": _numbers(lambda t: (t.a > 0.7) | (t.b > 0.4) & (t.c < 0.6), a=1, b=1, c=1),
    "exclusive-or on the medians": _numbers(lambda t: (t.a > 0.5) ^ (t.b > 0.5), a=1, b=1),
    "exclusive-or off the medians": _numbers(lambda t: (t.a > 0.3) ^ (t.b > 0.65), a=1, b=1),
    "3 × 3 chequerboard": _numbers(lambda t: (t.a * 3 // 1 + t.b * 3 // 1) % 2, a=2, b=2),
    "tree of 6 cuts": _numbers(_tree, **dict.fromkeys("abcdef", 1)),
    "a in A or (b in B and c)": _with_text(lambda t: t.a | t.b & (t.c < 0.6), a=1, b=1, c=1),
    "exclusive-or of a in A and b in B": _with_text(lambda t: t.a ^ t.b, a=1, b=1),
    "tree with two sets and 4 cuts": _with_text(
        lambda t: _tree(t.astype({"a": int, "b": int})), **dict.fromkeys("abcdef", 1)
    ),
    "a and b and c, beside two idle columns of 400 values": _beside_long_lists,
}

# The policies of the two made-up logs that come with the public tables.
POLICIES = {
    "shipping": {"weight": 3, "order_value": 2, "zone": 2, "express": 1, "member": 1, "length": 1},
    "loans": {"score": 3, "income": 1, "dti": 3, "age": 1, "employment": 2, "defaults": 1, "amount": 2},
}


def log(shared, name, seed, rows=20_000):
    return runpy.run_path(str(shared / "rulebooks.py"))[name](seed, rows)


def splits_by_column(result):
    return {name: len(scale.cuts or list(scale.groups)[1:]) for name, scale in result.scales.items()}
