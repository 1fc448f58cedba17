"""Ops that make a tensor, or a larger one, from little: fills, ranges, repeats and padding."""

import math
from typing import cast

import numpy as np

from passes.ir import Array, Expr, dtypes
from passes.ir.expressions import list_text
from passes.ops.dims import axes_in, broadcast, ceil_divide, decided, exact_number, floor_divide, only
from passes.ops.registry import Call, Dims, Invalid, Operand, Unsupported, evaluation, shape_rule

_PADS = ("Pad", "PadD", "PadV2", "PadV3", "onnx.Pad")


@shape_rule("Fill")
def fill_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(1), call.sizes(0))]


@evaluation("Fill")
def fill(call: Call) -> list[Array]:
    return [np.broadcast_to(call.value(1).reshape(()), call.integers(0))]


@shape_rule("ZerosLike", "OnesLike")
def like_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), call.input(0).shape)]


@evaluation("ZerosLike", "OnesLike")
def like(call: Call) -> list[Array]:
    return [np.full_like(call.value(0), call.op == "OnesLike")]


def _range_length(call: Call) -> Expr:
    if dtypes.describe(call.dtype(0)).is_float:
        bounds = [call.input(index).value for index in range(3)]
        numbers = [each.item() for each in bounds if each is not None]
        if len(numbers) < 3:
            return call.dims.unknown()
        if not any(getattr(each, "free_symbols", None) for each in numbers):
            # In float64, as onnxruntime counts: in float32, 0.3 / 0.1 would round to 3 and lose an element.
            start, limit, delta = map(float, numbers)
            if delta == 0:
                raise Invalid("the step is 0")
            return max(math.ceil((limit - start) / delta), 0)
        if (exact := [exact_number(each) for each in numbers]).count(None):
            return call.dims.unknown()
    else:
        exact = [only(call.sizes(index), f"input {index}") for index in range(3)]
    first, end, step = cast(Dims, exact)
    is_whole = all(isinstance(each, int) or each.is_integer for each in (first, end, step))
    length = ceil_divide(end - first, step) if is_whole else -floor_divide(first - end, step)
    has_any = decided(call, length, ">=", 0)
    return call.dims.unknown() if has_any is None else length if has_any else 0


@shape_rule("Range")
def range_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), (_range_length(call),))]


@evaluation("Range")
def range_(call: Call) -> list[Array]:
    return [call.value(0).reshape(()) + np.arange(_range_length(call)) * call.value(2).reshape(())]


def _expanded(call: Call) -> Dims:
    return broadcast(call, call.shape(0), call.size_argument(1, "shape"))


@shape_rule("Expand", "ExpandD", "BroadcastTo", "BroadcastToD")
def expand_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), _expanded(call))]


@evaluation("Expand", "ExpandD", "BroadcastTo", "BroadcastToD")
def expand(call: Call) -> list[Array]:
    return [np.broadcast_to(call.value(0), _expanded(call))]


@shape_rule("Tile", "TileD")
def tile_shape(call: Call) -> list[Operand]:
    shape, multiples = call.shape(0), call.size_argument(1, "multiples")
    missing = len(shape) - len(multiples)
    pairs = zip((1,) * -missing + shape, (1,) * missing + multiples, strict=True)
    return [Operand(call.dtype(0), tuple(dim * multiple for dim, multiple in pairs))]


@evaluation("Tile", "TileD")
def tile(call: Call) -> list[Array]:
    return [np.tile(call.value(0), call.argument(1, "multiples"))]


def _margins(call: Call) -> list[tuple[Expr, Expr]]:
    """What is added before and after on each axis. A negative amount crops."""
    rank = len(call.shape(0))
    amounts = tuple(np.ravel(call.attr("paddings")).tolist()) if call.op == "PadD" else call.sizes(1)
    axes = axes_in(rank, call.axes(3, "axes", rank)) if call.optional(3) else range(rank)
    if len(amounts) != 2 * len(axes):
        raise Invalid(f"the paddings {list_text(amounts)} do not fit {len(axes)} axes")
    if call.attr("paddings_contiguous", call.op != "onnx.Pad"):
        pairs = zip(amounts[::2], amounts[1::2], strict=True)
    else:
        pairs = zip(amounts[: len(axes)], amounts[len(axes) :], strict=True)
    by_axis = dict(zip(axes, pairs, strict=True))
    return [by_axis.get(axis, (0, 0)) for axis in range(rank)]


@shape_rule(*_PADS, "MirrorPad")
def pad_shape(call: Call) -> list[Operand]:
    padded = zip(call.shape(0), _margins(call), strict=True)
    return [Operand(call.dtype(0), tuple(dim + before + after for dim, (before, after) in padded))]


@evaluation(*_PADS, "MirrorPad")
def pad(call: Call) -> list[Array]:
    x, margins, mode = call.value(0), _margins(call), call.attr("mode", "constant").lower()
    if mode not in ("constant", "reflect", "symmetric", "edge", "wrap"):
        raise Unsupported(f"there is no evaluation for the mode {mode}")
    if x.ndim == 0:
        return [x]
    widths = np.maximum(margins, 0)
    kept = tuple(slice(max(-before, 0), after if after < 0 else None) for before, after in margins)
    if mode != "constant":
        return [np.pad(x[kept], widths, mode)]
    return [np.pad(x, widths, constant_values=call.value(2).reshape(()) if call.optional(2) else 0)[kept]]
