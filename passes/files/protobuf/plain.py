"""Fields that nothing here interprets, as plain values that can be shown, saved and written back."""

import re
from collections.abc import Container, Mapping
from typing import Any

from passes._support.errors import FileError
from passes.files.protobuf.message import Message, Value, to_value
from passes.ir import Tagged

WORD = "word"
"""Tags what is written without quotes: an enum name or a float."""

_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,19})")
_FLAGS = {"true": True, "false": False}
_FIELD_NAME = re.compile(r"[A-Za-z0-9_]+|\[[\w./]+\]")
_BARE_WORD = re.compile(r"[-+]?[\w.][\w.+-]*")


def to_plain(message: Message, skip: Container[str] = (), repeated: Container[str] = ()) -> dict[str, Any]:
    """A block becomes a dict, and a field that is ``repeated`` or has several values a tuple."""
    plain: dict[str, Any] = {}
    for name, values in message.fields.items():
        if values and name not in skip:
            is_list = len(values) > 1 or name in repeated
            plain[name] = tuple(map(_plain_value, values)) if is_list else _plain_value(values[0])
    return plain


def _plain_value(value: Value) -> Any:
    if isinstance(value, Message):
        return to_plain(value)
    if isinstance(value, bytes):
        return text_or_bytes(value)
    if value in _FLAGS:
        return _FLAGS[value]
    return int(value) if _DECIMAL.fullmatch(value) else Tagged(WORD, value)


def text_or_bytes(raw: bytes) -> str | bytes:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw


def from_plain(plain: Mapping[str, Any]) -> Message:
    fields = {}
    for name, content in plain.items():
        items = content if isinstance(content, tuple | list) else [content]
        if not _FIELD_NAME.fullmatch(name):
            raise FileError(f"{name!r} cannot be the name of a protobuf field.")
        if items:
            fields[name] = [_field_value(name, item) for item in items]
    return Message(fields)


def _field_value(name: str, item: Any) -> Value:
    match item:
        case Mapping():
            return from_plain(item)
        case str():
            return item.encode()
        case bytes() | int() | float():
            return to_value(item)
        case Tagged(value=str(word)) if _BARE_WORD.fullmatch(word):
            return word
    raise FileError(f"Field {name!r} holds {item!r}, which protobuf text cannot.")
