"""Whether two arrays are the same, given what rounding does to the first."""

from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple

import ml_dtypes
import numpy as np

from passes._support.errors import Error
from passes._support.wording import shape_text
from passes.evaluation.precision import epsilon
from passes.evaluation.values import is_float
from passes.ir import Array

_MARGIN = 4
"""Both sides round, and another order of the same arithmetic may round a few times worse."""
_MARGIN_FOR_ONE_ELEMENT = 60
"""A few elements are a poor sample of the rounding errors, so they get this much more, shared among them."""


class Mismatch(NamedTuple):
    element: tuple[int, ...] | None
    before: float | str
    after: float | str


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

    def allowed(self, before: Array, precise: Array | None, *, is_result: bool) -> Array:
        """How far each element may move. `precise` is the same in float64, or None if nothing was computed.

        The caller's tolerance loosens only results, since an error on the way may still grow.
        """
        size = np.nan_to_num(np.abs(wide(before)), nan=0, posinf=0)
        own = _rounding(before, size, precise) if is_float(before) else np.zeros(before.shape)
        if self.declared and is_float(before) and size.size:
            own = own + self.declared * (size + np.median(size))
        if self.rtol is None and self.atol is None:
            return own
        asked = (self.atol or 0) + (self.rtol or 0) * size
        return np.asarray(asked if is_result else np.minimum(own, asked))


def _rounding(before: Array, size: Array, precise: Array | None) -> Array:
    tiniest = float(ml_dtypes.finfo(before.dtype).smallest_subnormal)  # type: ignore[no-untyped-call]
    one_rounding: Array = epsilon(before) * size + tiniest
    if precise is None or precise.shape != before.shape:
        return one_rounding
    noise = distance(before, precise)
    overflowed = np.isinf(noise)
    if not noise.any():
        return one_rounding
    # A sum that cancels keeps the errors of its terms. That falls on some elements, but could on any.
    # What an element's own size explains is left out, or a mask of -1e9 would excuse everything beside it.
    spread = np.where(overflowed, 0, noise - one_rounding).max(initial=0)
    more = _MARGIN_FOR_ONE_ELEMENT / before.size if before.dtype.itemsize >= 4 else 0
    return np.where(overflowed, np.inf, (_MARGIN + more) * (one_rounding + spread))


def wide(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def distance(before: Array, after: Array) -> Array:
    """0 where both are NaN or the same infinity, and infinite where only one is."""
    if not is_float(before):
        return np.where(before == after, 0, np.maximum(np.abs(wide(before) - wide(after)), 1))
    before, after = wide(before), wide(after)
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


def mismatch_in_elements(before: Array, after: Array, allowed: Array) -> Mismatch | None:
    """The element that is furthest off, among those that are too far."""
    apart = distance(before, after)
    if not (too_far := apart > allowed).any():
        return None
    index = tuple(map(int, np.unravel_index(np.where(too_far, apart, 0).argmax(), apart.shape)))
    return Mismatch(index, plain_number(before[index]), plain_number(after[index]))


def plain_number(element: np.generic) -> float | str:
    """A number that prints no more digits than its dtype holds. JSON has no infinity and no NaN."""
    if not is_float(np.asarray(element)):
        return element.item() if element.dtype.kind in "iub" else str(element)
    is_real_number = element.dtype.kind != "c" and np.isfinite(element)
    return float(str(element)) if is_real_number else str(element)
