"""Ops that give the same elements another shape or order, and those that report a shape."""

import numpy as np

from passes.formats.names import LETTERED, is_plain
from passes.ir import Array, Expr
from passes.ir.expressions import divide, list_text
from passes.ops.dims import axes_in, axis_in, only, product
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
    """An entry of 0 copies the old dim, unless ``allowzero``. One entry of -1 takes what is left."""
    if entries.count(-1) > 1:
        raise Invalid(f"the shape {list_text(entries)} has more than one -1")
    copies = not call.attr("allowzero", False)
    if old is None:
        return tuple(call.dims.unknown() if e == -1 or (e == 0 and copies) else e for e in entries)
    if copies and 0 in entries[len(old) :]:
        raise Invalid(f"the shape {list_text(entries)} copies a dim that rank {len(old)} does not have")
    new = tuple(old[axis] if entry == 0 and copies else entry for axis, entry in enumerate(entries))
    if -1 not in new:
        call.dims.unify(product(old), product(new), "the element counts before and after")
        return new
    rest = _quotient(product(old), product(dim for dim in new if dim != -1), entries)
    return tuple(rest if dim == -1 else dim for dim in new)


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
    named = call.integers(1) if call.optional(1) else call.ints_attr("axis", ())
    gone = {axis_in(len(old), axis) for axis in named}
    for axis in sorted(gone):
        call.dims.unify(old[axis], 1, f"dim {axis} and the size that can be squeezed")
    if not named:
        gone = {axis for axis, dim in enumerate(old) if call.dims.expect(dim, "==", 1)}
    return [Operand(call.dtype(0), tuple(dim for axis, dim in enumerate(old) if axis not in gone))]


@shape_rule("Unsqueeze", "UnsqueezeV2", "UnsqueezeV3", "ExpandDims")
def unsqueeze_shape(call: Call) -> list[Operand]:
    attribute = {"Unsqueeze": "axes", "UnsqueezeV2": "axis"}.get(call.op)
    named = call.ints_attr(attribute, ()) if attribute else call.integers(1)
    if call.op == "ExpandDims":
        only(named, "the axis")
    old = iter(call.shape(0))
    rank = len(call.shape(0)) + len(named)
    added = axes_in(rank, named)
    return [Operand(call.dtype(0), tuple(1 if axis in added else next(old) for axis in range(rank)))]


@evaluation(
    "Reshape", "Flatten", "Squeeze", "SqueezeV2", "SqueezeV3",
    "Unsqueeze", "UnsqueezeV2", "UnsqueezeV3", "ExpandDims",
)  # fmt: skip
def reshape(call: Call) -> list[Array]:
    return [call.value(0).reshape(shape_rule.by_op[call.op](call)[0].shape)]


def _order(call: Call) -> tuple[int, ...]:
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
    if (old := call.input(0).shape) is None:
        return [Operand(call.dtype(0), None)]
    return [Operand(call.dtype(0), tuple(old[axis] for axis in _order(call)))]


@evaluation("Transpose", "TransposeD", "onnx.Transpose", "TransData", "ReFormat")
def transpose(call: Call) -> list[Array]:
    return [call.value(0).transpose(_order(call))]
