import numpy as np
import pandas as pd
import pytest

import roughcut as rc
from tests.profiling.naive import Naive, random_table


@pytest.mark.slow
def test_checks_equal_their_definitions():
    for seed in range(120):
        frame, rng = random_table(seed), np.random.default_rng(seed)
        naive, of = Naive(frame, 0.2), str(rng.choice(frame.columns))
        names = [name for name in frame if rng.random() < 0.5]
        groups = naive.groups(names)

        check = rc.check_dependency(frame, names, of, tolerance=0.2)
        assert check.broken == naive.dependency_error(names, of)
        assert bool(check) == (check.broken <= naive.allowed)
        expected = []
        for group in groups:
            [(value, most), *others] = naive.values(group, of).most_common()
            tied = others and others[0][1] == most
            expected += [row for row in group if tied or naive.rows[row][of] != value]
        assert check.offending.tolist() == sorted(expected)
        if not names:
            continue

        check = rc.check_key(frame, names)
        assert (check.broken, check.holds) == (naive.key_error(names), len(groups) == len(frame))
        assert check.offending.tolist() == sorted(row for group in groups if group[1:] for row in group)
        assert check.smallest_group == min(map(len, groups))
        assert check.below_k == sum(len(group) for group in groups if len(group) < 5)

        check = rc.check_key(frame, names, k=3)
        rare = sorted(row for group in groups if len(group) < 3 for row in group)
        assert (check.offending.tolist(), check.below_k, check.holds) == (rare, len(rare), not rare)


def test_a_repeated_row_is_folded_in_the_list_and_fails_the_check():
    frame = pd.DataFrame({"id": [1, 2, 2], "name": ["a", "b", "b"]})
    assert sorted(rc.keys(frame)) == [["id"], ["name"]]
    assert not rc.check_key(frame, "id")
    assert rc.check_key(frame, "id", tolerance=0.34)


def test_a_tolerance_is_counted_exactly():
    frame = pd.DataFrame({"id": [0] * 29 + list(range(71))})
    assert rc.check_key(frame, "id", tolerance=0.29) and not rc.check_key(frame, "id", tolerance=0.28)
