import numpy as np
import pytest

import roughcut as rc
from tests.cluster.test_dask import client, everything, in_parts, spread_thin  # noqa: F401
from tests.selection.planted import noise

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["fractions", "counts"])
def test_a_measurement_gives_what_it_does_in_memory(kind, client, spread_thin):  # noqa: F811
    rng, frame = noise(2_000, 1)
    frame["town"] = rng.choice([*"abcd"], len(frame))
    total = frame.n0 + (frame.town < "c") + rng.normal(0, 0.3, len(frame))
    frame["y"] = (np.exp(total) if kind == "fractions" else np.rint(10 * total)).mask(frame.index % 50 == 0)
    expected, parts = rc.select(frame), in_parts(frame, [300, 1_100])
    assert expected.target_type == "measurement" and len(expected.columns) == 2
    assert everything(rc.select(parts)) == everything(expected)
    with pytest.raises(rc.RoughcutError, match="memory"):
        rc.select(parts, groups="town")
