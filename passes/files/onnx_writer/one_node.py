"""A model of one node, for a runtime to compute."""

from collections.abc import Sequence
from itertools import count

from onnx import GraphProto, ModelProto, ValueInfoProto, helper

from passes.files.onnx_writer import operators
from passes.files.onnx_writer.as_read import as_read
from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.schemas import OpsetTooLow, ir_version_for, standard_opset, type_code
from passes.ir import Array, Constant, Graph, Node
from passes.ops import sized_by
from passes.ops.onnx_nodes import dtype_name, tensor_proto
from passes.ops.registry import Unsupported


def one_node_model(
    graph: Graph, node: Node, values: Sequence[Array | None]
) -> tuple[ModelProto, dict[str, Array]]:
    """The model, whose outputs are the node's, and the feed that gives it these values of the node's inputs.

    Values are in origin terms. The model may hold small ones, such as axes, so it serves for no others.
    Raises `Unsupported` for a node without an ONNX counterpart, and for one with subgraphs.
    """
    if node.subgraphs or node.kernel:
        raise Unsupported("it holds a graph of its own")
    opset = standard_opset(graph, node)
    while True:
        try:
            with operators.as_unsupported():
                return _model(graph, sized_by(node, values), values, opset)
        except OpsetTooLow as later:
            opset = later.opset


def _model(
    graph: Graph, node: Node, values: Sequence[Array | None], opset: int
) -> tuple[ModelProto, dict[str, Array]]:
    feed = {f"input{index}": value for index, value in enumerate(values) if value is not None}
    refs = [_ref(f"input{index}", value) for index, value in enumerate(values)]
    numbers, outputs = count(), [f"output{index}" for index in range(len(node.outputs))]
    out = Emitter(node, refs, opset, lambda _: f"inner{next(numbers)}")
    by_source = {end.source: ref for end, ref in zip(node.inputs, refs, strict=True)}
    spelling, read = None, as_read(graph, node, lambda _: None)
    if read and all(isinstance(each, str) or each.source in by_source for each in read.inputs):
        inputs = [None if isinstance(each, str) else by_source[each.source] for each in read.inputs]
        spelling = operators.recorded_spelling(node, read.attrs, inputs)
    elif operators.has_own_spelling(node):
        spelling = operators.own_spelling(node, refs, opset)
    operators.write_operator(out, spelling, outputs)
    used = {name for proto in out.protos for name in proto.input}
    body = GraphProto(
        name="node",
        node=out.protos,
        input=[_declared(ref, feed[ref.name]) for ref in refs if ref and ref.name in used],
        output=[ValueInfoProto(name=name) for name in outputs],
    )
    for name in filter(used.__contains__, out.constants):
        body.initializer.append(tensor_proto(out.constants[name]))
        body.initializer[-1].name = name
    opsets = {"": opset} | ({spelling.domain: spelling.opset} if spelling and spelling.domain else {})
    imports = [helper.make_opsetid(*each) for each in opsets.items()]
    model = ModelProto(graph=body, opset_import=imports, ir_version=ir_version_for(opsets))
    return model, {name: value for name, value in feed.items() if name in used}


def _ref(name: str, value: Array | None) -> Ref | None:
    if value is None:
        return None
    dtype = dtype_name(helper.np_dtype_to_tensor_dtype(value.dtype))
    return Ref(name, dtype, Constant(dtype, value.shape, lambda: value))


def _declared(ref: Ref, value: Array) -> ValueInfoProto:
    return helper.make_tensor_value_info(ref.name, type_code(ref.dtype), [None] * value.ndim)
