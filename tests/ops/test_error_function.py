import math

import numpy as np
import pytest

from passes.ops.error_function import erf


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_agrees_with_the_standard_library(dtype):
    random = np.random.default_rng(0)
    parts = random.normal(0, 3, 30_000), random.uniform(0, 0.002, 30_000), np.logspace(-30, 30, 30_000)
    x = np.stack(parts).astype(dtype).T
    np.testing.assert_array_max_ulp(erf(x), np.vectorize(math.erf, otypes=[np.float64])(x), maxulp=4)


def test_special_values_and_shapes():
    np.testing.assert_array_equal(erf(np.array([np.nan, np.inf, -np.inf, 0])), [np.nan, 1, -1, 0])
    assert np.signbit(erf(np.array(-0.0)))
    assert erf(np.array(1)) == math.erf(1)
    assert erf(np.zeros((0, 2))).shape == (0, 2)
