"""Reading attribute values (AttrDef messages), constants among them."""

from collections.abc import Callable
from functools import cache, partial
from math import prod
from typing import Any

import numpy as np

from passes._support.errors import FileError
from passes.files import limits, side_files
from passes.files.ge import schema
from passes.files.protobuf import Message, Value
from passes.files.protobuf.message import as_bytes, as_flag, as_float, as_integer, as_message, as_text
from passes.files.protobuf.plain import text_or_bytes, to_plain
from passes.files.side_files import Folder, SideFile
from passes.ir import Array, Constant, DTypeCode, Shape, Tagged, dtypes

OPAQUE = "protobuf"
"""Tags an AttrDef that is kept as it came: a graph, a descriptor, or a kind from a later release."""
UNKNOWN_FIELD = "field"
"""Tags a descriptor's field from a later release, to tell it from the attributes beside it."""
DESCRIPTOR_FIELDS = frozenset(schema.field_names("TensorDescriptor"))
CLASH_PREFIX = "attr."
"""Goes ahead of a descriptor's attribute that is named like one of its fields."""

_DTYPE_BY_COMPILER_NAME = {dtype.compiler_name: dtype.name for dtype in dtypes.BY_NAME.values()}
_FLOAT32_MAX = float(np.finfo(np.float32).max)


class ValueReader:
    """Converts each distinct message once, so that equal attributes share one value."""

    def __init__(self, folder: Folder | None = None) -> None:
        self._folder = folder
        self._entries: dict[Value, tuple[str, Any]] = {}
        self._items: dict[str, Callable[[Value, str], Any]] = {
            "s": _string, "i": as_integer, "f": _float32, "b": as_flag, "bt": as_bytes, "dt": _dtype_code,
            "t": self._constant, "func": self._named, "na": self._named, "expression": _expression,
        }  # fmt: skip

    def attributes(self, owner: Message) -> dict[str, Any]:
        known = self._entries
        return dict([known.get(entry) or self._entry(entry) for entry in owner.values("attr")])

    def _entry(self, entry: Value) -> tuple[str, Any]:
        message = as_message(entry, "attr")
        key = message.text("key")
        try:
            self._entries[entry] = key, self.value(message.child("value"))
        except FileError as error:
            raise FileError(f"Attribute {key!r}: {error}") from None
        return self._entries[entry]

    def value(self, attribute: Message) -> Any:
        match list(attribute.fields.items()):
            case [(kind, [item])] if kind in self._items:
                return self._items[kind](item, kind)
            case [("list", [Message() as items])] if (listed := self._list(items)) is not None:
                return listed
            case [("list_list_int", [Message() as rows])]:
                return tuple(tuple(row.integers("list_i")) for row in rows.children("list_list_i"))
            case [("list_list_float", [Message() as rows])]:
                lists = (row.values("list_f") for row in rows.children("list_list_f"))
                return tuple(tuple(_float32(item, "list_f") for item in row) for row in lists)
        return Tagged(OPAQUE, to_plain(attribute))

    def _list(self, items: Message) -> tuple[Any, ...] | None:
        """Many lists state no type, so go by which of the fields is filled."""
        match [kind for kind, values in items.fields.items() if values and kind != "val_type"]:
            case []:
                return ()
            case [kind] if kind in self._items:
                return tuple([self._items[kind](item, kind) for item in items.values(kind)])
        return None

    def _named(self, value: Value, field: str) -> Any:
        named = as_message(value, field)
        name, attributes = named.text("name"), self.attributes(named)
        return Tagged("func", {"name": name, "attr": attributes}) if name else attributes

    def details(self, descriptor: Message) -> dict[str, Any]:
        """A descriptor's attributes and its fields in one mapping, without dtype and shape."""
        details = self.attributes(descriptor)
        for key in sorted(DESCRIPTOR_FIELDS.intersection(details)):
            details[CLASH_PREFIX + key] = details.pop(key)
        for name, value in to_plain(descriptor, skip=("dtype", "shape", "attr")).items():
            details[name] = value if name in DESCRIPTOR_FIELDS else Tagged(UNKNOWN_FIELD, value)
        return details

    def _constant(self, value: Value, field: str) -> Constant:
        tensor = as_message(value, field)
        descriptor, data = tensor.child("desc"), tensor.data("data")
        dtype, shape, details = dtype_of(descriptor), shape_of(descriptor), self.details(descriptor)
        size = _size_in_bytes(dtype, shape)
        location = details.get("location")
        if len(data) == size:
            return Constant(dtype, shape, partial(_array, data, dtype, shape), details)
        if size and not data and self._folder and isinstance(location, str):
            fetch = cache(partial(_whole_file, side_files.find(self._folder, location), size, dtype, shape))
            return Constant(dtype, shape, fetch, details)
        # Strings, packed bits and data that does not fit its shape stay raw.
        return Constant(dtype, shape, None, {**details, "data": data} if data else details)


def dtype_of(descriptor: Message) -> str:
    word = descriptor.text("dtype") or "0"
    if word.isascii() and word.isdigit() and len(word) < 3 and int(word) < len(schema.DATA_TYPES):
        word = schema.DATA_TYPES[int(word)]
    return _DTYPE_BY_COMPILER_NAME.get(word.upper()) or word.lower().removeprefix("dt_")


def shape_of(descriptor: Message) -> Shape:
    shape = tuple(descriptor.child("shape").integers("dim"))
    limits.check(len(shape), limits.MAX_RANK, "dimensions")
    return shape


def _string(value: Value, field: str) -> str | Tagged:
    text = text_or_bytes(as_bytes(value, field))
    return text if isinstance(text, str) else Tagged("s", text)


def _expression(value: Value, field: str) -> Tagged:
    return Tagged("expression", as_text(value, field))


def _dtype_code(value: Value, field: str) -> DTypeCode:
    return DTypeCode(as_integer(value, field))


def _float32(value: Value, field: str) -> float:
    """The shortest decimal with the same 32 bits, so that text and binary files agree."""
    number = as_float(value, field)
    return float(str(np.float32(number))) if abs(number) <= _FLOAT32_MAX else number


def _size_in_bytes(dtype: str, shape: Shape) -> int | None:
    """None unless the stored bytes are those of a NumPy array."""
    described = dtypes.describe(dtype)
    if not described.bits or described.bits % 8 or described.numpy is None or min(shape, default=0) < 0:
        return None
    if prod(filter(None, shape)) > limits.MAX_ARCHIVE_BYTES:
        return None
    return dtypes.size_in_bytes(dtype, prod(shape))


def _array(data: bytes, dtype: str, shape: Shape) -> Array:
    return np.frombuffer(data, dtypes.describe(dtype).numpy).reshape(shape)


def _whole_file(file: SideFile, size: int, dtype: str, shape: Shape) -> Array | None:
    """A large ``.air`` model keeps each weight in a file of its own. An unknown value is normal."""
    return _array(file.read(0, size), dtype, shape) if file.size == size else None
