"""Dependency, significance and the discernibility matrix, under every method."""

from itertools import combinations

import numpy as np
import pytest

import roughcut as rc
from roughcut import measures
from tests.relations.naive_relations import METHODS, random_case

PARTITIONS = [
    {"method": "adas"},
    {"method": "entropy"},
    {"method": "vppe"},
    {"method": "vppe", "beta": 0.6},
    {"method": "positive-region"},
    {"method": "positive-region", "beta": 0.6},
]


def noisy_system(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (40, 5))
    y = np.where(rng.random(40) < 0.2, rng.integers(0, 3, 40), X[:, 0] + X[:, 1] * X[:, 2])
    return rc.DecisionSystem(X, np.where(np.arange(40) == 3, np.nan, y), sample_weight=rng.integers(1, 3, 40))


def subsets(items):
    return [list(some) for size in range(len(items) + 1) for some in combinations(items, size)]


def meets(matrix, names):
    return all(set(entry) & set(names) for entry in matrix.values())


@pytest.mark.parametrize("method", METHODS)
def test_dependency_and_significance_equal_the_definitions(method):
    for seed in range(4):
        frame, keywords, options, twin = random_case(method, seed)
        system = rc.DecisionSystem(frame, **keywords)
        for columns in ([], [0], [0, 2], twin.columns):
            assert measures.dependency(system, columns, **options) == pytest.approx(twin.score(columns))
            gain = twin.score({*columns, 2}) - twin.score(set(columns) - {2})
            assert measures.significance(system, columns, "2", **options) == pytest.approx(gain)


@pytest.mark.parametrize("options", PARTITIONS)
def test_dependency_is_the_score_that_reduce_reports(options):
    for seed in range(3):
        system = noisy_system(seed)
        result = rc.reduce(system, prune=False, **options)
        scores = [measures.dependency(system, result.columns[:size], **options) for size in (1, 2)]
        assert scores == pytest.approx(result.steps[:2])
        gain = measures.significance(system, result.columns[:1], result.columns[1], **options)
        assert gain == pytest.approx(abs(result.steps[1] - result.steps[0]))


@pytest.mark.parametrize("options", PARTITIONS)
def test_columns_meet_the_matrix_exactly_if_they_keep_the_score(options):
    for seed, offered in enumerate([None, ["x0", "x1", "x3"]]):
        system = noisy_system(seed)
        matrix = measures.discernibility_matrix(system, offered, **options)
        best = measures.dependency(system, offered, **options)
        assert all(one < other and 3 not in (one, other) for one, other in matrix)
        for names in subsets(offered or system.columns):
            assert meets(matrix, names) == (abs(measures.dependency(system, names, **options) - best) < 1e-12)


@pytest.mark.parametrize("method", ["incomplete", "dominance"])
def test_columns_meet_a_relations_matrix_exactly_if_they_suffice(method):
    for seed in range(4):
        frame, keywords, options, twin = random_case(method, seed)
        matrix = measures.discernibility_matrix(rc.DecisionSystem(frame, **keywords), **options)
        for (one, other), names in matrix.items():
            assert names == [str(at) for at in twin.columns if not twin.likeness(one, other, [at])]
        for columns in subsets(twin.columns):
            assert meets(matrix, [*map(str, columns)]) == twin.suffices(columns)


def test_the_matrix_states_its_limits():
    with pytest.raises(rc.RoughcutError, match="at most 1,000 rows"):
        measures.discernibility_matrix(rc.DecisionSystem(np.arange(2002).reshape(-1, 2) % 5))
    with pytest.raises(rc.RoughcutError, match="has no discernibility matrix"):
        measures.discernibility_matrix(noisy_system(0), method="fuzzy")
