"""What a symbolic kernel is: a function that gives the shape and the value of each output.

It has three outcomes: it returns, it raises `Unsupported` and leaves the node to the shape rule, or it
raises `Invalid`, which stops inference.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod
from typing import Literal, NamedTuple

from passes.ir import Array
from passes.ops.registry import Call, Dims, Operand, Unsupported
from passes.ops.symbolic.values import (
    MAX_INPUT_ELEMENTS,
    MAX_OUTPUT_ELEMENTS,
    elements,
    is_constant,
    items_text,
)


class Interim(NamedTuple):
    """A half-done result that is worth seeing."""

    title: str
    reason: str
    output: Operand


class Remark(NamedTuple):
    severity: Literal["error", "note"]
    message: str


@dataclass
class Working:
    """How a kernel came to its result."""

    corrected: bool = False
    """Whether to mend the faults of the original that have a defined result."""
    how: str = ""
    """What it did, to follow the words "The kernel"."""
    interims: list[Interim] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)

    def note(self, message: str) -> None:
        self.remarks.append(Remark("note", message))

    def error(self, message: str) -> None:
        """Say that the result is the original's, and wrong."""
        self.remarks.append(Remark("error", message))


Function = Callable[[Call, Working], list[Operand]]


class Kernel(NamedTuple):
    compute: Function
    is_original: bool
    """False if the original has no kernel for the op, and so loses values there."""


KERNELS: dict[str, Kernel] = {}


def kernel(*ops: str, original: bool = True) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        KERNELS.update(dict.fromkeys(ops, Kernel(function, original)))
        return function

    return register


def dims_of(call: Call, index: int, name: str) -> tuple[int, ...]:
    """The dims of an input, which must be constants."""
    shape = call.input(index).shape
    if shape is None:
        raise Unsupported(f"{name} has no symbolic shape")
    if not is_constant(shape):
        raise Unsupported(f"the dims of {name}, {items_text(shape)}, are not all constants")
    return shape


def value_of(call: Call, index: int, name: str) -> Array:
    """The value of an input, whatever its dims."""
    operand = call.input(index)
    if operand.value is not None:
        if (
            operand.shape is not None
            and is_constant(operand.shape)
            and prod(operand.shape) != operand.value.size
        ):
            raise Unsupported(f"the value of {name} does not fill its shape")
        return operand.value
    if operand.shape is not None and is_constant(operand.shape) and prod(operand.shape) > MAX_INPUT_ELEMENTS:
        raise Unsupported(f"{name} has more than {MAX_INPUT_ELEMENTS} elements")
    raise Unsupported(f"{name} has no symbolic value")


def data_of(call: Call, index: int, name: str) -> Array:
    """The value of an input whose dims are constants."""
    dims_of(call, index, name)
    return value_of(call, index, name)


def require_few(shape: Dims | None) -> None:
    """Give up on a result whose elements cannot be listed."""
    if shape is None or not is_constant(shape):
        raise Unsupported("the dims of the result are not all constants")
    if prod(shape) > MAX_OUTPUT_ELEMENTS:
        raise Unsupported(
            f"the result, of shape {items_text(shape)}, has more than {MAX_OUTPUT_ELEMENTS} elements"
        )


def integers_of(call: Call, index: int, name: str) -> list[int]:
    """The elements of an input, which must be constants."""
    items = elements(value_of(call, index, name))
    if not is_constant(items):
        raise Unsupported(f"the elements of {name}, {items_text(items)}, are not all constants")
    return items
