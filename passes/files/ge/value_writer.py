"""Writing attribute values as AttrDef messages."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from passes._support.errors import FileError
from passes._support.slow_imports import sympy
from passes.files.ge import schema
from passes.files.ge.values import CLASH_PREFIX, DESCRIPTOR_FIELDS, OPAQUE, UNKNOWN_FIELD
from passes.files.protobuf import EMPTY, Message, Value, map_entry
from passes.files.protobuf.message import to_value
from passes.files.protobuf.plain import WORD, from_plain
from passes.ir import NO_ATTRS, Constant, DTypeCode, Shape, Tagged, dtypes, expressions

_LIST_TYPES = {
    "s": "STRING", "i": "INT", "f": "FLOAT", "b": "BOOL", "bt": "BYTES", "t": "TENSOR",
    "na": "NAMED_ATTRS", "dt": "DATA_TYPE",
}  # fmt: skip


def attribute_entries(
    attributes: Mapping[str, Any], empty_lists: Mapping[str, Mapping[str, Any]] = NO_ATTRS
) -> list[Message]:
    """``empty_lists`` gives the AttrDef of attributes that were read as an empty list of some type."""
    entries = []
    for key, value in sorted(attributes.items()):
        try:
            is_empty = isinstance(value, tuple | list) and not value
            if is_empty and key in empty_lists:
                entries.append(map_entry(key, from_plain(empty_lists[key])))
            elif is_empty and key.endswith(("shape_range", "value_range")):
                entries.append(map_entry(key, Message.of(list_list_int=EMPTY)))
            else:
                entries.append(map_entry(key, _attribute(value)))
        except FileError as error:
            raise FileError(f"Attribute {key!r}: {error}") from None
    return entries


def descriptor(dtype: str, shape: Shape, details: Mapping[str, Any]) -> Message:
    """The inverse of `ValueReader.details`."""
    fields, attributes = {}, {}
    for key, value in details.items():
        if isinstance(value, Tagged) and value.kind == UNKNOWN_FIELD:
            fields[key] = value.value
        elif key in DESCRIPTOR_FIELDS:
            fields[key] = value
        else:
            plain_key = key.removeprefix(CLASH_PREFIX)
            attributes[plain_key if plain_key in DESCRIPTOR_FIELDS else key] = value
    if dtype != dtypes.UNDEFINED:
        fields["dtype"] = Tagged(WORD, dtype if dtype.isdigit() else dtypes.describe(dtype).compiler_name)
    message = from_plain(fields).replace(shape=Message.of(dim=shape), attr=attribute_entries(attributes))
    return schema.in_order(message, "TensorDescriptor")


def _attribute(value: Any) -> Message:
    match value:
        case None:
            return EMPTY
        case Tagged(kind=kind, value=Mapping() as fields) if kind == OPAQUE:
            return from_plain(fields)
        case tuple() | list() if value and all(isinstance(row, tuple | list) for row in value):
            return _list_of_lists(value)
        case tuple() | list():
            return Message.of(list=_list(value))
    kind, item = _item(value)
    return Message({kind: [item]})


def _list_of_lists(rows: Sequence[Sequence[Any]]) -> Message:
    items = [item for row in rows for item in row]
    if not all(isinstance(item, int | float) for item in items):
        raise FileError("ge_proto text has lists of lists only for numbers.")
    if all(isinstance(item, int) for item in items):
        lists = [Message.of(list_i=[int(item) for item in row]) for row in rows]
        return Message.of(list_list_int=Message.of(list_list_i=lists))
    lists = [Message.of(list_f=[float(item) for item in row]) for row in rows]
    return Message.of(list_list_float=Message.of(list_list_f=lists))


def _list(values: Sequence[Any]) -> Message:
    items = [_item(value) for value in values]
    kinds = {"na" if kind == "func" else kind for kind, _ in items} or {"i"}
    kind = "f" if kinds == {"i", "f"} else min(kinds)
    if kind not in _LIST_TYPES or (len(kinds) > 1 and kinds != {"i", "f"}):
        raise FileError("ge_proto text has no such list. Save the graph as Graph JSON.")
    return Message.of(**{kind: [item for _, item in items]}, val_type=f"VT_LIST_{_LIST_TYPES[kind]}")


def _item(value: Any) -> tuple[str, Value]:
    """The AttrDef field that holds a single value, and its content."""
    value = value.item() if isinstance(value, np.generic) else value
    match value:
        case bool():
            return "b", to_value(value)
        case int():
            return "dt" if isinstance(value, DTypeCode) else "i", str(int(value))
        case float() | bytes():
            return "f" if isinstance(value, float) else "bt", to_value(value)
        case str():
            return "s", value.encode()
        case Tagged(kind="s", value=bytes(raw)):
            return "s", raw
        case Tagged(kind="expression", value=str(text)):
            return "expression", text.encode()
        case sympy.Expr():
            return "expression", expressions.to_text(value).encode()
        case Tagged(kind="func", value={"name": str(name), "attr": Mapping() as attributes}):
            return "func", Message.of(name=name.encode(), attr=attribute_entries(attributes))
        case Mapping():
            return "func", Message.of(attr=attribute_entries(value))
        case Constant():
            return "t", _tensor(value)
    kind = value.kind if isinstance(value, Tagged) else type(value).__name__
    raise FileError(f"ge_proto text cannot hold a value of the kind {kind!r}. Save the graph as Graph JSON.")


def _tensor(constant: Constant) -> Message:
    details = dict(constant.attrs) or {"layout": "ND"}
    data, array = details.pop("data", None), constant.array()
    if array is not None:
        if array.dtype.kind in "OUS" or array.itemsize * 8 != dtypes.describe(constant.dtype).bits:
            raise FileError(f"Constants of {constant.dtype} cannot be packed. Save the graph as Graph JSON.")
        data = array.tobytes()
    return Message.of(desc=descriptor(constant.dtype, constant.shape, details), data=data or None)
