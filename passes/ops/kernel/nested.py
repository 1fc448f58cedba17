"""Operator nodes that hold a kernel: what links the two levels."""

import json
from collections.abc import Iterator
from dataclasses import replace

from passes._support.errors import Error
from passes._support.slow_imports import sympy
from passes.ir import Input, Node, Tensor, is_known
from passes.ir.expressions import parse, to_text
from passes.ops.registry import Dims, Unsupported

SYMBOLS = "_autofuse_symbols"
"""The attribute that keeps the symbolic shapes and values that a kernel was made for, inputs first."""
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


def symbols_text(node: Node) -> str:
    """The value of `SYMBOLS` for a node as it is described now."""
    tensors = (*(each.tensor for each in node.inputs), *node.tensors)
    lists = ((exact_shape(each), each.symbolic_value) if each else (None, None) for each in tensors)
    return json.dumps([[exprs and list(map(to_text, exprs)) for exprs in pair] for pair in lists])


def as_lowered(node: Node) -> Node:
    """The node with its tensors in the symbols of its kernel, which a later pass may have set anew."""
    if not isinstance(text := node.attrs.get(SYMBOLS), str):
        return node
    try:
        lists = [
            [None if exprs is None else tuple(map(parse, exprs)) for exprs in pair]
            for pair in json.loads(text)
        ]
        tensors = [
            tensor and replace(tensor, symbolic_shape=shape, symbolic_value=value)
            for tensor, (shape, value) in zip(
                (*(each.tensor for each in node.inputs), *node.tensors), lists, strict=True
            )
        ]
    except (Error, TypeError, ValueError, AttributeError):
        raise Unsupported(f"its attribute {SYMBOLS} does not describe its inputs and outputs") from None
    inputs = tuple(Input(each.source, tensor) for each, tensor in zip(node.inputs, tensors, strict=False))
    return replace(node, inputs=inputs, outputs=tuple(filter(None, tensors[len(inputs) :])))
