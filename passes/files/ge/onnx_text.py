"""``ge_onnx`` dumps: a ModelDef flattened into the shape of an ONNX model, folded back here."""

import re
from collections import defaultdict

from passes._support import json_text
from passes._support.cancelling import with_checkpoints
from passes._support.errors import FileError, within
from passes.files.ge import atc_json
from passes.files.protobuf import EMPTY, Message, Value, map_entry, parse
from passes.ir import UNKNOWN_RANK

_SIDES = ("input", "output")
_PORT_FIELD = re.compile(r"(input|output)_desc_(.+):(\d{1,9})(?:_(\d{1,9}))?")
_PORT_AS_JSON = re.compile(r"(input|output)_desc_(\d{1,9})")
_TENSOR_FIELD = re.compile(r"(.+)_desc_(dtype|shape|layout|device_type)")
_ROW = re.compile(r"(.+)_(\d{1,9})")
_OP_FIELDS = frozenset((
    "id", "stream_id", "input_name", "src_name", "src_index", "dst_name", "dst_index",
    "input_i", "output_i", "workspace", "workspace_bytes", "is_input_const",
))  # fmt: skip
_FLAG_FIELDS = ("is_input_const", "reuse_input", "input_tensor", "output_tensor", "has_out_attr")
_TEXT_FIELDS = frozenset((
    "name", "dtype", "layout", "device_type", "cmps_tab", "origin_dtype", "origin_layout", "attr_groups",
))  # fmt: skip
_ORIGIN_ATTRIBUTES = {
    "origin_dtype": "origin_data_type",
    "origin_shape": "origin_shape",
    "origin_layout": "origin_format",
}
_SINGLE_ZEROS: dict[str, tuple[str, Value]] = {"INT": ("i", "0"), "FLOAT": ("f", "0"), "STRING": ("s", b"")}
_LIST_FIELDS = {"INTS": "ints", "FLOATS": "floats", "STRINGS": "strings"}


def is_ge_onnx(message: Message) -> bool:
    nodes = message.child("graph").children("node")
    return message.text("producer_name") == "GE" or any(n.text("op_type").startswith("ge:") for n in nodes)


def to_model(onnx_model: Message) -> Message:
    root = onnx_model.child("graph")
    holders = [node for node in root.children("node") if _is_holder(node)]
    bodies = [holder.child("attribute").child("g").replace(name=holder.data("name")) for holder in holders]
    unclaimed = {body.data("name") for body in bodies}
    return Message.of(graph=[_graph(graph, unclaimed) for graph in (root, *bodies)])


def _is_holder(node: Message) -> bool:
    return node.text("op_type") == "subgraph"


def _graph(graph: Message, unclaimed: set[bytes]) -> Message:
    ops = []
    for node in with_checkpoints(graph.children("node")):
        if not _is_holder(node):
            with within(f"Node {node.text('name')!r}"):
                ops.append(_op(node).replace(subgraph_name=_claim_subgraph(node, unclaimed)))
    return Message.of(name=graph.data("name"), op=ops)


def _claim_subgraph(node: Message, unclaimed: set[bytes]) -> bytes | None:
    """The file names no owners, but a PartitionedCall is named after its subgraph."""
    name = node.data("name").rpartition(b"_PartitionedCall")[0]
    if node.text("op_type") != "ge:PartitionedCall" or name not in unclaimed:
        return None
    unclaimed.remove(name)
    return name


def _op(node: Message) -> Message:
    fields: dict[str, list[Value]] = {}
    attributes: dict[str, Message] = {}
    ports: dict[str, defaultdict[int, _Descriptor]] = {side: defaultdict(_Descriptor) for side in _SIDES}
    for attribute in node.children("attribute"):
        name, value = attribute.text("name"), _attribute_value(attribute)
        if match := _PORT_FIELD.fullmatch(name):
            ports[match[1]][int(match[3])].add(match[2], value, row=match[4])
        elif match := _PORT_AS_JSON.fullmatch(name):
            ports[match[1]][int(match[2])].add_json(value.text("s"))
        elif name == "attr_groups":
            fields[name] = [parse(value.text("s"))]
        elif name in _OP_FIELDS:
            fields[name] = _field_values(name, value)
        else:
            attributes[name] = value
    for side, described in ports.items():
        count = attributes.pop(f"{side}_desc_nums", EMPTY).integer("i")
        count = max(count, max(described, default=-1) + 1)
        if count > len(node.values("attribute")) + len(node.values(side)):
            raise FileError(f"It claims {count:,} {side}s, far more than it describes.")
        fields[f"{side}_desc"] = [described[port].message() for port in range(count)]
    _gather_tensors(attributes)
    _gather_rows(attributes)
    return Message({name: values for name, values in fields.items() if values}).replace(
        name=node.data("name"),
        type=node.data("op_type").removeprefix(b"ge:"),
        input=node.values("input"),
        attr=[map_entry(key, value) for key, value in attributes.items()],
    )


def _attribute_value(attribute: Message) -> Message:
    """An ONNX attribute as an AttrDef. ONNX leaves a zero out, so its type says which zero."""
    kind = attribute.text("type")
    if kind in _LIST_FIELDS:
        items = {_SINGLE_ZEROS[kind[:-1]][0]: attribute.values(_LIST_FIELDS[kind])}
        return Message.of(list=Message.of(**items, val_type=f"VT_LIST_{kind[:-1]}"))
    if kind in _SINGLE_ZEROS:
        field, zero = _SINGLE_ZEROS[kind]
        return Message.of(**{field: attribute.values(field) or zero})
    return attribute.replace(name=None, type=None)


def _field_values(name: str, value: Message) -> list[Value]:
    """An AttrDef as the values of a plain field, where a single zero is left out."""
    holder = value.child("list") if "list" in value else value
    items = [*holder.values("i"), *holder.values("s")]
    if "list" not in value and items in (["0"], [b""]):
        return []
    return ["false" if item == "0" else "true" for item in items] if name in _FLAG_FIELDS else items


def _gather_tensors(attributes: dict[str, Message]) -> None:
    """Replace ``value_desc_dtype``, ``value_data`` and their like by one tensor attribute."""
    descriptors: defaultdict[str, _Descriptor] = defaultdict(_Descriptor)
    for key in list(attributes):
        if match := _TENSOR_FIELD.fullmatch(key):
            descriptors[match[1]].add(match[2], attributes.pop(key))
    for name, descriptor in descriptors.items():
        data = attributes.pop(f"{name}_data", EMPTY).data("s")
        attributes[name] = Message.of(t=Message.of(desc=descriptor.message(), data=data or None))


def _gather_rows(attributes: dict[str, Message]) -> None:
    """Replace the lists of integers ``paddings_0``, ``paddings_1`` and so on by one list of lists."""
    tables: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for key, value in attributes.items():
        if (match := _ROW.fullmatch(key)) and value.child("list").text("val_type") == "VT_LIST_INT":
            tables[match[1]][int(match[2])] = key
    for name, keys in tables.items():
        if name not in attributes and keys.keys() == set(range(len(keys))):
            attributes[name] = _nested({row: attributes.pop(key).child("list") for row, key in keys.items()})


def _nested(rows: dict[int, Message]) -> Message:
    lists = [Message.of(list_i=rows[row].values("i")) for row in sorted(rows)]
    return Message.of(list_list_int=Message.of(list_list_i=lists))


class _Descriptor:
    """A tensor descriptor being gathered from flat attributes."""

    def __init__(self) -> None:
        self.fields: dict[str, list[Value]] = {}
        self.attributes: dict[str, Message] = {}
        self.rows: defaultdict[str, dict[int, Message]] = defaultdict(dict)

    def add(self, name: str, value: Message, row: str | None = None) -> None:
        if row is not None:
            self.rows[name.removeprefix("attr_")][int(row)] = value.child("list")
        elif name == "attr_groups":
            self.fields[name] = [parse(value.text("s"))]
        elif name.startswith("attr_"):
            self.attributes[name.removeprefix("attr_")] = value
        elif name in _ORIGIN_ATTRIBUTES:
            if value.text("s") != "DT_UNDEFINED":
                self.attributes[_ORIGIN_ATTRIBUTES[name]] = value
        elif name == "shape":
            self.fields[name] = [Message.of(dim=value.child("list").values("i"))]
        elif name.isidentifier() and (values := _field_values(name, value)):
            self.fields[name] = values

    def add_json(self, text: str) -> None:
        """A side with 20 or more ports has a JSON object for each, with attributes as protobuf text."""
        document = json_text.parse(text.replace("\t", " "))  # An editor may have turned indents into tabs.
        if not isinstance(document, dict):
            raise FileError("A port's description should be a JSON object.")
        for key, content in document.items():
            name = re.sub(r"^(input|output)_desc_|:\d+$", "", key)
            if isinstance(content, str) and name not in _TEXT_FIELDS:
                self.attributes[name.removeprefix("attr_")] = parse(content)
                continue
            items = content if isinstance(content, list) else [content]
            is_text = any(isinstance(item, str) for item in items)
            value = atc_json.to_model({"s" if is_text else "i": [_plain(item) for item in items]})
            self.add(name, Message.of(list=value) if isinstance(content, list) else value)

    def message(self) -> Message:
        attributes = self.attributes | {name: _nested(rows) for name, rows in self.rows.items()}
        if not (self.fields or attributes):
            return Message.of(shape=Message.of(dim=UNKNOWN_RANK), layout=b"ND")
        return Message(self.fields).replace(attr=[map_entry(key, value) for key, value in attributes.items()])


def _plain(item: object) -> object:
    return int(item) if isinstance(item, bool) else item
