"""Descriptions for the nodes that a replacement adds."""

from passes import ops
from passes._support.wording import shape_text
from passes.formats.names import keeps_order
from passes.ir import UNKNOWN_RANK, Array, Graph, Node, Tensor, dtypes

MAX_VALUE_ELEMENTS = 4096
"""A larger constant is a weight: it decides no shape, and is not fetched."""


def inferred(graph: Graph, node: Node) -> list[Tensor]:
    """The node's outputs by its shape rule, in the origin formats that they have. Raises as the rule does."""
    results = ops.infer(node, [_value(graph, node, index) for index in range(len(node.inputs))])
    return [
        Tensor.plain(
            old.dtype if new.dtype == dtypes.UNDEFINED else new.dtype,
            UNKNOWN_RANK if new.shape is None else tuple(map(int, new.shape)),
            old.origin_format,
        )
        for old, new in zip(node.tensors, results, strict=True)
    ]


def _value(graph: Graph, node: Node, index: int) -> Array | None:
    tensor = node.inputs[index].tensor
    constant = ops.constant_of(graph, node, index) if tensor and keeps_order(tensor) else None
    return constant.array() if constant and constant.size <= MAX_VALUE_ELEMENTS else None


def agree(old: Tensor, new: Tensor) -> bool:
    """Whether both can describe one tensor, as far as they are known."""
    if old.dtype != new.dtype and dtypes.UNDEFINED not in (old.dtype, new.dtype):
        return False
    shapes = old.model_shape, new.model_shape
    return UNKNOWN_RANK in shapes or (
        len(shapes[0]) == len(shapes[1])
        and all(a == b or min(a, b) < 0 for a, b in zip(*shapes, strict=True))
    )


def type_text(tensor: Tensor) -> str:
    return f"{tensor.dtype} {shape_text(tensor.model_shape)}"
