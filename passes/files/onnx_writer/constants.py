"""A Const as an initializer or as a Constant node."""

from dataclasses import replace
from math import prod

from onnx import GraphProto, NodeProto, TensorProto, helper

from passes.files.onnx_model.records import keywords
from passes.files.onnx_writer.edges import written_shape
from passes.files.onnx_writer.storage import Storage, sparse_tensor
from passes.ir import Constant, Node, is_known
from passes.ops.onnx_nodes import record_of
from passes.ops.registry import Unsupported

_LISTED = {
    ("float32", 0): "value_float", ("float32", 1): "value_floats", ("int64", 0): "value_int",
    ("int64", 1): "value_ints", ("string", 0): "value_string", ("string", 1): "value_strings",
}  # fmt: skip
"""The attribute of a Constant node that holds a value of this dtype and rank without a tensor."""


def value_of(node: Node) -> Constant:
    """In the shape of the node's output, which may have gained or lost dims of 1."""
    value, shape = node.attrs.get("value"), written_shape(node.tensors[0])
    if not isinstance(value, Constant):
        return Constant(node.tensors[0].dtype, shape)
    if shape == value.shape or not is_known(shape) or prod(shape) != value.size:
        return value
    reshaped = value.fetch and (lambda: None if (array := value.array()) is None else array.reshape(shape))
    return replace(value, shape=shape, fetch=reshaped)


def add_initializer(
    graph: GraphProto, storage: Storage, owner: Node, value: Constant, name: str, *, may_defer: bool
) -> None:
    record = record_of(owner)
    if record.get("initializer") == "sparse":
        graph.sparse_initializer.append(sparse_tensor(value, name))
        return
    graph.initializer.append(storage.tensor(owner, value, name, may_defer=may_defer))
    if "initializer" in record and "notes" in record:
        graph.initializer[-1].MergeFrom(TensorProto(**keywords(record["notes"])))


def constant_node(storage: Storage, owner: Node, value: Constant, name: str, *, may_defer: bool) -> NodeProto:
    """With the attribute that it was read with, if that can hold the value."""
    record = record_of(owner)
    kind = record.get("attribute")
    if kind == "sparse_value":
        attribute = helper.make_attribute(kind, sparse_tensor(value, ""))
    elif kind and kind == _LISTED.get((value.dtype, len(value.shape))) and value.size:
        if (array := value.array()) is None:
            raise Unsupported("its values are not known")
        attribute = helper.make_attribute(kind, array.tolist())
    else:
        tensor = storage.tensor(owner, value, record.get("tensor", ""), may_defer=may_defer)
        attribute = helper.make_attribute("value", tensor)
    return NodeProto(op_type="Constant", output=[name], attribute=[attribute])
