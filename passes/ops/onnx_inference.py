"""The shape rule of last resort for a standard ONNX op: the onnx package's own inference, on one node."""

from __future__ import annotations

from typing import TYPE_CHECKING

from passes.ir import Expr, dtypes
from passes.ops.onnx_nodes import dtype_name, onnx_node
from passes.ops.registry import Call, Operand, Unsupported

if TYPE_CHECKING:
    from onnx import GraphProto, ValueInfoProto

_MAX_VALUE_ELEMENTS = 256
_IR_VERSION = 10


def inferred_by_onnx(call: Call) -> list[Operand]:
    """A dim that is no number goes in under a name, and so comes back where the op only passes it on."""
    import onnx

    proto, domain, opset = onnx_node(call)
    open_dims = (dim for each in call.inputs if each for dim in each.shape or () if not isinstance(dim, int))
    names = {dim: f"dim{number}" for number, dim in enumerate(dict.fromkeys(open_dims))}
    graph = onnx.GraphProto(node=[proto])
    for name, operand in zip(proto.input, call.inputs, strict=True):
        if operand:
            _add_input(graph, name, operand, names)
    imports = [onnx.helper.make_opsetid(*each) for each in ({"": 18} | {domain: opset}).items()]
    model = onnx.ModelProto(ir_version=_IR_VERSION, graph=graph, opset_import=imports)
    try:
        found = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.value_info
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError) as error:
        # It also refuses nodes that runtimes accept, so this is no proof that the node is wrong.
        cause = str(error).strip().rpartition("] ")[2]
        raise Unsupported(f"ONNX's own inference refuses it ({cause})") from None
    infos, dims = {each.name: each for each in found}, {name: dim for dim, name in names.items()}
    return [
        _result(call, infos[name], declared, dims) if name in infos else Operand(declared.dtype, None)
        for name, declared in zip(proto.output, call.outputs, strict=True)
    ]


def _add_input(graph: GraphProto, name: str, operand: Operand, names: dict[Expr, str]) -> None:
    import onnx

    if operand.dtype == "variant":
        raise Unsupported("an input is a sequence, an optional or a map")
    value = operand.value
    if value is not None and value.dtype != object and value.size <= _MAX_VALUE_ELEMENTS:
        graph.initializer.append(onnx.numpy_helper.from_array(value, name))
        return
    # Inference stops at an input without a type, though the shape seldom depends on it.
    code = onnx.TensorProto.STRING if operand.dtype == "string" else onnx.TensorProto.FLOAT
    if (kind := dtypes.describe(operand.dtype).numpy) is not None:
        code = onnx.helper.np_dtype_to_tensor_dtype(kind)
    shape = None if operand.shape is None else [names.get(dim, dim) for dim in operand.shape]
    graph.input.append(onnx.helper.make_tensor_value_info(name, code, shape))


def _result(call: Call, info: ValueInfoProto, declared: Operand, dims: dict[str, Expr]) -> Operand:
    tensor, dtype = info.type.tensor_type, declared.dtype
    is_typed = all(each.dtype != dtypes.UNDEFINED for each in call.inputs if each)
    if dtype == dtypes.UNDEFINED and is_typed and tensor.elem_type:
        dtype = dtype_name(tensor.elem_type)
    if not tensor.HasField("shape"):
        return Operand(dtype, None)
    shape = (
        dim.dim_value if dim.HasField("dim_value") else dims.get(dim.dim_param, -1)
        for dim in tensor.shape.dim
    )
    return Operand(dtype, tuple(call.dims.unknown() if isinstance(d, int) and d < 0 else d for d in shape))
