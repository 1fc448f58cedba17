"""An ONNX node of an earlier opset, said in a later one by onnx's version converter."""

from collections.abc import Mapping

import onnx
from onnx import GraphProto, NodeProto, ValueInfoProto, helper

from passes.files.onnx_model.weights import Weights
from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.schemas import type_code
from passes.ir import UNKNOWN_RANK, Shape, dtypes
from passes.ops.registry import Unsupported


def upgrade(out: Emitter, proto: NodeProto, opset: int, inputs: Mapping[Ref, Shape]) -> None:
    """The converter sees this node alone, so that it copies no weights and a failure names the node."""
    graph = GraphProto(
        name="node",
        node=[proto],
        input=list({ref.name: _declared(ref, shape) for ref, shape in inputs.items()}.values()),
        output=[ValueInfoProto(name=name) for name in proto.output if name],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    try:
        graph = onnx.version_converter.convert_version(model, out.opset).graph
    except (RuntimeError, onnx.version_converter.ConvertError, onnx.shape_inference.InferenceError) as error:
        reason = str(error).rpartition("failed: ")[2].strip().rstrip(".")
        raise Unsupported(
            f"another node needs opset {out.opset}, and onnx cannot bring it there from {opset} ({reason})"
        ) from None
    names = {name: name for name in ("", *proto.input, *proto.output)}
    for tensor in graph.initializer:
        names[tensor.name] = out.name("constant")
        out.constants[names[tensor.name]] = Weights().constant(tensor)
    for node in graph.node:
        names |= {name: out.name(node.op_type) for name in node.output if name not in names}
        for listed in (node.input, node.output):
            listed[:] = [names[name] for name in listed]
        out.protos.append(node)


def _declared(ref: Ref, shape: Shape) -> ValueInfoProto:
    if ref.dtype in (dtypes.UNDEFINED, "variant"):
        return ValueInfoProto(name=ref.name)
    dims = None if shape == UNKNOWN_RANK else [dim if dim >= 0 else None for dim in shape]
    return helper.make_tensor_value_info(ref.name, type_code(ref.dtype), dims)
