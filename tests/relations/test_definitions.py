"""Each relation against its naive twin, on small tables with ties, text and missing values."""

from fractions import Fraction

import numpy as np
import pytest

import roughcut as rc
from roughcut.relations import nearest, pairs
from tests.relations.naive_relations import METHODS, Twin, random_case


@pytest.fixture
def small_tiles(monkeypatch, tiny_tasks):
    """Small tables take the paths of large ones: many tiles, several tasks, and rows seen in batches."""
    monkeypatch.setattr(nearest, "_ROWS_A_TILE", 3)
    monkeypatch.setattr(pairs, "_FIRST_ROWS", 2)
    monkeypatch.setattr(pairs, "_FEW_ROWS", 15)


def positions(names):
    return [int(name) for name in names]


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_reduce_equals_the_definition(method, small_tiles):
    answered = 0
    for seed in range(30):
        frame, keywords, options, twin = random_case(method, seed)
        keep, tolerance = [1] * (seed % 5 == 0), Fraction(seed % 4 == 1, 4)
        asked = keywords | options | {"keep": keep, "tolerance": float(tolerance), "threads": 1 + seed % 2}
        if twin.suffices([]):
            with pytest.raises(rc.RoughcutError, match="no better than none"):
                rc.reduce(frame, **asked)
            continue
        result, (order, kept) = rc.reduce(frame, **asked), twin.reduce(keep, tolerance)
        assert (positions(result.order), positions(result.columns)) == (order, kept), seed
        assert positions(result.core) == twin.core()
        assert result.steps == pytest.approx([twin.score(kept[: at + 1]) for at in range(len(kept))])
        assert (result.score, result.full_score) == pytest.approx(
            (twin.score(kept), twin.score(twin.columns))
        )
        assert result.exact == twin.suffices(kept)
        needed = [column for column in kept if not twin.suffices(set(kept) - {column}, tolerance)]
        assert result.minimal == (needed == kept)
        assert positions(result.witnesses) == (needed if result.exact else [])
        for name, (x, y) in result.witnesses.items():
            rest = set(kept) - {int(name)}
            assert twin.classes[x] != twin.classes[y]
            assert twin.likeness(x, y, rest) > twin.likeness(x, y, kept)
            assert any(twin.values(rest)[row] < twin.values(kept)[row] for row in (x, y))
        answered += 1
    assert answered >= 20


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_the_rows_leaves_no_trace(method):
    rng = np.random.default_rng(0)
    X = rng.random((300, 8)).round(2)
    y = (X[:, 0] + X[:, 1] + X[:, 2] * rng.random(300) > 1.2).astype(int)
    shuffle = rng.permutation(300)
    one, other = rc.reduce(X, y, method=method), rc.reduce(X[shuffle], y[shuffle], method=method)
    assert (one.order, one.scales, one.steps) == (other.order, other.scales, other.steps)
    assert one.witnesses == {name: sorted(shuffle[rows].tolist()) for name, rows in other.witnesses.items()}


def test_incomplete_coarsens_until_no_scale_can_go_down():
    rng = np.random.default_rng(1)
    X = rng.random((40, 4))
    y = (X[:, 0] > np.median(X[:, 0])) + 2 * (X[:, 1] > 0.3)
    X[:3, 1] = X[3:6, 2] = np.nan
    system = rc.DecisionSystem(X, y, scales="quantile")
    result = rc.reduce(system, method="incomplete")

    def twin(scales):
        cuts = {int(name[1:]): system.ladder(name)[scale - 1].cuts for name, scale in scales.items()}
        rows = [
            [None if np.isnan(row[at]) else np.searchsorted(cuts[at], row[at], "right") for at in cuts]
            for row in X
        ]
        return Twin(rows, y.tolist(), "incomplete").values(range(len(cuts)))

    scales = {name: scale.scale for name, scale in result.scales.items()}
    full = twin({name: len(system.ladder(name)) for name in system.columns})
    assert twin(scales) == full
    assert any(scale.scale < scale.of for scale in result.scales.values())
    assert all(twin(scales | {name: scale - 1}) != full for name, scale in scales.items() if scale > 1)
