"""Fills in what a shape rule leaves open, since it sees only one node and no symbols."""

from passes.engine import Rewriter
from passes.ir import UNKNOWN_DIM, UNKNOWN_RANK, Node, Shape, is_known
from passes.ir.dtypes import UNDEFINED
from passes.ir.tensors import may_be_equal
from passes.ops import Operand
from passes.transforms.operators._trust import derivation, is_resized, shape_of
from passes.transforms.operators._vocabulary import came_from_onnx


def derives(edit: Rewriter, corrected: bool) -> bool:
    """The original's shape inference knows nothing of symbols, so a dump is followed as it would be."""
    return corrected or came_from_onnx(edit.graph)


def completed(node: Node, index: int, result: Operand, edit: Rewriter, corrected: bool) -> tuple[Shape, str]:
    """The shape and dtype of an output: from its rule, the derivation, its symbols, and last its file."""
    tensor, shape, dtype = node.tensors[index], shape_of(result), result.dtype
    if is_known(shape):
        return shape, tensor.dtype if dtype == UNDEFINED else dtype
    earlier = [] if tensor.symbolic_shape is None else [shape_of(Operand(dtype, tensor.symbolic_shape))]
    if derives(edit, corrected):
        derived = derivation(edit).output(node.port(index))
        shape, dtype = _joined(shape, shape_of(derived)), derived.dtype if dtype == UNDEFINED else dtype
        varying = {axis for axis, dim in enumerate(derived.shape or ()) if derivation(edit).varies(dim)}
        declared = tensor.model_shape if came_from_onnx(edit.graph) else UNKNOWN_RANK
        earlier.append(tuple(UNKNOWN_DIM if axis in varying else dim for axis, dim in enumerate(declared)))
    for each in () if is_resized(edit.graph) else earlier:
        shape = _joined(shape, each)
    return shape, tensor.dtype if dtype == UNDEFINED else dtype


def _joined(shape: Shape, other: Shape) -> Shape:
    """The shape, with what only the other knows. If they contradict each other, the other is ignored."""
    if shape == UNKNOWN_RANK:
        return other
    if other == UNKNOWN_RANK or not may_be_equal(shape, other):
        return shape
    return tuple(map(max, shape, other))
