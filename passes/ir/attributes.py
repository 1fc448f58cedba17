"""Attribute values.

Most are plain: bool, int, float, str, bytes, and tuples and mappings of those. This module holds the rest.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passes.ir import dtypes

Array = NDArray[Any]


class _NoAttrs(Mapping[str, Any]):
    """An empty mapping that can be shared as a default: immutable and hashable."""

    def __getitem__(self, key: str) -> Any:
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        return default

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "{}"


NO_ATTRS: Mapping[Any, Any] = _NoAttrs()


class DTypeCode(int):
    """An integer that its file marks as the number of a dtype."""


@dataclass(frozen=True, slots=True)
class Tagged:
    """A value whose kind only its file format knows, kept so that it can be written back."""

    kind: str
    value: Any


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    """The elements of a constant tensor. They are shared, never copied, and fetched only when asked for."""

    dtype: str
    shape: tuple[int, ...]
    fetch: Callable[[], Array | None] | None = None
    """None, or returning None, where the file does not hold the elements."""
    attrs: Mapping[str, Any] = NO_ATTRS

    @classmethod
    def of(cls, values: Any, dtype: str | None = None) -> "Constant":
        array = np.asarray(values, dtypes.describe(dtype).numpy if dtype else None)
        return cls(dtype or array.dtype.name, array.shape, lambda: array)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def array(self) -> Array | None:
        return self.fetch() if self.fetch else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Constant) or (self.dtype, self.shape) != (other.dtype, other.shape):
            return False
        if self.fetch is other.fetch:
            return True
        mine, theirs = self.array(), other.array()
        if mine is None or theirs is None:
            return mine is theirs
        return mine.tobytes() == theirs.tobytes() or bool(np.array_equal(mine, theirs))

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape))

    def __repr__(self) -> str:
        return f"Constant({self.dtype}{list(self.shape)})"
