"""What an ONNX file says that the graph has no place for, kept in fields so that it can be written back."""

from collections.abc import Collection, Mapping
from typing import Any

from google.protobuf.message import Message
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto

from passes.files.onnx_model import scopes
from passes.files.onnx_model.draft import Draft
from passes.files.onnx_model.fingerprints import fingerprint
from passes.files.onnx_model.values import text
from passes.ops.onnx_nodes import PREFIX

_NODE_CORE = ("input", "output", "name", "op_type", "domain", "attribute")
_GRAPH_CONTENT = ("node", "initializer", "sparse_initializer", "value_info")
_NUMBERS = (AttributeProto.INT, AttributeProto.FLOAT)


def plain(message: Message, without: Collection[str] = ()) -> dict[str, Any]:
    """A message as the keywords of its constructor."""

    def converted(value: Any, is_text: bool) -> Any:
        return plain(value) if isinstance(value, Message) else text(value) if is_text else value

    fields = {}
    for field, value in message.ListFields():
        if field.name not in without:
            is_text = field.type == field.TYPE_STRING
            is_one = isinstance(value, Message | str | bytes | int | float)
            fields[field.name] = (
                converted(value, is_text) if is_one else tuple(converted(each, is_text) for each in value)
            )
    return fields


def keywords(value: Any) -> Any:
    """What `plain` gave, in the dicts and lists that protobuf asks for."""
    if isinstance(value, Mapping):
        return {key: keywords(each) for key, each in value.items()}
    return [keywords(each) for each in value] if isinstance(value, tuple | list) else value


def of_model(proto: ModelProto, graphs: Mapping[str, Any]) -> dict[str, Any]:
    record: dict[str, Any] = {
        "model": plain(proto, ("graph", "functions", "training_info")),
        "graphs": graphs,
        "fingerprint": fingerprint(proto.graph),
    }
    if proto.functions:
        record["functions"] = tuple(each.SerializeToString() for each in proto.functions)
    return record


def of_graph(proto: GraphProto) -> dict[str, Any]:
    """Its name, notes, inputs and outputs. The types of inner tensors are many, so they stay packed."""
    record = plain(proto, _GRAPH_CONTENT)
    if proto.value_info:
        record["value_info"] = GraphProto(value_info=proto.value_info).SerializeToString()
    return record


def of_initializer(proto: TensorProto, *, is_sparse: bool, is_default: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"initializer": "sparse" if is_sparse else "dense"}
    if is_default:
        record["is_default"] = True
    if proto.doc_string or proto.metadata_props:
        notes = TensorProto(doc_string=text(proto.doc_string) or None, metadata_props=proto.metadata_props)
        record["notes"] = plain(notes)
    return record


def of_node(proto: NodeProto, name: str, read: Draft, translated: Draft) -> dict[str, Any]:
    """Only what the translated node does not say itself."""
    record: dict[str, Any] = {"op": text(proto.op_type), "opset": read.opset}
    if translated.op != record["op"] and not translated.op.startswith(PREFIX):
        record["read_as"] = translated.op
    if proto.domain:
        record["domain"] = text(proto.domain)
    if not proto.name:
        record["unnamed"] = name
    if not len(proto.input) == len(read.inputs) == len(translated.inputs):
        record["inputs"] = tuple(map(text, proto.input))
    if len(proto.output) != len(read.outputs):
        record["outputs"] = len(proto.output)
    if proto.doc_string or proto.metadata_props or proto.overload or proto.device_configurations:
        record["notes"] = plain(proto, _NODE_CORE)
    if translated.op == "Const":
        (attribute,) = proto.attribute
        return record | {"attribute": text(attribute.name), "tensor": text(attribute.t.name)}
    if translated.attrs != read.attrs or (read.attrs and not translated.op.startswith(PREFIX)):
        record["attrs"] = read.attrs
    if proto.attribute:
        record |= _of_attributes(proto, read.attrs)
    return record


def _of_attributes(proto: NodeProto, attrs: Mapping[str, Any]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for attribute in proto.attribute:
        name = text(attribute.name)
        if attribute.type in scopes.GRAPH_KINDS:
            record["bodies"] = tuple(role for role, _ in scopes.bodies(proto))
            record["order"] = tuple(text(each.name) for each in proto.attribute)
        elif not _follows_from(attrs.get(name), attribute):
            record.setdefault("verbatim", {})[name] = (attrs.get(name), attribute.SerializeToString())
        elif name.startswith("_"):
            record["underscored"] = (*record.get("underscored", ()), name)
    return record


def _follows_from(value: Any, attribute: AttributeProto) -> bool:
    """Whether the value tells all of the attribute. An empty list, for one, does not tell its type."""
    kind = attribute.type
    if attribute.doc_string or attribute.ref_attr_name:
        return False
    if kind in (AttributeProto.STRING, AttributeProto.STRINGS):
        return value != () and "\ufffd" not in "".join(value)
    if kind == AttributeProto.TENSOR:
        return attribute.t.data_location == TensorProto.EXTERNAL
    return kind in _NUMBERS or (kind in (AttributeProto.INTS, AttributeProto.FLOATS) and value != ())
