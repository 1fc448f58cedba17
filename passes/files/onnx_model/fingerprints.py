"""A digest of what an ONNX graph computes, to tell whether the one being written is the one that was read."""

import hashlib
from collections.abc import Iterator
from math import prod

from onnx import AttributeProto, GraphProto, NodeProto, TensorProto

from passes._support.cancelling import with_checkpoints
from passes.files.onnx_model import scopes
from passes.files.onnx_model.weights import Inline

MAX_SHAPING_SIZE = 1024
"""A larger constant is taken for a weight, whose values decide no shape."""


def fingerprint(graph: GraphProto, max_size: float = MAX_SHAPING_SIZE) -> str:
    """Of its inputs, nodes and constants, in any order. Past `max_size`, only a constant's type counts."""
    facts = [repr((each.name, each.type.SerializeToString())) for each in graph.input]
    facts.append(repr([each.name for each in graph.output]))
    facts += [repr((each.name, _tensor(each, max_size))) for each in with_checkpoints(graph.initializer)]
    facts += [repr((each.values.name, each.dims)) for each in graph.sparse_initializer]
    facts += [repr(tuple(_node(each, max_size))) for each in with_checkpoints(graph.node)]
    return hashlib.blake2b("\n".join(sorted(facts)).encode(errors="replace"), digest_size=16).hexdigest()


def _node(node: NodeProto, max_size: float) -> Iterator[object]:
    yield node.op_type, node.domain, node.overload, node.input[:], node.output[:]
    for each in node.attribute:
        if each.type == AttributeProto.TENSOR:
            yield each.name, _tensor(each.t, max_size)
        elif each.type in scopes.GRAPH_KINDS:
            yield each.name, [fingerprint(body, max_size) for body in each.graphs or [each.g]]
        else:
            yield each.SerializeToString()


def _tensor(tensor: TensorProto, max_size: float) -> tuple[object, ...]:
    dims = tensor.dims[:]
    if prod(dims) > max_size or tensor.data_location == TensorProto.EXTERNAL:
        return tensor.data_type, dims
    elements = tensor.raw_data or b"\0".join(tensor.string_data)
    if not elements and (array := Inline(tensor)()) is not None and array.dtype != object:
        elements = array.tobytes()
    return tensor.data_type, dims, hashlib.blake2b(elements, digest_size=16).hexdigest()
