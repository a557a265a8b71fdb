import numpy as np
import pytest

from nbx_widgets.data.arrays import largest


@pytest.mark.parametrize("size", [0, 50, 5_000])
@pytest.mark.parametrize("count", [None, 7])
def test_the_largest_come_first_and_ties_keep_their_order(size, count):
    values = np.random.default_rng(0).integers(-20, 20, size) / 4
    expected = sorted(range(size), key=lambda at: -values[at])[:count]
    assert largest(values, count).tolist() == expected
