"""Reading the tensors and attribute values of Graph JSON."""

import base64
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from passes._support.errors import Error, within
from passes.files import limits
from passes.files.graph_json.checked import JsonObject, expect, expression, integer, text
from passes.files.graph_json.constants import read_elements
from passes.formats.names import check_groups_and_c0, has_own_format, parse_name
from passes.formats.storage import storage_of
from passes.ir import NO_ATTRS, UNKNOWN_DIM, UNKNOWN_RANK, Constant, DTypeCode, Tagged, Tensor, dtypes

_TENSOR_KEYS = (
    "dtype", "shape", "format", "origin_shape", "origin_format", "groups", "c0", "reshape_type",
    "symbolic_shape", "symbolic_value", "name", "attrs",
)  # fmt: skip
_VIEW_ONLY_KEYS = ("strides", "stride", "axes", "vectorized_axes", "vectorized_strides")


def read_dtype(value: Any) -> str:
    """A dump from a later release may hold a dtype of which only the name is known."""
    if isinstance(value, dict) and "$unknown" in value:
        return text(value["$unknown"])
    return dtypes.parse(text(value)).name


def _format(value: Any) -> str:
    return parse_name(text(value))


def _shape(value: Any) -> tuple[int, ...]:
    limits.check(len(expect(value, list)), limits.MAX_RANK, "dimensions")
    return tuple(UNKNOWN_DIM if dim is None else integer(dim) for dim in value)


def read_tensor(value: Any) -> Tensor:
    entry = JsonObject(value, _TENSOR_KEYS)
    if "repeats" in entry.raw:
        raise Error("This is a kernel's view, but the graph has no 'axes'.")
    if key := next((each for each in _VIEW_ONLY_KEYS if each in entry.raw), None):
        raise Error(
            f"An operator's tensor has no {key!r}: its axes and strides follow from its shape and format. "
            "Only the views of a kernel graph have their own."
        )
    name, _, groups = entry.get("format", text, "ND").partition(":")
    with within("format"):
        format = _format(name)
        if groups and not (groups.isdecimal() and len(groups) < 10):
            raise Error(f"Expected the number of groups after the colon, but found {groups[:20]!r}.")
    shape = entry.get("shape", _shape, None)
    origin_shape = entry.get("origin_shape", _shape, None if "origin_shape" in entry.raw else shape)
    tensor = Tensor(
        entry.get("dtype", read_dtype, "float32"),
        UNKNOWN_RANK if shape is None else shape,
        format,
        origin_shape,
        entry.get("origin_format", _format, format),
        max(entry.get("groups", integer, int(groups or 1)), 1),
        entry.get("c0", integer, None),
        entry.get("reshape_type", text, ""),
        entry.each("symbolic_shape", expression, None),
        entry.each("symbolic_value", expression, None),
        entry.get("name", text, ""),
        with_unknown(entry, "attrs"),
    )
    check_groups_and_c0(tensor.groups, tensor.c0)
    if shape is not None:
        return tensor
    if origin_shape is None:
        return replace(tensor, origin_shape=UNKNOWN_RANK)
    if not has_own_format(tensor):
        return replace(tensor, shape=origin_shape)
    return replace(tensor, shape=storage_of(tensor).shape)


def read_const_value(value: Any, node: JsonObject, outputs: Iterable[Tensor]) -> Any:
    if isinstance(value, dict) and "$attribute" in value:
        return read_attribute(value["$attribute"])
    with within("value"):
        if "value_desc" in node.raw:
            return _constant({**node.get("value_desc", lambda desc: expect(desc, dict)), "value": value})
        for output in outputs:
            dtype = {"$unknown": output.dtype}  # It has been checked, and may be one that we do not list.
            return _constant({"dtype": dtype, "shape": list(output.shape), "value": value})
        raise Error("A constant needs an output, which gives its dtype and shape.")


def _constant(value: Any) -> Constant:
    entry = JsonObject(value, ("dtype", "shape", "value", "attrs"))
    dtype, shape, attrs = (
        entry.get("dtype", read_dtype),
        entry.get("shape", _shape),
        entry.get("attrs", read_attrs, NO_ATTRS),
    )
    if entry.raw.get("value") is None:
        return Constant(dtype, shape, None, attrs)
    array = read_elements(entry.raw["value"], dtype, shape)
    return Constant(dtype, array.shape, lambda: array, attrs)


def with_unknown(entry: JsonObject, key: str) -> Mapping[str, Any]:
    return {**read_attrs(entry.unknown), **entry.get(key, read_attrs, {})} or NO_ATTRS


def read_attrs(value: Any) -> dict[str, Any]:
    return {key: read_attribute(each) for key, each in expect(value, dict).items()}


def _tagged(value: Any) -> Tagged:
    if len(expect(value, list)) != 2:
        raise Error("Expected a kind and a value.")
    return Tagged(text(value[0]), read_attribute(value[1]))


_OBJECTS: dict[str, Callable[[Any], Any]] = {
    "$bytes": lambda value: base64.b64decode(text(value), validate=True),
    "$constant": _constant,
    "$dtype": lambda value: DTypeCode(integer(value)),
    "$expression": expression,
    "$float": lambda value: float(text(value)),
    "$map": read_attrs,
    "$tagged": _tagged,
    "$tensor": read_tensor,
}


def read_attribute(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(read_attribute, value))
    if not isinstance(value, dict):
        return value
    for key in sorted(value.keys() & _OBJECTS.keys()):
        with within(key):
            try:
                return _OBJECTS[key](value[key])
            except ValueError as error:
                raise Error(f"This cannot be read: {str(error)[:80]}.") from None
    return read_attrs(value)
