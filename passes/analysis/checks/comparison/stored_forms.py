"""Tensors that one graph holds in a form of its own: quantized, or with its channels padded to blocks."""

from collections.abc import Callable

import numpy as np

from passes.evaluation.values import is_float
from passes.ir import Array, Graph, Node, Port, Tensor
from passes.ops.onnx_nodes import onnx_name
from passes.ops.onnx_only.blocked import is_nchwc

_READS_SCALED = ("DequantizeLinear", "QLinear", "QGemm")
"""In these ops, a quantized input is followed by its scale and its zero point."""
_MOST_READERS = 64


def in_terms_of(other: Array, array: Array, graph: Graph, port: Port, read: Callable[[Port], Array]) -> Array:
    """The elements at `port` in the form of their counterpart. `array` itself if they have no other form."""
    tensor = graph.output(port)
    if isinstance(tensor, Tensor) and is_nchwc(tensor) and array.ndim == other.ndim == 4:
        is_padded = 0 < array.shape[1] - other.shape[1] < tensor.shape[-1]
        return array[:, : other.shape[1]] if is_padded else array
    if is_float(array) or not is_float(other) or (reader := _scaled_reader(graph, port)) is None:
        return array
    node, index = reader
    scale, zero = (read(each) if (each := node.source(index + at)) else np.zeros(()) for at in (1, 2))
    if scale.size > 1:
        axis = node.attrs.get("axis", 1)
        if scale.ndim > 1 or axis not in range(-array.ndim, array.ndim) or array.shape[axis] != scale.size:
            return array
        others = [at for at in range(array.ndim) if at != axis % array.ndim]
        scale, zero = (np.expand_dims(each, others) if each.size > 1 else each for each in (scale, zero))
    return np.asarray((array.astype(np.float64) - zero.astype(np.float64)) * scale).astype(other.dtype)


def _scaled_reader(graph: Graph, port: Port) -> tuple[Node, int] | None:
    """The nearest op that states the tensor's scale. Ops such as MaxPool pass it on unchanged."""
    uses = list(graph.uses(port))
    for use in uses:
        node = graph.node(use.node)
        if onnx_name(node.op).startswith(_READS_SCALED) and node.source(use.input + 1):
            return node, use.input
        if not use.input and node.op != "Cast" and "Integer" not in node.op and len(uses) < _MOST_READERS:
            uses += graph.uses(node.port()) if node.outputs else ()
    return None
