"""Ops that give the same elements another shape or order, and those that report a shape."""

import numpy as np

from passes.formats.names import LETTERED, is_plain
from passes.ir import Array, Expr
from passes.ir.expressions import divide, list_text
from passes.ops.dims import axes_in, axis_in, decided, only, product, unknown_dims
from passes.ops.layouts import permutation
from passes.ops.numerics import index_dtype
from passes.ops.registry import Call, Dims, Invalid, Operand, Unsupported, evaluation, shape_rule


@shape_rule("Shape", "ShapeN")
def shape_shape(call: Call) -> list[Operand]:
    shapes = [call.input(index).shape for index in range(len(call.inputs))]
    return [Operand(index_dtype(call), (call.dims.unknown() if s is None else len(s),)) for s in shapes]


@evaluation("Shape", "ShapeN")
def shape(call: Call) -> list[Array]:
    return [np.array(call.value(index).shape, np.int64) for index in range(len(call.inputs))]


@shape_rule("Size", "Rank")
def count_shape(call: Call) -> list[Operand]:
    return [Operand(index_dtype(call), ())]


@evaluation("Size", "Rank")
def count(call: Call) -> list[Array]:
    return [np.array(call.value(0).size if call.op == "Size" else call.value(0).ndim)]


@shape_rule("Reshape")
def reshape_shape(call: Call) -> list[Operand]:
    """The entries replace ``num_axes`` dims from ``axis`` on, which by default is all of them."""
    entries, old = call.sizes(1), call.input(0).shape
    axis, replaced = call.int_attr("axis", 0), call.int_attr("num_axes", -1)
    if (axis, replaced) == (0, -1):
        return [Operand(call.dtype(0), _reshaped(call, old, entries))]
    old = call.shape(0)
    start = axis_in(len(old) + 1, axis)
    end = len(old) if replaced == -1 else start + replaced
    return [Operand(call.dtype(0), (*old[:start], *_reshaped(call, old[start:end], entries), *old[end:]))]


def _reshaped(call: Call, old: Dims | None, entries: Dims) -> Dims:
    """One entry of -1 takes what is left, and so does the only one whose meaning is open."""
    new = [_entry(call, old, entries, axis) for axis in range(len(entries))]
    if new.count(-1) > 1:
        raise Invalid(f"the shape {list_text(entries)} has more than one -1")
    open_axes = [axis for axis, dim in enumerate(new) if dim is None or dim == -1]
    taken = product(dim for dim in new if dim is not None and dim != -1)
    if old is not None and not open_axes:
        call.dims.unify(product(old), taken, "the element counts before and after")
    elif old is not None and len(open_axes) == 1 and (-1 in new or decided(call, taken, ">", 0)):
        new[open_axes[0]] = _quotient(product(old), taken, entries)
    return tuple(call.dims.unknown() if dim is None or dim == -1 else dim for dim in new)


def _entry(call: Call, old: Dims | None, entries: Dims, axis: int) -> Expr | None:
    """A dim, or -1; None if that cannot be told. An entry of 0 copies the old dim, unless ``allowzero``."""
    entry, has_old = entries[axis], old is not None and axis < len(old)
    copied = old[axis] if old and has_old else None
    if entry == copied:
        return entry
    if (is_rest := decided(call, entry, "==", -1)) is not False:
        return -1 if is_rest else None
    if call.attr("allowzero", False):
        return entry
    if old is not None and not has_old:
        if entry == 0:
            raise Invalid(f"the shape {list_text(entries)} copies a dim that rank {len(old)} does not have")
        return entry
    is_zero = decided(call, entry, "==", 0)
    return None if is_zero is None else copied if is_zero else entry


def _quotient(elements: Expr, taken: Expr, entries: Dims) -> Expr:
    rest = None if taken == 0 else divide(elements, taken)
    if rest is None or (not isinstance(rest, int) and rest.is_number):
        raise Invalid(f"the elements do not divide into the shape {list_text(entries)}")
    return rest


@shape_rule("Flatten")
def flatten_shape(call: Call) -> list[Operand]:
    old, axis = call.shape(0), call.int_attr("axis", 1)
    axis = axis if axis == len(old) else axis_in(len(old), axis)
    return [Operand(call.dtype(0), (product(old[:axis]), product(old[axis:])))]


@shape_rule("Squeeze", "SqueezeV2", "SqueezeV3")
def squeeze_shape(call: Call) -> list[Operand]:
    old = call.shape(0)
    named = call.axes(1, "axes", len(old)) if call.optional(1) else call.ints_attr("axis", ())
    gone = {axis_in(len(old), axis) for axis in named}
    for axis in sorted(gone):
        call.dims.unify(old[axis], 1, f"dim {axis} and the size that can be squeezed")
    if not named:
        ones = [decided(call, dim, "==", 1) for dim in old]
        if None in ones:
            return [Operand(call.dtype(0), None)]
        gone = {axis for axis, is_one in enumerate(ones) if is_one}
    return [Operand(call.dtype(0), tuple(dim for axis, dim in enumerate(old) if axis not in gone))]


@shape_rule("Unsqueeze", "UnsqueezeV2", "UnsqueezeV3", "ExpandDims")
def unsqueeze_shape(call: Call) -> list[Operand]:
    attribute = {"Unsqueeze": "axes", "UnsqueezeV2": "axis"}.get(call.op)
    rank = len(call.shape(0)) + (len(call.ints_attr(attribute, ())) if attribute else call.length(1))
    named = call.ints_attr(attribute, ()) if attribute else call.axes(1, "axes", rank)
    if call.op == "ExpandDims":
        only(named, "the axis")
    old = iter(call.shape(0))
    added = axes_in(rank, named)
    return [Operand(call.dtype(0), tuple(1 if axis in added else next(old) for axis in range(rank)))]


@evaluation(
    "Reshape", "Flatten", "Squeeze", "SqueezeV2", "SqueezeV3",
    "Unsqueeze", "UnsqueezeV2", "UnsqueezeV3", "ExpandDims",
)  # fmt: skip
def reshape(call: Call) -> list[Array]:
    return [call.value(0).reshape(shape_rule.by_op[call.op](call)[0].shape)]


def transposed_order(call: Call) -> tuple[int, ...]:
    """Which input axis each output axis is."""
    rank = len(call.shape(0))
    if call.op in ("TransData", "ReFormat"):
        return _order_between_origins(call, rank)
    if call.op == "onnx.Transpose":
        return tuple(reversed(range(rank)))
    order = axes_in(rank, call.argument(1, "perm"))
    if len(order) != rank:
        raise Invalid(f"perm {list(order)} does not fit rank {rank}")
    return order


def _order_between_origins(call: Call, rank: int) -> tuple[int, ...]:
    """A change of stored format leaves the origin alone, unless the two ends name different origins."""
    source, target = call.input(0).format, call.outputs[0].format
    if source != target and not (is_plain(source) and is_plain(target)):
        raise Unsupported(f"its origin format changes from {source} to {target}")
    if call.op == "TransData" and source != target and source in LETTERED and target in LETTERED:
        if len(source) != rank:
            raise Unsupported(f"its origin is {source} but has rank {rank}")
        return permutation(source, target)
    return tuple(range(rank))


@shape_rule("Transpose", "TransposeD", "onnx.Transpose", "TransData", "ReFormat")
def transpose_shape(call: Call) -> list[Operand]:
    if call.op in ("TransData", "ReFormat") and call.input(0).shape is None:
        return [Operand(call.dtype(0), None)]
    if call.op == "Transpose" and call.input(1).value is None:
        rank = len(call.sizes(1) if call.input(0).shape is None else call.shape(0))
        return [Operand(call.dtype(0), unknown_dims(call, rank))]
    return [Operand(call.dtype(0), tuple(call.shape(0)[axis] for axis in transposed_order(call)))]


@evaluation("Transpose", "TransposeD", "onnx.Transpose", "TransData", "ReFormat")
def transpose(call: Call) -> list[Array]:
    return [call.value(0).transpose(transposed_order(call))]
