"""Descriptions for the nodes that a replacement adds."""

from collections.abc import Mapping

from passes import ops
from passes._support.wording import shape_text
from passes.formats.names import keeps_order
from passes.ir import UNKNOWN_RANK, Array, Graph, Node, NodeId, Tensor, dtypes
from passes.ir.records import updated
from passes.ir.tensors import may_be_equal
from passes.ops.constants import small_array


def inferred(graph: Graph, node: Node, values: Mapping[NodeId, Array] | None = None) -> list[Tensor]:
    """The node's outputs by its shape rule, in the origin formats that they have. Raises as the rule does.

    `values` are those of producers that are no constants.
    """
    given = [
        values[source.node] if source and values and source.node in values else _value(graph, node, index)
        for index, (source, _) in enumerate(node.inputs)
    ]
    results = ops.infer(node, given)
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
    return small_array(ops.constant_of(graph, node, index)) if tensor and keeps_order(tensor) else None


def agree(old: Tensor, new: Tensor) -> bool:
    """Whether both can describe one tensor, as far as they are known."""
    if old.dtype != new.dtype and dtypes.UNDEFINED not in (old.dtype, new.dtype):
        return False
    return may_be_equal(old.model_shape, new.model_shape)


def merged(old: Tensor, new: Tensor) -> Tensor:
    """The old description, which readers rely on, with the shape that it lacked."""
    dtype = new.dtype if old.dtype == dtypes.UNDEFINED else old.dtype
    if old.shape == old.model_shape == UNKNOWN_RANK and old.format == old.origin_format:
        return updated(old, dtype=dtype, shape=new.shape, origin_shape=new.shape)
    return updated(old, dtype=dtype)


def type_text(tensor: Tensor) -> str:
    return f"{tensor.dtype} {shape_text(tensor.model_shape)}"
