"""What operator ops mean: a shape rule, a symbolic kernel and a NumPy evaluation, looked up by op type.

All three work in origin terms and take a `Call`. One shape rule serves known, unknown and symbolic dims:
a dim is an int or an expression, and whatever the rule must decide about dims it asks of `call.dims`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from numbers import Integral
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from passes.ir import Array, Expr
from passes.ir.tensors import MAX_RANK
from passes.ops.placeholders import unknown_dim, unknown_element

Dims = tuple[Expr, ...]

_USUAL_RANKS = 8


class Unsupported(Exception):
    """The rule cannot say, for the reason given: a value, an attribute or a rank is missing."""


class Missing(Unsupported):
    """A rank, a length or an axis is not known, but there are few possibilities."""

    def __init__(self, reason: str, possibilities: Iterator["Call"], is_exhaustive: bool = False) -> None:
        super().__init__(reason)
        self.possibilities, self.is_exhaustive = possibilities, is_exhaustive


class TooLarge(Unsupported):
    """The result would not fit into memory."""


class Invalid(Exception):
    """The node is wrong, for the reason given: its inputs or attributes contradict the op."""


MISFITS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""A file can give any attribute any value, so what Python or NumPy then rejects is the node's fault."""


def misfit_text(error: Exception) -> str:
    """For an `Invalid`, or one of `MISFITS`."""
    return (
        str(error) if isinstance(error, Invalid) else f"its inputs or attributes do not fit the op ({error})"
    )


@dataclass(frozen=True, slots=True)
class Operand:
    dtype: str
    shape: Dims | None
    """None if the rank is unknown."""
    value: Array | None = None
    """In the operand's shape. With symbols among the elements it is an object array of `Expr`."""
    format: str = "ND"
    """The origin format."""
    partial: tuple[Expr | None, ...] | None = None
    """For a vector without a value: those of its elements that are known."""
    contents: "Contents | None" = None
    """What a sequence holds."""


@dataclass(frozen=True, slots=True)
class Contents:
    items: tuple[Operand, ...]
    is_exact: bool = True
    """Otherwise there is any number of tensors, and each is like one of the items."""


class DimSolver(Protocol):
    """Decides about dims: on hints, recording guards, in symbolic inference; cautiously otherwise."""

    def expect(self, left: Expr, relation: str, right: Expr) -> bool:
        """Whether the relation holds. Either answer is fine. Raises `Unsupported` if it cannot be told."""

    def unify(self, left: Expr, right: Expr, what: str) -> Expr:
        """The one size that two dims must share. Raises `Invalid`, naming `what`, if they differ."""

    def broadcast(self, left: Expr, right: Expr) -> Expr:
        """The size that two dims broadcast to. Raises `Invalid` if they cannot."""

    def unknown(self) -> Expr:
        """A placeholder for a dim that cannot be derived."""


_REQUIRED: Any = object()


@dataclass(frozen=True, slots=True)
class Call:
    """One node as a rule sees it."""

    op: str
    attrs: Mapping[str, Any]
    inputs: tuple[Operand | None, ...]
    """None for an optional input that is not supplied."""
    outputs: tuple[Operand, ...]
    """As the node declares them now."""
    dims: DimSolver
    opset: int | None = None
    """Of its domain, if the node was read from ONNX."""

    @property
    def domain(self) -> str:
        """Empty, unless this is an ONNX op from outside the standard set."""
        return str(self.attrs.get("_domain", ""))

    def attr(self, name: str, default: Any = _REQUIRED) -> Any:
        if name not in self.attrs and default is _REQUIRED:
            raise Unsupported(f"it has no attribute {name}")
        return self.attrs.get(name, default)

    def optional(self, index: int) -> Operand | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def input(self, index: int) -> Operand:
        if (operand := self.optional(index)) is None:
            raise Unsupported(f"input {index} is not connected")
        return operand

    def shape(self, index: int) -> Dims:
        if (shape := self.input(index).shape) is None:
            ranks = range(max(_USUAL_RANKS, self._highest_rank() + 2) + 1)
            shapes = (tuple(unknown_dim(f"{index}:{axis}") for axis in range(rank)) for rank in ranks)
            raise Missing(
                f"the rank of input {index} is unknown", (self.with_input(index, shape=s) for s in shapes)
            )
        return shape

    def value(self, index: int) -> Array:
        if (value := self.input(index).value) is None:
            raise Unsupported(f"the value of input {index} is not known")
        return value

    def dtype(self, index: int) -> str:
        return self.input(index).dtype

    def length(self, index: int) -> int:
        """How many elements an input has that lists sizes, positions or axes."""
        operand = self.input(index)
        if operand.value is not None:
            return operand.value.size
        if operand.shape is None or not isinstance(length := prod(operand.shape), int):
            raise self._any_length(index)
        if length > 2 * MAX_RANK:
            raise Unsupported(f"the value of input {index} is not known")
        return length

    def sizes(self, index: int) -> Dims:
        """The elements of an input that lists sizes or positions, flat: numbers, symbols or placeholders."""
        operand = self.input(index)
        if operand.value is not None:
            return tuple(_size(each) for each in operand.value.ravel().tolist())
        if operand.shape == ():
            # In a dump, a list whose origin shape was never set looks like a scalar too.
            raise self._any_length(index)
        known = operand.partial or (None,) * self.length(index)
        return tuple(
            unknown_element(f"{index}.{at}") if e is None else _size(e) for at, e in enumerate(known)
        )

    def integers(self, index: int) -> tuple[int, ...]:
        """The elements of an input that must be constant."""
        sizes = self.sizes(index)
        if not all(isinstance(each, int) for each in sizes):
            state = "known" if self.input(index).value is None else "constant"
            raise Unsupported(f"the value of input {index} is not {state}")
        return sizes

    def axes(self, index: int, name: str, rank: int) -> tuple[int, ...]:
        """Like `argument`, for axes among `rank` many."""
        if self.op.endswith("D") or self.input(index).value is not None or not self.length(index):
            return self.argument(index, name)
        choices = product(range(rank), repeat=self.length(index))
        possibilities = (self.with_input(index, value=np.array(each)) for each in choices)
        raise Missing(f"the value of input {index} is not known", possibilities, is_exhaustive=True)

    def int_attr(self, name: str, default: Any = _REQUIRED) -> int:
        integers = self.ints_attr(name, default)
        if len(integers) != 1:
            raise Invalid(f"attribute {name} should be one integer, not {list(integers)}")
        return integers[0]

    def ints_attr(self, name: str, default: Any = _REQUIRED) -> tuple[int, ...]:
        """An attribute that lists integers. A lone integer counts as a list of one."""
        value = self.attr(name, default)
        items = value if isinstance(value, tuple | list | range) else [value]
        if not all(isinstance(each, Integral) for each in items):
            raise Invalid(f"attribute {name} should hold integers, not {value!r}")
        return tuple(int(each) for each in items)

    def argument(self, index: int, name: str) -> tuple[int, ...]:
        """Constant integers that an op takes as an input, and its twin ending in D as an attribute."""
        return self.ints_attr(name) if self.op.endswith("D") else self.integers(index)

    def size_argument(self, index: int, name: str) -> Dims:
        """Like `argument`, where the elements may be symbolic."""
        return self.ints_attr(name) if self.op.endswith("D") else self.sizes(index)

    def _any_length(self, index: int) -> Missing:
        lengths = range(max(_USUAL_RANKS, 2 * self._highest_rank() + 2) + 1)
        possibilities = (self.with_input(index, shape=(each,)) for each in lengths)
        return Missing(f"the value of input {index} is not known", possibilities)

    def _highest_rank(self) -> int:
        return max((len(each.shape or ()) for each in self.inputs if each), default=0)

    def with_input(self, index: int, **changes: Any) -> "Call":
        changed = replace(self.input(index), **changes)
        return replace(self, inputs=(*self.inputs[:index], changed, *self.inputs[index + 1 :]))


def _size(element: Any) -> Expr:
    if isinstance(element, Integral):
        return int(element)
    if not getattr(element, "is_number", True):
        return element
    if float(element).is_integer():
        return int(element)
    raise Invalid(f"{element} is not a whole number")


_Result = TypeVar("_Result")


class Table(Generic[_Result]):
    """Functions by op type. Each returns one result for each output of the op."""

    def __init__(self) -> None:
        self.by_op: dict[str, Callable[[Call], list[_Result]]] = {}

    def __call__(
        self, *ops: str
    ) -> Callable[[Callable[[Call], list[_Result]]], Callable[[Call], list[_Result]]]:
        def register(function: Callable[[Call], list[_Result]]) -> Callable[[Call], list[_Result]]:
            self.by_op.update(dict.fromkeys(ops, function))
            return function

        return register

    def get(self, op: str) -> Callable[[Call], list[_Result]] | None:
        return self.by_op.get(op)


shape_rule = Table[Operand]()
"""Gives dtype and shape. The format of its results is not read: an output keeps its origin format."""

evaluation = Table[Array]()
"""Gives values, from inputs that all have one."""
