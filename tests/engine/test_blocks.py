"""The kernels' paths for large blocks, which small tables never reach."""

import numpy as np
import pytest

import roughcut as rc
from roughcut.engine.protocol import KEEP_ALL
from roughcut.engine.scoring import ENTROPY, GINI, PAIRS
from tests import naive


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [[2, 3, 4] * 15, [2, 300, 5, 17, 2000, 2]])
@pytest.mark.parametrize("class_count", [2, 40])
def test_candidate_losses_equal_the_definitions(sizes, class_count):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, sizes, (4000, len(sizes))), rng.integers(0, class_count, 4000).tolist()
    table = rc.DecisionSystem(X, y, scales="none").table.whole
    rows = [[(value,) for value in row] for row in X.tolist()]
    candidates = [0, 1, 2, 3, 4, 5, len(sizes) - 1]
    for given in ([], [0], [0, 2, 3], [1, 2, 3, 4, 5], list(range(len(sizes)))[:8]):
        blocks = table.refine(given)
        if blocks.decided:
            continue
        parts = [naive.blocks(rows, dict.fromkeys([*given, column], 1)) for column in candidates]
        expected = {
            GINI: [4000 * (1 - naive.similarity(own, y)) for own in parts],
            ENTROPY: [4000 * naive.entropy(own, y) for own in parts],
            PAIRS: [4000**2 * naive.complementary_entropy(own, y) for own in parts],
        }
        for measure, losses in expected.items():
            everything = blocks.losses(range(len(sizes)), measure)
            assert everything[candidates] == pytest.approx(list(map(float, losses)), rel=1e-13)


def test_blocks_over_several_words_equal_the_definition(tiny_tasks):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (200, 150))[rng.integers(0, 200, 3000)]
    X[rng.integers(0, 3000, 500), rng.integers(0, 150, 500)] = 0
    table = rc.DecisionSystem(X, rng.integers(0, 2, 3000)).table.whole
    rows = [[(value,) for value in row] for row in X.tolist()]
    for columns in ([31], [31, 32], [0, 149], range(150)):
        blocks = table.refine(columns, KEEP_ALL)
        found = np.split(blocks.rows(), blocks.sizes().cumsum()[:-1])
        assert sorted(part.tolist() for part in found) == sorted(
            naive.blocks(rows, dict.fromkeys(columns, 1))
        )
