"""Attribute values.

Most are plain: bool, int, float, str, bytes, and tuples and mappings of those. This module holds the rest.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from passes.ir import dtypes
from passes.ir.frozen import NO_ATTRS as NO_ATTRS
from passes.ir.frozen import freeze_fields, frozen, read_only
from passes.ir.records import identical

Array = NDArray[Any]


class DTypeCode(int):
    """An integer that its file marks as the number of a dtype."""


@dataclass(frozen=True, slots=True)
class Tagged:
    """A value whose kind only its file format knows, kept so that it can be written back."""

    kind: str
    value: Any

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", frozen(self.value))


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    """The elements of a constant tensor. They are shared between graphs, and fetched only when asked for."""

    dtype: str
    shape: tuple[int, ...]
    fetch: Callable[[], Array | None] | None = None
    """None, or returning None, where the file does not hold the elements."""
    attrs: Mapping[str, Any] = NO_ATTRS

    def __post_init__(self) -> None:
        freeze_fields(self, "shape", "attrs")

    @classmethod
    def of(cls, values: Any, dtype: str | None = None) -> "Constant":
        """An array that can still be written to is copied."""
        array = frozen(np.asarray(values, dtypes.describe(dtype).numpy if dtype else None))
        return cls(dtype or array.dtype.name, array.shape, lambda: array)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        """What the elements take when they are fetched; 0 if they are not known."""
        return max(self.size, 0) * -(-(dtypes.describe(self.dtype).bits or 8) // 8) if self.fetch else 0

    @property
    def held_bytes(self) -> int:
        """The memory that it keeps. A `fetch` that reads or computes on demand states its own."""
        held: int = getattr(self.fetch, "held_bytes", self.nbytes)
        return held

    def array(self) -> Array | None:
        """The elements, read-only. None if they are not known."""
        array = self.fetch() if self.fetch else None
        return None if array is None else read_only(np.asarray(array))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Constant) or (self.dtype, self.shape) != (other.dtype, other.shape):
            return False
        if self.fetch is other.fetch:
            return True
        return identical(self.array(), other.array())

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape))

    def __repr__(self) -> str:
        return f"Constant({self.dtype}{list(self.shape)})"


def own_attributes(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The op's own attributes. Those that start with an underscore are notes of the compiler's, or ours."""
    return {name: value for name, value in attrs.items() if not name.startswith("_")}
