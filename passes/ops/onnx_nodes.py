"""What a node remembers of the ONNX node that it was read from, and ``onnx.X`` nodes as ONNX's own.

The onnx package is imported on first need, because that is slow.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from passes.ir import NO_ATTRS, UNKNOWN_DIM, UNKNOWN_RANK, Constant, Graph, Header, Node, Shape, dtypes
from passes.ops.registry import Call, Unsupported

if TYPE_CHECKING:
    from onnx import AttributeProto, NodeProto, TensorProto
    from onnx.defs import OpSchema

RECORD = "onnx"
"""The key, in the fields of a node or a header, of what the ONNX file said and the graph has no place for."""
DOMAIN = "_domain"
PREFIX = "onnx."

REDUCTIONS = ("ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp")
"""They keep ONNX's name, but have the inputs and attributes of our other reductions."""
_INPUTS_SINCE = {"TopK": 10, "Upsample": 9, "Clip": 11, "Pad": 11, "Split": 13} | dict.fromkeys(
    REDUCTIONS, 18
)
"""The reader turns attributes of these ops into the inputs that they have from this opset on."""
_HIGHEST_OPSET = 2**31 - 1
_RESPELLED = {"object": "string", "float4_e2m1fn": "float4_e2m1", "float8_e8m0fnu": "float8_e8m0"}


class OnnxNode(NamedTuple):
    proto: NodeProto
    """Its tensors are called ``input0``, ``output0`` and so on, after our ports."""
    domain: str
    opset: int


def record_of(holder: Node | Header) -> Mapping[str, Any]:
    """Empty for what was not read from ONNX, and in Graph JSON that an earlier release saved."""
    record = holder.fields.get(RECORD)
    return record if isinstance(record, Mapping) else NO_ATTRS


def without_record(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key != RECORD}


def opset_of(node: Node) -> int | None:
    """The version of its domain that the node was read under."""
    opset = record_of(node).get("opset")
    return opset if isinstance(opset, int) else None


def is_input_default(node: Node) -> bool:
    """Whether this Const is only the default of a model input, which the caller may replace."""
    return bool(record_of(node).get("is_default"))


def replacement_shape(graph: Graph, node: Node) -> Shape | None:
    """The shape that a caller may give in place of this Const. Before IR version 4, none may."""
    record = record_of(graph.header)
    if not is_input_default(node) or record.get("model", {}).get("ir_version", 0) < 4:
        return None
    for each in record.get("graphs", {}).get(node.scope, {}).get("input", ()):
        declared = each.get("type", {}).get("tensor_type", {})
        if each.get("name") == node.tensors[0].name and "shape" in declared:
            return tuple(dim.get("dim_value", UNKNOWN_DIM) for dim in declared["shape"].get("dim", ()))
    return UNKNOWN_RANK


def onnx_name(op: str) -> str:
    """``Conv`` for ``onnx.Conv``, ``onnx.v6.Conv`` and ``onnx.com.microsoft.nchwc.Conv``."""
    return op.rpartition(".")[2]


@lru_cache(maxsize=256)
def dtype_name(code: int) -> str:
    """Our name for one of ONNX's element types."""
    import onnx

    try:
        name = onnx.helper.tensor_dtype_to_np_dtype(code).name
    except KeyError:
        return dtypes.UNDEFINED
    return _RESPELLED.get(name, name)


@lru_cache(maxsize=4096)
def schema_of(name: str, opset: int | None = None, domain: str = "") -> OpSchema | None:
    """Without an opset, the latest."""
    import onnx

    version = _HIGHEST_OPSET if opset is None else min(max(opset, 1), _HIGHEST_OPSET)
    try:
        return onnx.defs.get_schema(name, version, domain)
    except onnx.defs.SchemaError:
        return None


def onnx_node(call: Call) -> OnnxNode:
    """Of a node whose op is spelt ``onnx.X``. If it does not remember its opset, the latest is taken."""
    import onnx

    name, domain, attrs = onnx_name(call.op), call.domain, dict(call.attrs)
    opset = call.opset or _latest_opset(name, domain)
    if not domain:
        opset = max(opset, _INPUTS_SINCE.get(name, 1))
        if "keep_dims" in attrs:
            attrs["keepdims"] = attrs.pop("keep_dims")
    proto = onnx.NodeProto(
        op_type=name,
        domain=domain,
        input=[f"input{index}" if each else "" for index, each in enumerate(call.inputs)],
        output=[f"output{index}" for index in range(len(call.outputs))],
        attribute=attribute_protos(attrs, schema_of(name, opset, domain)),
    )
    return OnnxNode(proto, domain, opset)


def _latest_opset(name: str, domain: str) -> int:
    schema = schema_of(name, domain=domain)
    return schema.since_version if schema else 1


def attribute_protos(
    attrs: Mapping[str, Any], schema: OpSchema | None, record: Mapping[str, Any] = NO_ATTRS
) -> list[AttributeProto]:
    """Without our own notes, which start with an underscore. The schema, if any, decides the types."""
    import onnx

    verbatim, theirs = record.get("verbatim", NO_ATTRS), record.get("underscored", ())
    protos = []
    for name, value in attrs.items():
        if name in verbatim and verbatim[name][0] == value:
            protos.append(onnx.AttributeProto.FromString(verbatim[name][1]))
        elif not name.startswith("_") or name in theirs:
            declared: Any = schema.attributes.get(name) if schema else None
            protos.append(_attribute_proto(name, value, declared.type.name if declared else ""))
    return protos


def _attribute_proto(name: str, value: Any, kind: str) -> AttributeProto:
    import onnx
    from google.protobuf import text_format

    def item(each: Any) -> Any:
        if isinstance(each, Constant):
            return tensor_proto(each)
        if kind == "TYPE_PROTO":
            return text_format.Parse(each, onnx.TypeProto())
        return float(each) if kind.startswith("FLOAT") else int(each) if isinstance(each, int) else each

    try:
        if isinstance(value, str | bytes) or not isinstance(value, Sequence):
            return onnx.helper.make_attribute(name, item(value))
        if not value:
            return onnx.AttributeProto(name=name, type=kind or "INTS")
        return onnx.helper.make_attribute(name, [item(each) for each in value])
    except (TypeError, ValueError, text_format.ParseError):
        raise Unsupported(f"ONNX cannot hold the value of its attribute {name}") from None


def tensor_proto(constant: Constant) -> TensorProto:
    import onnx

    if (array := constant.array()) is None:
        raise Unsupported("the values of its constant are not known")
    return onnx.numpy_helper.from_array(array)
