"""Tensor descriptors to `Tensor` and back.

What a Tensor has a field for is taken out of the descriptor's attributes, so that a pass which
changes the field leaves no stale copy behind.
"""

from typing import Any

from passes.files import limits
from passes.files.ge import symbols, value_writer
from passes.files.ge.values import ValueReader, dtype_of, shape_of
from passes.files.protobuf import Message
from passes.formats import names
from passes.ir import NO_ATTRS, NO_FORMAT, Shape, Tensor

_STORED = ("layout", "format_for_int")
_ORIGIN = ("origin_format", "origin_format_for_int")
_RESHAPE_TYPE = "_infer_reshape_type"
_NO_FORMAT_SPELLINGS = (None, "", NO_FORMAT, "RESERVED", "UNDEFINED")


def read_tensor(descriptor: Message, values: ValueReader) -> Tensor:
    symbolic_shape, symbolic_value, descriptor = symbols.take_tensor_group(descriptor)
    details = values.details(descriptor)
    stored = _take_format(details, *_STORED, default=NO_FORMAT)
    origin = _take_format(details, *_ORIGIN, default=names.ND)
    return Tensor(
        dtype=dtype_of(descriptor),
        shape=shape_of(descriptor),
        format=stored.name,
        origin_shape=_take_origin_shape(details),
        origin_format=origin.name,
        groups=stored.groups,
        c0=stored.c0,
        reshape_type=_take_text(details, _RESHAPE_TYPE),
        symbolic_shape=symbolic_shape,
        symbolic_value=symbolic_value,
        name=_take_text(details, "name"),
        attrs=details or NO_ATTRS,
    )


def _take_text(details: dict[str, Any], key: str) -> str:
    return details.pop(key) if isinstance(details.get(key), str) else ""


def _take_format(details: dict[str, Any], text_key: str, integer_key: str, default: str) -> names.Format:
    """The integer outranks the text. A format from a later release is no format, and stays in the details."""
    text, integer = details.get(text_key), details.get(integer_key)
    if isinstance(integer, int):
        found = names.from_integer(integer)
        is_understood = found.name != NO_FORMAT or integer == names.NUMBERS[NO_FORMAT]
    else:
        found = names.Format(default) if text is None else names.from_dump_text(str(text))
        is_understood = found.name != NO_FORMAT or text in _NO_FORMAT_SPELLINGS
    if is_understood:
        details.pop(text_key, None)
        details.pop(integer_key, None)
    return found


def _take_origin_shape(details: dict[str, Any]) -> Shape | None:
    """An empty origin shape is a scalar's only if it is marked as set."""
    shape = details.get("origin_shape", ())
    if not isinstance(shape, tuple) or not all(type(dim) is int for dim in shape):
        return None
    limits.check(len(shape), limits.MAX_RANK, "dimensions")
    details.pop("origin_shape", None)
    return shape if details.pop("origin_shape_initialized", False) or shape else None


def write_tensor(tensor: Tensor) -> Message:
    details = dict(tensor.attrs)
    _put_format(details, *_STORED, names.Format(tensor.format, tensor.groups, tensor.c0))
    _put_format(details, *_ORIGIN, names.Format(tensor.origin_format))
    if tensor.origin_shape is not None:
        details.update(origin_shape=tensor.origin_shape, origin_shape_initialized=True)
    if tensor.reshape_type:
        details[_RESHAPE_TYPE] = tensor.reshape_type
    if tensor.name:
        details["name"] = tensor.name
    return symbols.put_tensor_group(value_writer.descriptor(tensor.dtype, tensor.shape, details), tensor)


def _put_format(details: dict[str, Any], text_key: str, integer_key: str, format: names.Format) -> None:
    if format.name != NO_FORMAT or not (text_key in details or integer_key in details):
        details[text_key] = names.to_dump_text(format.name, format.groups)
        details[integer_key] = names.to_integer(*format)
