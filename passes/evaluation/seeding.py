"""Made-up elements. The same key always gives the same ones."""

import zlib
from collections.abc import Mapping
from math import prod, sqrt
from typing import Any, Literal

import numpy as np

from passes.evaluation.values import NoValue
from passes.formats.names import LETTERED
from passes.ir import Array, Shape, dtypes

Spread = Literal["signed", "positive", "binary", "wide"]
MAX_ELEMENTS = 2**27
"""Of one tensor that is seeded or computed."""
_SPREAD_WORDS = {"signed": "", "positive": "positive", "binary": "whole numbers 0 and 1", "wide": "large"}


def trial_text(sizes: Mapping[str, int], spread: Spread) -> str:
    """As in "seeded, positive, batch=2"."""
    words = ["seeded", _SPREAD_WORDS[spread], *(f"{name}={size}" for name, size in sizes.items())]
    return ", ".join(filter(None, words))


def generator(key: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def seedable(name: str, dtype: str, shape: Shape) -> np.dtype[Any]:
    """The NumPy type for such a tensor. Raises `NoValue` if none can be made."""
    if (found := dtypes.describe(dtype).numpy) is None:
        raise NoValue(f"{name} has the dtype {dtype}, for which there are no values")
    if prod(shape) > MAX_ELEMENTS:
        raise NoValue(f"{name} has more than {MAX_ELEMENTS:,} elements; set-input-shape can make it smaller")
    return found


def elements(key: object, shape: Shape, dtype: np.dtype[Any], spread: Spread) -> Array:
    """Floats use every bit of their mantissa, so that any rounding shows."""
    random = generator((key, spread))
    if dtype.kind == "b":
        # The first element is fixed, so that both branches of an If are taken in turn.
        flags = np.asarray(random.random(shape) < 0.5)
        flags.flat[:1] = spread != "positive"
        return flags
    if "int" in dtype.name:
        return np.asarray(_integers(random, shape, dtype, spread)).astype(dtype)
    unit: Array = np.asarray(random.random(shape, np.float64 if dtype.itemsize > 4 else np.float32))
    if spread == "wide":
        reach = 4 if dtype == np.float16 else 7
        return np.asarray((unit * 2 - 1) * 10.0 ** random.integers(0, reach, shape)).astype(dtype)
    # In place, since a weight can be large.
    unit *= 1.5 if spread == "positive" else 6
    unit += 0.5 if spread == "positive" else -3
    return unit.astype(dtype, copy=False)


def _integers(random: np.random.Generator, shape: Shape, dtype: np.dtype[Any], spread: Spread) -> Array:
    is_signed, high = not dtype.name.startswith("u"), 2 ** (8 * dtype.itemsize - 1) - 1
    if spread == "wide":
        whole = random.integers(-high if is_signed else 0, high, shape)
        return np.asarray(whole >> random.integers(0, 6, shape))
    if spread != "signed":
        return random.integers(1, 4, shape) if spread == "positive" else random.integers(0, 2, shape)
    if dtype.itemsize == 1:  # Pixels and quantized numbers fill their range.
        return random.integers(0, 256, shape)
    return random.integers(-9 if is_signed else 0, 10, shape)


def weights(key: object, shape: Shape, dtype: np.dtype[Any], origin_format: str) -> Array:
    """Scaled like trained ones, so that many layers in a row neither overflow nor fade."""
    if "float" not in dtype.name or not prod(shape):
        return elements(key, shape, dtype, "positive")
    if sum(dim > 1 for dim in shape) < 2:
        return np.asarray(elements(key, shape, dtype, "positive") * dtype.type(0.25))  # It may be a variance.
    is_lettered = origin_format in LETTERED and len(origin_format) == len(shape)
    outputs = shape[origin_format.index("N")] if is_lettered else shape[-1 if len(shape) < 4 else 0]
    unit = elements(key, shape, np.dtype(np.float32), "signed")
    unit /= sqrt(3 * prod(shape) / outputs)
    return unit.astype(dtype, copy=False)


def indices(key: object, shape: Shape, dtype: np.dtype[Any], rows: int) -> Array:
    """Within a table of so many rows. The last is 0, which models take for padding."""
    picks = np.asarray(generator(key).integers(max(rows, 1), size=shape)).astype(dtype)
    if picks.size > 1:
        picks.flat[-1] = 0
    return picks


def mask(shape: Shape, dtype: np.dtype[Any]) -> Array:
    """1 but for a little padding. With fewer tokens left, a softmax would hide what happens before it."""
    flags = np.ones(shape, dtype)
    if flags.size and shape and shape[-1] > 2:
        rows = flags.reshape(-1, shape[-1])
        rows[-1, -max(shape[-1] // 4, 1) :] = 0
        # Under a causal mask, padding shows only if tokens follow it.
        rows[0, 1] = shape[-1] < 5
    return flags
