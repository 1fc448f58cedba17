"""What the elements of a tensor come to, in a few numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BINS = 32
_FEW = 6
_MOST_IN_A_HISTOGRAM = 2**20


@dataclass(frozen=True)
class Statistics:
    dtype: str
    shape: tuple[int, ...]
    range: tuple[float, float] | None
    """Of the finite elements, and for complex ones of their magnitudes. None if there are none."""
    elements: Sequence[float] | None
    """All of them, if they are few."""
    nans: int
    infinities: int
    edges: Sequence[float]
    counts: Sequence[int]
    """Between each two edges. Those of a large tensor are estimated from an even sample."""

    @classmethod
    def of(cls, arrays: Sequence[NDArray[Any]]) -> list["Statistics"]:
        """Their histograms share their bins."""
        finites = [_real(each[np.isfinite(each)]) for each in arrays]
        ranges = [(float(each.min()), float(each.max())) if each.size else None for each in finites]
        ends = [end for each in ranges if each for end in each] or [0.0]
        edges = _edges(min(ends), max(ends))
        statistics = []
        for array, finite, extent in zip(arrays, finites, ranges, strict=True):
            stride, nans = finite.size // _MOST_IN_A_HISTOGRAM + 1, int(np.isnan(array).sum())
            counts = np.histogram(finite[::stride].astype(np.float64), edges)[0] * stride
            infinities = array.size - finite.size - nans
            few = _real(array).astype(float).ravel().tolist() if array.size <= _FEW else None
            statistics.append(
                cls(array.dtype.name, array.shape, extent, few, nans, infinities, edges, counts.tolist())
            )
        return statistics


def _real(array: NDArray[Any]) -> NDArray[Any]:
    return np.abs(array) if array.dtype.kind == "c" else array


def _edges(low: float, high: float) -> list[float]:
    """As a weighted mean of the ends, since their distance can overflow."""
    if low == high:
        margin = max(abs(low) / 2, 1)
        low, high = low - margin, high + margin
    return sorted(low * (1 - at / _BINS) + high * (at / _BINS) for at in range(_BINS + 1))
