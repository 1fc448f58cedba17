"""Running the kernel that an operator node holds, on that node's inputs."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from passes import ops
from passes._support.slow_imports import sympy
from passes.evaluation.kernels.errors import CannotEvaluate, InconsistentGraph
from passes.evaluation.kernels.interpreter import run
from passes.ir import Array, Expr, Graph, Node, Tensor
from passes.ir.expressions import list_text, substitute, symbols_in
from passes.ops.kernel.nested import as_lowered, exact_shape
from passes.ops.numerics import numpy_type

_PIECE_SIZES = {"TILE_IN": 3, "BLOCK_IN": 2}
"""No result depends on them. These leave the last piece of most axes partly empty."""


def run_nested(node: Node, inputs: Sequence[Array | None], limit: int) -> list[Array]:
    """The outputs from the inputs, in origin terms. Raises `ops.Unsupported` or `ops.Invalid`."""
    node, kernel = as_lowered(node), node.kernel
    assert kernel is not None
    sizes = _sizes(node, inputs)
    shapes = [_shape(tensor, sizes) for tensor in node.tensors]
    if shapes and not any(map(prod, shapes)):
        return [
            np.empty(shape, numpy_type(each.dtype)) for each, shape in zip(node.tensors, shapes, strict=True)
        ]
    pieces = {
        name: _PIECE_SIZES[axis.type]
        for axis in kernel.axes
        if axis.type in _PIECE_SIZES
        for name in symbols_in(axis.size)
    }
    buffers = {
        each.name: array
        for index, each in _numbered(kernel, ("Data", "ScalarData"))
        if index in range(len(inputs)) and (array := inputs[index]) is not None
    }
    try:
        results = run(kernel, pieces | sizes, buffers, limit)
    except CannotEvaluate as error:
        raise ops.Unsupported(f"in its kernel, {error}") from None
    except InconsistentGraph as error:
        raise ops.Invalid(f"in its kernel, {error}") from None
    written = {index: results[each.name] for index, each in _numbered(kernel, ("Output",))}
    outputs = []
    for index, (tensor, shape) in enumerate(zip(node.tensors, shapes, strict=True)):
        if (length := written[index].size if index in written else 0) != prod(shape):
            raise ops.Invalid(
                f"its kernel writes {length:,} elements to output {index}, which is {list_text(shape)}"
            )
        outputs.append(written[index].reshape(shape).astype(numpy_type(tensor.dtype), copy=False))
    return outputs


def in_float64(kernel: Graph, *, keep_scalars: bool = False) -> Graph:
    """The kernel with every float widened. A Cast still rounds, because that is what it means."""
    kept = ("Cast", "Scalar") if keep_scalars else ("Cast",)

    def widened(node: Node) -> Node:
        views = (replace(each, dtype="float64") if "float" in each.dtype else each for each in node.views)
        return node if node.op in kept else replace(node, outputs=tuple(views))

    return Graph.of(map(widened, kernel.nodes), kernel.header)


def _numbered(kernel: Graph, ops_: tuple[str, ...]) -> list[tuple[int, Node]]:
    """By their attribute ``index``, or without one in list order."""
    nodes = (each for each in kernel.nodes if each.op in ops_)
    return [(each.attrs.get("index", position), each) for position, each in enumerate(nodes)]


def _sizes(node: Node, inputs: Sequence[Array | None]) -> dict[str, int]:
    """Each symbol is read off an input that shows it. Then every input must have the shape that it claims."""
    given = [
        (port.tensor, array)
        for port, array in zip(node.inputs, inputs, strict=True)
        if port.tensor and array is not None
    ]
    sizes: dict[str, int] = {}
    for tensor, array in given:
        elements = array.ravel() if tensor.symbolic_value else np.empty(0)
        shown = (
            *zip(tensor.symbolic_shape or (), array.shape, strict=False),
            *zip(tensor.symbolic_value or (), elements, strict=False),
        )
        for expr, size in shown:
            if isinstance(expr, sympy.Symbol):
                sizes.setdefault(expr.name, int(size))
    for index, (tensor, array) in enumerate(given):
        claimed = tuple(substitute(dim, sizes) for dim in exact_shape(tensor) or ())
        if claimed and all(isinstance(dim, int) for dim in claimed) and claimed != array.shape:
            made_for = list_text(exact_shape(tensor) or ())
            raise ops.Unsupported(
                f"its kernel was made for an input {index} of {made_for}, not {list_text(array.shape)}"
            )
    return sizes


def _shape(tensor: Tensor, sizes: dict[str, int]) -> tuple[int, ...]:
    if (dims := exact_shape(tensor)) is None:
        raise ops.Unsupported("an output has no symbolic shape")
    shape: tuple[Expr, ...] = tuple(substitute(dim, sizes) for dim in dims)
    if not all(isinstance(dim, int) for dim in shape):
        raise ops.Unsupported(f"its inputs do not tell the output shape {list_text(dims)}")
    return shape
