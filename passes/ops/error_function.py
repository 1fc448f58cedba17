"""The error function of an array. NumPy has none, and `math.erf` on each element is several times slower."""

import math
from functools import cache

import numpy as np

from passes.ir import Array

_STEPS_PER_UNIT = 4096
_SATURATED = 6
"""From here on the result is 1 in float64."""
_CHUNK = 2**13
"""Elements at a time, so that the intermediate arrays stay in the processor's cache."""


def erf(x: Array) -> Array:
    """In float64, within a few units in the last place of `math.erf`."""
    result = x.astype(np.float64, order="C", casting="same_kind").reshape(-1)
    for start in range(0, x.size, _CHUNK):
        result[start : start + _CHUNK] = _by_series(result[start : start + _CHUNK])
    return result.reshape(x.shape)


def _by_series(x: Array) -> Array:
    """Taylor's series around the nearest point of a table."""
    values, slopes = _table()
    size = np.minimum(np.abs(x), _SATURATED)
    # A NaN gets the last index, and comes back through the offset.
    nearest = np.rint(np.fmin(size, _SATURATED) * _STEPS_PER_UNIT)
    index, at = nearest.astype(np.intp), nearest / _STEPS_PER_UNIT
    offset = size - at
    series = offset * (1 + offset * (offset * (2 * at * at - 1) / 3 - at))
    return np.asarray(np.copysign(values[index] + slopes[index] * series, x))


@cache
def _table() -> tuple[Array, Array]:
    points = np.arange(_SATURATED * _STEPS_PER_UNIT + 1) / _STEPS_PER_UNIT
    return np.array([math.erf(each) for each in points]), 2 / math.sqrt(math.pi) * np.exp(-points * points)
