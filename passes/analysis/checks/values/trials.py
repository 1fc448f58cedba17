"""The inputs that a step is tried on: sizes for the symbols, and seeded elements."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from passes.ir import Array, NodeChange, Shape

Spread = Literal["signed", "positive", "wide"]


@dataclass(frozen=True, slots=True)
class Trial:
    sizes: tuple[int, ...]
    """Handed out to the symbols in turn."""
    pieces: tuple[int, ...]
    """The same for the sizes of tiles and blocks."""
    spread: Spread

    def size(self, turn: int) -> int:
        return self.sizes[turn % len(self.sizes)]

    def piece(self, turn: int) -> int:
        return self.pieces[turn % len(self.pieces)]

    def random(self, key: object) -> np.random.Generator:
        return np.random.default_rng(zlib.crc32(repr((self, key)).encode()))

    def elements(self, key: object, shape: Shape, dtype: np.dtype[Any]) -> Array:
        """The same for the same key. Floats use every bit of their mantissa, so that any rounding shows."""
        random = self.random(key)
        if dtype.kind == "b":
            return np.asarray(random.random(shape) < 0.5)
        if "int" in dtype.name:
            return np.asarray(self._integers(random, shape, dtype)).astype(dtype)
        unit: Array = np.asarray(random.random(shape, np.float64 if dtype.itemsize > 4 else np.float32))
        if self.spread == "wide":
            reach = 4 if dtype == np.float16 else 7
            return np.asarray((unit * 2 - 1) * 10.0 ** random.integers(0, reach, shape)).astype(dtype)
        return np.asarray(unit * 1.5 + 0.5 if self.spread == "positive" else unit * 6 - 3).astype(dtype)

    def _integers(self, random: np.random.Generator, shape: Shape, dtype: np.dtype[Any]) -> Array:
        is_signed = not dtype.name.startswith("u")
        if self.spread == "wide":
            high = 2 ** (8 * dtype.itemsize - 1) - 1
            return random.integers(-high if is_signed else 0, high, shape) >> random.integers(0, 6, shape)
        if self.spread == "positive":
            return random.integers(1, 4, shape)
        return random.integers(-9 if is_signed else 0, 10, shape)


_USUAL = (
    Trial((7, 5, 3, 11), (4, 2), "signed"),
    # Equal sizes suit symbols that must match, and positive elements suit roots, logarithms and indices.
    Trial((6,), (5, 4), "positive"),
    Trial((1,), (1,), "signed"),
)
_WIDE = Trial((7,), (2, 3), "wide")
DIVISIBLE = Trial((16,), (2,), "positive")
"""For graphs that need their sizes to divide, and so can be run on none of the usual trials."""


def trials_for(changes: Iterable[NodeChange]) -> tuple[Trial, ...]:
    """Large elements show a narrowed range. Elsewhere they only overflow, so they are kept for casts."""
    return (*_USUAL, _WIDE) if any(map(_touches_dtypes, changes)) else _USUAL


def _touches_dtypes(change: NodeChange) -> bool:
    old, new = change.before, change.after
    if old and new and (old.op, old.attrs) == (new.op, new.attrs):
        return [each.dtype for each in old.outputs] != [each.dtype for each in new.outputs]
    return any(node and node.op == "Cast" for node in (old, new))
