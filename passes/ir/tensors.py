"""What flows along an edge: a `Tensor` in an operator graph, a `View` in a kernel graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from passes.ir.attributes import NO_ATTRS
from passes.ir.dtypes import UNDEFINED
from passes.ir.expressions import Expr, settle
from passes.ir.frozen import FrozenDict, freeze_fields

Shape = tuple[int, ...]
UNKNOWN_DIM = -1
UNKNOWN_RANK: Shape = (-2,)
MAX_RANK = 64
"""Also the most that NumPy can hold."""
MAX_DIM = 2**63 - 1
NO_FORMAT = "FORMAT_RESERVED"
_TUPLE_OR_NONE = frozenset({tuple, type(None)})


def is_known(shape: Shape) -> bool:
    return all(dim >= 0 for dim in shape)


def may_be_equal(left: Shape, right: Shape) -> bool:
    """An unknown dim or rank agrees with any."""
    if UNKNOWN_RANK in (left, right):
        return True
    return len(left) == len(right) and all(a == b or min(a, b) < 0 for a, b in zip(left, right, strict=True))


@dataclass(frozen=True, slots=True)
class Tensor:
    """One end of an operator edge: how it is stored, and what the model's author meant (the origin)."""

    dtype: str
    shape: Shape
    format: str = "ND"
    origin_shape: Shape | None = None
    """None if it was never set."""
    origin_format: str = "ND"
    groups: int = 1
    c0: int | None = None
    """A block size pinned in the format; otherwise the dtype decides."""
    reshape_type: str = ""
    symbolic_shape: tuple[Expr, ...] | None = None
    symbolic_value: tuple[Expr, ...] | None = None
    """One expression per element, flat and row-major."""
    name: str = ""
    attrs: Mapping[str, Any] = NO_ATTRS

    def __post_init__(self) -> None:
        # A large run makes millions of these, so the usual case is told at a glance.
        lists = self.shape, self.origin_shape, self.symbolic_shape, self.symbolic_value
        if type(self.attrs) is not FrozenDict or not _TUPLE_OR_NONE.issuperset(map(type, lists)):
            freeze_fields(self, "shape", "origin_shape", "symbolic_shape", "symbolic_value", "attrs")

    @classmethod
    def plain(cls, dtype: str, shape: tuple[int, ...] | list[int], format: str = "ND") -> "Tensor":
        """A tensor that is stored just as its author wrote it."""
        return cls(dtype, tuple(shape), format, tuple(shape), format)

    @property
    def model_shape(self) -> Shape:
        """The origin shape, or the stored one where no origin was set."""
        return self.shape if self.origin_shape is None else self.origin_shape

    @property
    def is_absent(self) -> bool:
        """Whether this only holds the place of an optional input that is not supplied."""
        return self.format == NO_FORMAT and self.dtype == UNDEFINED


@dataclass(frozen=True, slots=True)
class View:
    """A kernel node's output: for each of its axes (by id), an extent and a step in elements."""

    dtype: str
    axes: tuple[int, ...] = ()
    repeats: tuple[Expr, ...] = ()
    strides: tuple[Expr, ...] = ()
    vectorized_axes: tuple[int, ...] = ()
    vectorized_strides: tuple[Expr, ...] = ()
    attrs: Mapping[str, Any] = NO_ATTRS

    def __post_init__(self) -> None:
        freeze_fields(self, "axes", "repeats", "strides", "vectorized_axes", "vectorized_strides", "attrs")


def dense_strides(repeats: Sequence[Expr]) -> tuple[Expr, ...]:
    """Row-major strides, with 0 wherever the repeat is 1."""
    strides: list[Expr] = []
    step: Expr = 1
    for repeat in reversed(repeats):
        strides.append(0 if repeat == 1 else step)
        step = settle(step * repeat)
    return tuple(reversed(strides))


AXIS_TYPES = ("ORIGINAL", "BLOCK_OUT", "BLOCK_IN", "TILE_OUT", "TILE_IN", "MERGED", "INVALID")
AXIS_FLAGS = ("bind_block", "allow_oversize_axis", "allow_unaligned_tail")


@dataclass(frozen=True, slots=True)
class Axis:
    """A loop axis of a kernel. Its id is its position in the graph's table."""

    name: str
    size: Expr
    type: str = "ORIGINAL"
    parents: tuple[int, ...] = ()
    """One for half of a split, several for a merge."""
    split_pair: int | None = None
    align: Expr = 1
    bind_block: bool = False
    allow_oversize_axis: bool = False
    allow_unaligned_tail: bool = True
