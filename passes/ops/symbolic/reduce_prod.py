"""The ReduceProd kernel: it turns a shape into an element count."""

from math import prod

import numpy as np

from passes._support.wording import count
from passes.ir import Array
from passes.ops.registry import Call, Invalid, Operand, Unsupported
from passes.ops.symbolic.kernel import Interim, Working, dims_of, integers_of, kernel, value_of
from passes.ops.symbolic.values import array_text, expressions, from_array, items_text


@kernel("ReduceProd")
def reduce_prod(call: Call, working: Working) -> list[Operand]:
    """Multiply along each axis in turn, lowest first. The order of the checks decides the outcome."""
    dims = dims_of(call, 0, "x")
    keep_dims = _keep_dims(call)
    value = expressions(value_of(call, 0, "x"))
    given = _axes(call, len(dims))
    if not given and dims and not call.attr("noop_with_empty_axes", True):
        given = _no_axes_meaning_all(working, len(dims))
    axes = sorted(set(given))
    _note_departures(working, dims, given)

    dtype = call.input(0).dtype
    for done, axis in enumerate(axes):
        # Only earlier axes have gone, so this one has moved left by as many.
        position = axis if keep_dims else axis - done
        product = np.prod(value, position, keepdims=True)
        product = product if keep_dims else product.squeeze(position)
        reason = _describe(value, product, dims, axis)
        working.interims.append(Interim(f"Reduce axis {axis}", reason, from_array(dtype, product)))
        value = product
    along = f"{'axis' if len(axes) == 1 else 'axes'} {' and '.join(map(str, axes))}"
    working.how = f"multiplies the elements along {along}" if axes else "has no axis to reduce"
    return [from_array(dtype, value)]


def _keep_dims(call: Call) -> bool:
    keep_dims = call.attrs.get("keep_dims")
    if keep_dims is None:
        raise Invalid("keep_dims cannot be read: the node has no such attribute")
    if not isinstance(keep_dims, int) or keep_dims not in (0, 1):
        raise Invalid(f"keep_dims cannot be read: it is {keep_dims!r}, not true or false")
    return bool(keep_dims)


def _axes(call: Call, rank: int) -> list[int]:
    """The axes, counted from 0, with their repeats."""
    if call.optional(1) is None and not call.attr("noop_with_empty_axes", True):
        return list(range(rank))  # Only ONNX can leave the axes out, and it means all of them.
    shape = dims_of(call, 1, "axes")
    if len(shape) != 1:
        raise Unsupported(f"axes is {f'of rank {len(shape)}' if shape else 'a scalar'}, not a rank-1 tensor")
    axes = integers_of(call, 1, "axes")
    if len(axes) > rank:
        raise Invalid(f"there are more axes, {items_text(axes)}, than the {count(rank, 'dim')} of x")
    for axis in axes:
        if not -rank <= axis < rank:
            raise Invalid(f"axis {axis} is out of range: x has {count(rank, 'dim')}")
    return [axis % rank for axis in axes]


def _no_axes_meaning_all(working: Working, rank: int) -> list[int]:
    if working.corrected:
        return list(range(rank))
    working.error(
        "The kernel ignores noop_with_empty_axes. It is false here, so the empty axes should mean all axes."
    )
    return []


def _note_departures(working: Working, dims: tuple[int, ...], axes: list[int]) -> None:
    if not axes:
        working.note(
            "With empty axes the original reports the input's shape with an empty list of values. "
            "Here x is returned unchanged."
        )
    elif 0 in dims[min(axes) :]:
        working.note(
            f"x has the dims {items_text(dims)}, with a 0 at or after a reduced axis: the original "
            "divides by zero and its process dies. Here an empty product is 1, as in NumPy."
        )
    for axis in sorted({axis for axis in axes if axes.count(axis) > 1 and dims[axis] > 1}):
        working.note(
            f"Axis {axis} is repeated. The original counts it once in the shape but reduces the value again, "
            "and is left with too few elements. Here it counts once."
        )


def _describe(before: Array, after: Array, dims: tuple[int, ...], axis: int) -> str:
    inner = prod(dims[axis + 1 :])
    spacing = "side by side" if inner == 1 else f"{inner} apart"
    return (
        f"Each product takes {count(dims[axis], 'element')}, {spacing} in the flat list: "
        f"{array_text(before)} becomes {array_text(after)}, of shape {items_text(after.shape)}."
    )
