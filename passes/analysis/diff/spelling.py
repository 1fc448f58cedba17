"""What a file may spell out or leave unsaid, and mean the same: defaults, and the shapes of inner tensors."""

from typing import Any

from passes.analysis.diff.attribute_values import canonical
from passes.ir import UNKNOWN_RANK, Node, Shape, Tensor, dtypes, is_known
from passes.ir.tensors import may_be_equal
from passes.ops.onnx_nodes import DOMAIN, PREFIX, onnx_name, opset_of, record_of
from passes.ops.signatures import defaults_of, onnx_defaults

_ON_EVERY_AXIS = {"dilations": 1, "strides": 1, "pads": 0, "output_padding": 0}
"""Defaults of convolutions and pools that ONNX's schemas give only in words."""


def is_default(node: Node, key: str, value: Any) -> bool:
    """Whether the node, which lacks this attribute, acts as if it had this value."""
    if key == "kernel_shape":
        return "Conv" in node.op and _filter_window(node) in (None, value)
    if not node.op.startswith(PREFIX):
        defaults = defaults_of(node.op)
    elif key in _ON_EVERY_AXIS and ("Conv" in node.op or "Pool" in node.op) and isinstance(value, tuple):
        return all(each == _ON_EVERY_AXIS[key] for each in value)
    else:
        defaults = onnx_defaults(onnx_name(node.op), opset_of(node), str(node.attrs.get(DOMAIN, "")))
    return key in defaults and canonical(defaults[key]) == canonical(value)


def kernel_shape(node: Node) -> Shape | None:
    """Of a Conv2D from ONNX, which has no attribute for it: as its file states it, or else its filter."""
    if node.op != "Conv2D" or not (record := record_of(node)):
        return None
    return tuple(record.get("attrs", {}).get("kernel_shape") or ()) or _filter_window(node)


def _filter_window(node: Node) -> Shape | None:
    index = 3 if "QLinear" in node.op else 1
    filters = node.inputs[index].tensor if index < len(node.inputs) else None
    return filters.shape[2:] if filters and is_known(filters.shape) else None


def only_annotated(was: Tensor, now: Tensor, field: str) -> bool:
    """Whether the two differ in this field only in how much of it is known."""
    if field == "dtype":
        return dtypes.UNDEFINED in (was.dtype, now.dtype)
    if field not in ("shape", "origin_shape"):
        return field.startswith("symbolic")
    left, right = (each.shape if field == "shape" else each.model_shape for each in (was, now))
    if UNKNOWN_RANK in (left, right):
        return was.format == now.format or field != "shape"
    return may_be_equal(left, right)
