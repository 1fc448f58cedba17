"""How far two arrays are apart, and whether rounding explains it."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite, sqrt
from typing import NamedTuple

import ml_dtypes
import numpy as np

from passes._support.cancelling import checkpoint
from passes._support.errors import Error
from passes._support.wording import shape_text
from passes.evaluation.precision import epsilon
from passes.evaluation.values import is_float
from passes.ir import Array

_MARGIN = 4
"""Both sides round, and another order of the same arithmetic may round a few times worse."""
_MARGIN_FOR_ONE_ELEMENT = 60
"""A few elements are a poor sample of the rounding errors, so they get this much more, shared among them."""
_CHUNK = 2**18
"""Elements are compared in float64, so many at a time."""
_SAMPLE = 2**18


class Mismatch(NamedTuple):
    element: tuple[int, ...] | None
    """None if the two differ in more than elements."""
    before: float | str
    after: float | str


class Deviation(NamedTuple):
    """How far the elements of one tensor are from those of another."""

    worst: Mismatch
    """The element that is furthest off, and among those that are too far if any is."""
    is_too_far: bool
    largest_error: float = np.inf
    magnitude: float = 0.0
    """The largest finite element that moved, as it was before. A mask of -1e9 thus hides no error."""
    allowed: float = 0.0
    """How far the worst element may move."""
    cosine: float | None = None
    """Of the elements that are finite on both sides. None if one side is all zero."""

    @property
    def mismatch(self) -> Mismatch | None:
        return self.worst if self.is_too_far else None


@dataclass(frozen=True, slots=True)
class Tolerance:
    rtol: float | None = None
    atol: float | None = None
    """The caller's, as in `numpy.isclose`. If either is given, they decide whether a result is the same."""
    declared: float = 0.0
    """The relative error that the pass says it may make."""

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not (isfinite(value) and value >= 0):
                raise Error(f"{name} must be a number of at least 0, not {value}.")

    def measure(self, before: Array, after: Array, precise: Array | None, *, is_result: bool) -> Deviation:
        """Of arrays alike in shape and dtype, and not empty. `precise` is the first, computed in float64.

        The caller's tolerance loosens only results, since an error on the way may still grow.
        """
        typical = _typical(before, after)
        rounding = _Rounding(before, precise, typical)
        worst, largest, magnitude, products = (False, -1.0, 0, 0.0), 0.0, 0.0, np.zeros(3)
        for part in _parts(before):
            old, new = before.flat[part], after.flat[part]
            size, apart = _size(old), distance(old, new)
            allowed = rounding.allowed(part, size) + self.declared * is_float(old) * (size + typical)
            if self.rtol is not None or self.atol is not None:
                asked = (self.atol or 0) + (self.rtol or 0) * size
                allowed = asked if is_result else np.minimum(allowed, asked)
            too_far = apart > allowed
            at = int((np.where(too_far, apart, 0) if too_far.any() else apart).argmax())
            if (too_far[at], apart[at]) > worst[:2]:
                worst = bool(too_far[at]), float(apart[at]), part.start + at, float(allowed[at])
            largest, magnitude = (
                max(largest, float(apart.max())),
                max(magnitude, float(size[apart > 0].max(initial=0))),
            )
            products += _products(old, new)
        index = tuple(map(int, np.unravel_index(worst[2], before.shape)))
        element = Mismatch(index, plain_number(before[index]), plain_number(after[index]))
        norms = sqrt(products[1]) * sqrt(products[2])
        cosine = float(products[0] / norms) if 0 < norms < np.inf else None
        return Deviation(element, worst[0], largest, magnitude, worst[3], cosine)


class _Rounding:
    """What rounding may do to each element of an array, judged by what it did."""

    def __init__(self, array: Array, precise: Array | None, typical: float) -> None:
        self._array, self._precise = array, None
        self._margin, self._spread = 1.0, 0.0
        if precise is None or precise.shape != array.shape or not is_float(array):
            return
        for part in _parts(array):
            noise = distance(array.flat[part], precise.flat[part])
            if noise.any():
                self._precise = precise
                # A sum that cancels keeps the errors of its terms. That falls on some elements, but could
                # on any. What an element's own size explains is left out, or a mask of -1e9 would excuse all.
                unexplained = np.where(np.isinf(noise), 0, noise - self._once(_size(array.flat[part])))
                self._spread = max(self._spread, float(unexplained.max()), epsilon(array) * typical)
                self._margin = _MARGIN + (_MARGIN_FOR_ONE_ELEMENT / array.size if array.itemsize >= 4 else 0)

    def allowed(self, part: slice, size: Array) -> Array:
        allowed = self._margin * (self._once(size) + self._spread)
        if self._precise is None:
            return allowed
        overflowed = np.isinf(distance(self._array.flat[part], self._precise.flat[part]))
        return np.where(overflowed, np.inf, allowed)

    def _once(self, size: Array) -> Array:
        if not is_float(self._array):
            return np.zeros_like(size)
        tiniest = float(ml_dtypes.finfo(self._array.dtype).smallest_subnormal)  # type: ignore[no-untyped-call]
        return epsilon(self._array) * size + tiniest


def _typical(before: Array, after: Array) -> float:
    """The median size of the elements that moved. It stands for that of the terms of a sum."""
    sample = slice(None, None, before.size // _SAMPLE + 1)
    old = before.flat[sample]
    moved = _size(old)[distance(old, after.flat[sample]) > 0]
    return float(np.median(moved)) if moved.size else 0.0


def _parts(array: Array) -> Iterator[slice]:
    for start in range(0, array.size, _CHUNK):
        checkpoint()
        yield slice(start, start + _CHUNK)


def _wide(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def _size(array: Array) -> Array:
    size = np.abs(_wide(array))
    return np.where(np.isfinite(size), size, 0)


def _products(before: Array, after: Array) -> list[float]:
    before, after = _wide(before), _wide(after)
    finite = np.isfinite(before) & np.isfinite(after)
    old, new = before[finite], after[finite]
    with np.errstate(all="ignore"):
        return [float(np.vdot(left, right).real) for left, right in ((old, new), (old, old), (new, new))]


def distance(before: Array, after: Array) -> Array:
    """0 where both are NaN or the same infinity, and infinite where only one is."""
    if not is_float(before):
        return np.where(before == after, 0, np.maximum(np.abs(_wide(before) - _wide(after)), 1))
    before, after = _wide(before), _wide(after)
    with np.errstate(all="ignore"):
        apart = np.abs(before - after)
    is_equal = (before == after) | (np.isnan(before) & np.isnan(after))
    return np.where(is_equal, 0, np.where(np.isnan(apart), np.inf, apart))


def mismatch_in_kind(before: Array, after: Array) -> Mismatch | None:
    if before.dtype != after.dtype:
        return Mismatch(None, before.dtype.name, after.dtype.name)
    if before.shape != after.shape:
        return Mismatch(None, f"of shape {shape_text(before.shape)}", f"of shape {shape_text(after.shape)}")
    return None


def plain_number(element: np.generic) -> float | str:
    """A number that prints no more digits than its dtype holds. JSON has no infinity and no NaN."""
    if not is_float(np.asarray(element)):
        return element.item() if element.dtype.kind in "iub" else str(element)
    is_real_number = element.dtype.kind != "c" and np.isfinite(element)
    return float(str(element)) if is_real_number else str(element)
