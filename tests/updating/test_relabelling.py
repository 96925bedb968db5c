"""The labelled records that a system carries over to more rows are those of a fresh table."""

import numpy as np
import pytest

import roughcut as rc
from roughcut.engine import records as record
from roughcut.engine.methods import checked_method


def by_label(items):
    """For each label, its records' codes, classes and weights. What the labels are does not matter."""
    records, groups = items.records, {}
    codes = record.codes_of(records, items.layout, np.arange(4))
    rows = np.column_stack([codes, record.classes_of(records), record.weights_of(records)]).tolist()
    for label, row in zip(record.labels_of(records).tolist(), rows, strict=True):
        groups.setdefault(label, []).append(row)
    return sorted(map(sorted, groups.values()))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("method", "beta"), [("adas", None), ("vppe", 0.6), ("positive-region", 0.7)])
def test_labels_are_carried_over(seed, method, beta):
    rng, checked = np.random.default_rng(seed), checked_method(method, beta)
    X, y = rng.integers(0, 4 if seed else 2, (700, 4)), rng.integers(0, 2 + seed % 2, 700)
    system = rc.DecisionSystem(X[:400], y[:400], scales="none")
    labelling = system.table.criterion(*checked).labelling
    system.table.granules.labelled(labelling)
    for start in range(400, 700, 50):
        system = system.add_rows(X[start : start + 50], y[start : start + 50])
        fresh = rc.DecisionSystem(X[: start + 50], y[: start + 50], scales="none").table.granules
        assert by_label(system.table.granules.known_items[labelling]) == by_label(fresh.labelled(labelling))
