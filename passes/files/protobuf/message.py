"""A protobuf message with no schema: whoever reads a field says what type it should have."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from passes._support.errors import FileError

Value: TypeAlias = "Message | bytes | str"
"""A block, a quoted string, or a bare word: a number, ``true`` or an enum name."""
Given: TypeAlias = "Value | int | float | Sequence[Value | int | float] | None"

_INTEGER = re.compile(r"([-+]?)(?:0[xX]([0-9a-fA-F]{1,16})|0([0-7]{1,22})|([0-9]{1,20}))")
_FLAGS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class Message:
    """Fields by name, each with its values in file order. A missing single field reads as zero.

    The text reader gives equal blocks one Message. So never change one, and cache by identity.
    """

    __slots__ = ("fields",)

    def __init__(self, fields: dict[str, list[Value]]) -> None:
        self.fields = fields

    @classmethod
    def of(cls, **fields: Given) -> Message:
        """A message to write. Bytes are quoted, text is a bare word; None and [] are left out."""
        return EMPTY.replace(**fields)

    def replace(self, **fields: Given) -> Message:
        """A copy with these fields set, or left out, as in `of`."""
        built = dict(self.fields)
        for name, given in fields.items():
            items = [given] if isinstance(given, Message | bytes | str | int | float) else given
            if items:
                built[name] = [to_value(item) for item in items]
            else:
                built.pop(name, None)
        return Message(built)

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def values(self, name: str) -> Sequence[Value]:
        return self.fields.get(name, ())

    def child(self, name: str) -> Message:
        values = self.fields.get(name)
        return as_message(values[-1], name) if values else EMPTY

    def children(self, name: str) -> list[Message]:
        return [as_message(value, name) for value in self.values(name)]

    def data(self, name: str) -> bytes:
        values = self.fields.get(name)
        return as_bytes(values[-1], name) if values else b""

    def text(self, name: str) -> str:
        values = self.fields.get(name)
        return as_text(values[-1], name) if values else ""

    def texts(self, name: str) -> list[str]:
        return [as_text(value, name) for value in self.values(name)]

    def integer(self, name: str) -> int:
        values = self.fields.get(name)
        return as_integer(values[-1], name) if values else 0

    def integers(self, name: str) -> list[int]:
        return [as_integer(value, name) for value in self.values(name)]

    def flag(self, name: str) -> bool:
        values = self.fields.get(name)
        return as_flag(values[-1], name) if values else False

    def entries(self, name: str) -> Iterator[tuple[str, Message]]:
        """The pairs of a map from strings to messages."""
        for entry in self.children(name):
            yield entry.text("key"), entry.child("value")


EMPTY = Message({})


def map_entry(key: str, value: Message | int) -> Message:
    return Message.of(key=key.encode(), value=value)


def to_value(item: Value | int | float) -> Value:
    if isinstance(item, bool):
        return "true" if item else "false"
    return repr(item) if isinstance(item, int | float) else item


def as_message(value: Value, field: str) -> Message:
    if isinstance(value, Message):
        return value
    raise _misfit(value, field, "a block")


def as_bytes(value: Value, field: str) -> bytes:
    if isinstance(value, Message):
        raise _misfit(value, field, "a string")
    return value if isinstance(value, bytes) else value.encode()


def as_text(value: Value, field: str) -> str:
    """A string or a bare word. Bytes that are not UTF-8 show as ``\\xff``."""
    if isinstance(value, Message):
        raise _misfit(value, field, "a string")
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


def as_integer(value: Value, field: str) -> int:
    # A quoted number is how JSON holds 64 bits.
    match = None if isinstance(value, Message) else _INTEGER.fullmatch(as_text(value, field))
    if not match:
        raise _misfit(value, field, "an integer")
    sign, hexadecimal, octal, decimal = match.groups()
    size = int(decimal) if decimal else int(octal, 8) if octal else int(hexadecimal, 16)
    return -size if sign == "-" else size


def as_float(value: Value, field: str) -> float:
    word = "" if isinstance(value, Message) else as_text(value, field).lower()
    try:
        return float(word if word.endswith("inf") else word.removesuffix("f"))
    except ValueError:
        raise _misfit(value, field, "a number") from None


def as_flag(value: Value, field: str) -> bool:
    flag = None if isinstance(value, Message) else _FLAGS.get(as_text(value, field).lower())
    if flag is None:
        raise _misfit(value, field, "true or false")
    return flag


def _misfit(value: Value, field: str, expected: str) -> FileError:
    found = "a block" if isinstance(value, Message) else repr(as_text(value, field)[:40])
    return FileError(f"Field {field!r} should be {expected}, but is {found}.")
