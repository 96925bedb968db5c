from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from roughcut import measures
from roughcut.engine import partition
from tests import naive
from tests.tables import METHODS, random_frame, twin_of


@pytest.fixture(params=["counted", "sorted"], autouse=True)
def both_partitions(request, monkeypatch):
    if request.param == "sorted":
        monkeypatch.setattr(partition, "_CACHED_COUNTS", 0)


def cases(seeds):
    for seed in seeds:
        frame, rng = random_frame(seed), np.random.default_rng(seed)
        system = rc.DecisionSystem(frame, "y", keep_identifiers=True)
        heights = [len(system.ladder(name)) for name in system.columns]
        scales = {
            c: int(rng.integers(1, height + 1)) for c, height in enumerate(heights) if rng.random() < 0.5
        }
        yield frame, system, scales, named(system, scales), rng


def named(system, scales):
    return {system.columns[column]: scale for column, scale in scales.items()}


def members(mask):
    return set(np.flatnonzero(mask).tolist())


def test_scalar_measures_equal_the_naive_twin():
    for frame, system, scales, columns, rng in cases(range(80)):
        twin = twin_of(system, frame)
        parts, y = twin.blocks(scales), twin.classes
        assert measures.similarity(system, columns) == pytest.approx(float(naive.similarity(parts, y)))
        assert measures.entropy(system, columns) == pytest.approx(naive.entropy(parts, y))
        assert measures.complementary_entropy(system, columns) == pytest.approx(
            float(naive.complementary_entropy(parts, y))
        )
        pure = sum(len(block) for block in parts if len(naive.class_counts(block, y)) == 1)
        assert measures.dependency(system, columns) == pure / len(y)

        column = int(rng.integers(len(system.columns)))
        gain = twin.score(twin.finest([column]) | scales) - twin.score(naive.without(scales, column))
        assert measures.significance(system, columns, system.columns[column]) == pytest.approx(float(gain))

        twin = twin_of(system, frame, "vppe", 0.6)
        if twin.labels:
            assert measures.vppe(system, columns, beta=0.6) == pytest.approx(float(twin.score(scales)))
        else:
            with pytest.raises(rc.RoughcutError, match="undefined"):
                measures.vppe(system, columns, beta=0.6)


@pytest.mark.slow
def test_measures_by_row_equal_the_naive_twin():
    for frame, system, scales, columns, rng in cases(range(100, 160)):
        twin = twin_of(system, frame)
        parts, granules, y = twin.blocks(scales), twin.blocks(twin.finest()), twin.classes
        numbers, shares = measures.blocks(system, columns), measures.row_similarity(system, columns)
        assert [sorted(members(numbers == number)) for number in range(len(parts))] == parts
        for block in parts:
            counts = naive.class_counts(block, y)
            assert shares[block].tolist() == [counts[y[row]] / len(block) for row in block]

        mask = rng.random(len(y)) < 0.6
        for beta in (Fraction(1), Fraction(3, 4), Fraction(3, 5)):
            options = {"beta": float(beta)}
            for of, rows in ((mask, members(mask)), (y[0], members(frame.y == y[0]))):
                for measure, plain in ((measures.lower, naive.lower), (measures.upper, naive.upper)):
                    assert members(measure(system, columns, of, **options)) == plain(parts, rows, beta)
                    monotone = plain(parts, plain(granules, rows, beta))
                    assert members(measure(system, columns, of, monotone=True, **options)) == monotone
            classes = [members(frame.y == own) for own in set(y)]
            region = set().union(*(naive.lower(parts, own, beta) for own in classes))
            assert members(measures.positive_region(system, columns, **options)) == region
            region = set().union(*(naive.lower(parts, naive.lower(granules, own, beta)) for own in classes))
            assert members(measures.positive_region(system, columns, monotone=True, **options)) == region


@pytest.mark.parametrize(("method", "beta"), METHODS)
def test_core_equals_the_naive_twin(method, beta):
    for frame, system, scales, columns, _ in cases(range(200, 230)):
        twin = twin_of(system, frame, "adas" if method == "entropy" else method, beta)
        if not twin.degenerate:
            assert measures.core(system, method=method, beta=beta) == [system.columns[c] for c in twin.core()]
            needed = [c for c in sorted(scales) if twin.score(naive.without(scales, c)) != twin.score(scales)]
            assert measures.core(system, columns, method=method, beta=beta) == [
                system.columns[c] for c in needed
            ]


def test_measures_are_monotone_as_columns_are_added_and_scales_refined():
    for frame, system, _, _, rng in cases(range(300, 330)):
        steps = rng.permutation([name for name in system.columns for _ in system.ladder(name)])
        chain = [{}]
        for name in steps:
            chain.append(chain[-1] | {name: chain[-1].get(name, 0) + 1})
        similarity = [measures.similarity(system, columns) for columns in chain]
        assert (np.diff(similarity) >= -1e-15).all()
        if twin_of(system, frame, "vppe", 0.6).labels:
            vppe = [measures.vppe(system, columns, beta=0.6) for columns in chain]
            assert vppe == sorted(vppe, reverse=True) and vppe[-1] == 0
        for measure, sign in ((measures.lower, 1), (measures.upper, -1)):
            masks = [measure(system, columns, frame.y[0], beta=0.6, monotone=True) for columns in chain]
            assert (sign * np.diff(np.array(masks, int), axis=0) >= 0).all()


def test_plain_beta_approximations_are_not_monotone():
    system = rc.DecisionSystem(pd.DataFrame({"a": [0, 0, 0, 1, 1], "y": [1, 1, 1, 1, 0]}))
    assert measures.lower(system, [], 1, beta=0.8).sum() == 5
    assert measures.lower(system, ["a"], 1, beta=0.8).sum() == 3
    assert measures.upper(system, [], 0, beta=0.8).sum() == 0
    assert measures.upper(system, ["a"], 0, beta=0.8).sum() == 2


def test_rows_with_no_target_keep_their_place():
    system = rc.DecisionSystem(pd.DataFrame({"a": [5, 5, 6, 5], "y": ["p", None, "q", "p"]}))
    assert measures.blocks(system, ["a"]).tolist() == [0, -1, 1, 0]
    assert measures.upper(system, ["a"], "p").tolist() == [True, False, False, True]
    with pytest.raises(rc.RoughcutError, match="scale of 'a' must be a whole number from 1 to 1"):
        measures.similarity(system, {"a": 2})
