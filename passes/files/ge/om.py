"""The ``.om`` container of a compiled model: a header, a table of parts, and a ModelDef among them."""

import struct
from collections.abc import Callable

from passes._support.cancelling import checkpoint
from passes._support.errors import FileError
from passes.files.ge.schema import decode_model
from passes.files.protobuf import EMPTY, Message, Value

MAGIC = b"IMOD"

_HEADER = struct.Struct("<4xI68xIB")
"""The header's size, the body's 32-bit length (0 in files with a wide table), the encrypted flag."""
_NARROW_TABLE = struct.Struct("<I"), struct.Struct("<III")
_WIDE_TABLE = struct.Struct("<I4x"), struct.Struct("<I4xQQ")
_MODEL_PART, _WEIGHTS_PART = 0, 1


def to_model(data: bytes) -> Message:
    """The first ModelDef, which has every graph, with its attributes unpacked and its weights in place."""
    parts = _parts(data)
    if _MODEL_PART not in parts:
        raise FileError("This compiled model has no graph among its parts.")
    model = _unpack_attributes(decode_model(bytes(parts[_MODEL_PART])))
    return _with_weights(model, parts[_WEIGHTS_PART]) if _WEIGHTS_PART in parts else model


def _parts(data: bytes) -> dict[int, memoryview]:
    """The first part of each type."""
    header_size, narrow_length, encrypted = _HEADER.unpack(_cut(data, 0, _HEADER.size, "header"))
    if encrypted:
        raise FileError("This compiled model is encrypted.")
    count_layout, row_layout = _NARROW_TABLE if narrow_length else _WIDE_TABLE
    (count,) = count_layout.unpack(_cut(data, header_size, count_layout.size, "part table"))
    table_start = header_size + count_layout.size
    table = _cut(data, table_start, count * row_layout.size, "part table")
    parts: dict[int, memoryview] = {}
    for kind, offset, size in row_layout.iter_unpack(table):
        if kind in (_MODEL_PART, _WEIGHTS_PART) and kind not in parts:
            what = "graph" if kind == _MODEL_PART else "weight data"
            parts[kind] = _cut(data, table_start + len(table) + offset, size, what)
    return parts


def _cut(data: bytes, offset: int, size: int, what: str) -> memoryview:
    if offset + size > len(data):
        raise FileError(
            f"Offset {offset:,}: the {what} takes {size:,} bytes, but the file ends at {len(data):,}. "
            "It may be cut off."
        )
    return memoryview(data)[offset : offset + size]


def _unpack_attributes(model: Message) -> Message:
    """Spell out the keys and string values that were replaced by indexes into the model's tables."""
    attributes = dict(model.entries("attr"))
    if "om_compress_version" not in attributes:
        return model
    tables = ("attr_name_enum", "attr_value_enum", "attrs_use_string_value")
    names, strings, uses = (attributes.get(key, EMPTY).child("list") for key in tables)
    is_indexed = [word == "true" for word in uses.texts("b")]

    def unpack(entry: Message) -> Message:
        key = entry.data("key")
        if not key.startswith(b"\0"):
            return entry
        index = 0
        for digit in reversed(key[1:9]):
            index = index * 127 + digit - 1
        value = entry.child("value")
        if 0 <= index < len(is_indexed) and is_indexed[index]:
            value = _spell_out(value, strings)
        return Message.of(key=_look_up(names, index), value=value)

    # The tables go, or a copy written as text would claim to be packed.
    spent = {key.encode() for key in (*tables, "om_compress_version")}
    kept = [entry for entry in model.children("attr") if entry.data("key") not in spent]
    return _rewrite(model.replace(attr=kept), "attr", unpack, {})


def _spell_out(value: Message, strings: Message) -> Message:
    if "i" in value:
        return Message.of(s=_look_up(strings, value.integer("i")))
    if indexes := value.child("list").integers("i"):
        words = [_look_up(strings, index) for index in indexes]
        return Message.of(list=Message.of(s=words, val_type="VT_LIST_STRING"))
    return value


def _look_up(table: Message, index: int) -> Value:
    words = table.values("s")
    if not 0 <= index < len(words):
        raise FileError(f"A packed attribute refers to entry {index:,} of a table of {len(words):,}.")
    return words[index]


def _with_weights(model: Message, weights: memoryview) -> Message:
    def fill(tensor: Message) -> Message:
        start, size = (tensor.child("desc").integer(name) for name in ("data_offset", "weight_size"))
        if tensor.data("data") or not 0 <= start < start + size <= len(weights):
            return tensor
        if (start, size) not in loaded:
            loaded[start, size] = bytes(weights[start : start + size])
        return tensor.replace(data=loaded[start, size])

    loaded: dict[tuple[int, int], bytes] = {}
    return _rewrite(model, "t", fill, {})


def _rewrite(
    message: Message, field: str, change: Callable[[Message], Message], done: dict[Message, Message]
) -> Message:
    """A copy in which every block of this field name, at any depth, has gone through ``change``."""
    if message not in done:
        checkpoint()
        fields: dict[str, list[Value]] = {}
        for name, values in message.fields.items():
            fields[name] = []
            for value in values:
                if isinstance(value, Message):
                    value = _rewrite(value, field, change, done)
                    value = change(value) if name == field else value
                fields[name].append(value)
        done[message] = Message(fields)
    return done[message]
