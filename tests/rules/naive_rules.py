"""Rules applied one row and one condition at a time, from the definitions."""

import warnings

import numpy as np

import roughcut as rc


def coded_rows(result, frame):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rc.RoughcutWarning)
        codes = result.transform(frame, "codes")
    return [dict(zip(result.columns, row, strict=True)) for row in np.asarray(codes).tolist()]


def meets(row, when):
    return all(row[name] in codes for name, codes in when.items())


def first_rules(result, frame, every_rule=False):
    rules = list(enumerate(result.parts.rules.rule_set.rules))
    left = [("certain", rule.then) for _, rule in rules if rule.kind == "otherwise" and not every_rule]
    tried = [(place, rule) for place, rule in rules if (rule.kind, rule.then) not in left]
    return [
        next(place for place, rule in tried if meets(row, rule.when)) for row in coded_rows(result, frame)
    ]


def shuffled_cells(frame, seed, rows=80):
    """New rows, each cell from a row of its own, with some gaps."""
    rng = np.random.default_rng(seed)
    cells = {name: own.iloc[rng.integers(0, len(own), rows)].to_numpy() for name, own in frame.items()}
    return type(frame)(cells).mask(rng.random((rows, frame.shape[1])) < 0.05)
