"""Protobuf's binary form, decoded by the protobuf library to a schema given as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from passes._support.cancelling import checkpoint
from passes._support.errors import FileError
from passes.files.protobuf.message import Message, Value, to_value

_Field = descriptor_pb2.FieldDescriptorProto


def message_class(root: str, messages: Mapping[str, str], enums: Mapping[str, Sequence[str]]) -> Any:
    """The protobuf class of the message ``root``.

    A message is given as its fields, each ``number name type``, with semicolons between them. A
    type that ends in ``*`` is repeated. An enum is given as its names, from 0.
    """
    file = descriptor_pb2.FileDescriptorProto(name="schema.proto", syntax="proto3")
    for name, words in enums.items():
        enum = file.enum_type.add(name=name)
        for number, word in enumerate(words):
            enum.value.add(name=word, number=number)
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for field in fields.split(";"):
            _add_field(message, *field.split())
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(root))


def _add_field(message: Any, number: str, name: str, type_name: str) -> None:
    field = message.field.add(name=name, number=int(number), label=_Field.LABEL_REPEATED)
    if not type_name.endswith("*"):
        # A one-of of its own keeps a zero that was written apart from a field that is missing.
        field.label, field.oneof_index = _Field.LABEL_OPTIONAL, len(message.oneof_decl)
        message.oneof_decl.add(name=f"has_{number}")
    type_name = type_name.removesuffix("*")
    if type_name.islower():
        field.type = _Field.Type.Value(f"TYPE_{type_name.upper()}")
    else:
        field.type_name = f".{type_name}"


def decode(data: bytes, schema: Any) -> Message:
    """The message as the text reader would give it. ``schema`` comes from `message_class`."""
    try:
        return _convert(schema.FromString(data), {})
    except DecodeError:
        raise FileError(f"The {len(data):,} bytes of binary protobuf are cut off or damaged.") from None


def _convert(decoded: Any, shared: dict[Any, Message]) -> Message:
    checkpoint()
    fields = {}
    for field, content in decoded.ListFields():
        items = [content] if field.has_presence else content
        fields[field.name] = [_value(field, item, shared) for item in items]
    key = tuple((name, *values) for name, values in fields.items())
    return shared.setdefault(key, Message(fields))


def _value(field: Any, item: Any, shared: dict[Any, Message]) -> Value:
    if field.message_type:
        return _convert(item, shared)
    if field.enum_type and item in field.enum_type.values_by_number:
        return str(field.enum_type.values_by_number[item].name)
    return to_value(item)
