"""Operator nodes that hold a kernel: what links the two levels."""

from collections.abc import Iterator

import sympy

from passes.ir import Tensor, is_known
from passes.ops.registry import Dims

ORIGIN = "origin"
"""The field in which a kernel's node names the operator that it was lowered from."""
ACCESS = "access"
"""The field in which a Load that was just lowered says how its strides follow from its index."""


def exact_shape(tensor: Tensor) -> Dims | None:
    """The origin shape in numbers and symbols. None if a dim is neither."""
    if tensor.symbolic_shape is not None:
        return tensor.symbolic_shape
    return tensor.model_shape if is_known(tensor.model_shape) else None


def symbols_shown_by(tensor: Tensor) -> Iterator[str]:
    """The symbols whose size can be read off a value of this tensor: a dim or an element is the symbol."""
    exprs = (*(tensor.symbolic_shape or ()), *(tensor.symbolic_value or ()))
    return (each.name for each in exprs if isinstance(each, sympy.Symbol))
