"""TorchAir's ``.pbtxt``: a GraphDef dressed as a TensorFlow graph, for TensorBoard.

Every attribute, and every descriptor under a key such as ``[i]x`` or ``[o]y``, is protobuf text
inside a string.
"""

import re

from passes._support.cancelling import with_checkpoints
from passes._support.errors import FileError
from passes.files.protobuf import EMPTY, Message, map_entry, parse

_NUMBERED = re.compile(r"(.*?)(\d{0,9})", re.DOTALL)


def to_model(graph: Message) -> Message:
    nodes = graph.children("node")
    # The older writer sorts every node's attributes by name. The newer one keeps the order of the ports.
    keys = ([key for key, _ in node.entries("attr")] for node in with_checkpoints(nodes))
    in_port_order = any(each != sorted(each) for each in keys)
    return Message.of(graph=Message.of(op=[_op(node, in_port_order) for node in with_checkpoints(nodes)]))


def _op(node: Message, in_port_order: bool) -> Message:
    attributes = {key: _unwrap(value) for key, value in node.entries("attr")}
    inputs = _take_descriptors(attributes, "[i]", "_input_name", in_port_order)
    outputs = _take_descriptors(attributes, "[o]", "_output_name", in_port_order)
    return Message.of(
        name=node.data("name"),
        type=node.data("op"),
        input=[_source(text).encode() for text in node.texts("input")],
        attr=[map_entry(key, value) for key, value in attributes.items()],
        input_desc=inputs,
        output_desc=outputs,
    )


def _source(text: str) -> str:
    if text.startswith("^"):
        return f"{text[1:]}:-1"
    return text if not text or re.search(r":-?\d+$", text) else f"{text}:0"


def _unwrap(value: Message) -> Message:
    if "s" not in value:
        return value
    try:
        return parse(value.text("s"))
    except FileError:
        return value  # a plain string, as in a graph from TensorFlow itself


def _take_descriptors(
    attributes: dict[str, Message], prefix: str, names_key: str, in_port_order: bool
) -> list[Message]:
    """Remove one side's descriptors from the attributes, and give them in port order.

    If they are sorted by name and nothing tells their order, they stay attributes.
    """
    names = [key.removeprefix(prefix) for key in attributes if key.startswith(prefix)]
    listed = attributes.get(f"{names_key}_key", EMPTY).child("list").texts("s")
    numbers = attributes.get(f"{names_key}_value", EMPTY).child("list").integers("i")
    port_of = dict(zip(listed, numbers, strict=False))
    if sorted(port_of.get(name, -1) for name in names) != list(range(len(names))):
        parts = {name: match for name in names if (match := _NUMBERED.fullmatch(name))}
        if len({match[1] for match in parts.values()}) <= 1:
            port_of = {name: int(match[2] or 0) for name, match in parts.items()}
        elif in_port_order:
            port_of = {name: port for port, name in enumerate(names)}
        else:
            attributes.update({prefix + name: Message.of(td=attributes[prefix + name]) for name in names})
            return []
    return [attributes.pop(prefix + name) for name in sorted(names, key=port_of.__getitem__)]
