"""Kernels that pick, join and repeat elements. The op's NumPy evaluation moves the expressions about."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from passes.ir.expressions import symbols_in
from passes.ops.calls import whole_results
from passes.ops.dims import axis_in
from passes.ops.registry import Call, Invalid, Operand, Unsupported, evaluation
from passes.ops.symbolic.kernel import Working, data_of, dims_of, integers_of, kernel, require_few
from passes.ops.symbolic.values import elements, expressions, from_array, items_text

MAX_FILL_DIMS = 25
MAX_TILE_MULTIPLES = 8


def _moved(call: Call, data: Collection[int] = (0,), *, grows: bool = False) -> list[Operand]:
    """The `data` inputs may hold any expressions. The others steer the op, and must be constants."""
    for index, each in enumerate(call.inputs):
        if index in data:
            data_of(call, index, f"input {index}")
        elif each is not None:
            integers_of(call, index, f"input {index}")
    results = whole_results(call)
    if grows:
        require_few(results[0].shape)
    try:
        values = evaluation.by_op[call.op](call)
    except (IndexError, ValueError) as error:
        raise Invalid(str(error)) from error
    return [from_array(result.dtype, value) for result, value in zip(results, values, strict=False)]


@kernel("Gather", "GatherV2")
@kernel("GatherV2D", original=False)
def gather(call: Call, working: Working) -> list[Operand]:
    data_of(call, 0, "input 0")
    indices = integers_of(call, 1, "indices")
    working.how = f"picks {'index' if len(indices) == 1 else 'the indices'} {items_text(indices)[1:-1]}"
    if min(indices, default=0) < 0:
        working.note(
            f"The original does not check the negative index {min(indices)} and reads the wrong memory. "
            "Here it counts from the end."
        )
    return _moved(call)


@kernel("StridedSliceV2")
@kernel("Slice", "SliceD", original=False)
def slice_(call: Call, working: Working) -> list[Operand]:
    working.how = "cuts out a slice"
    return _moved(call)


@kernel("StridedSliceV3")
def strided_slice_v3(call: Call, working: Working) -> list[Operand]:
    """It has no masks, and gives a shape even if there is no value."""
    call = replace(call, attrs={})
    dims_of(call, 0, "input 0")
    if call.input(0).value is not None:
        return slice_(call, working)
    working.how = "has no value to slice, and works out the shape alone"
    return whole_results(call)


@kernel("Pack")
def pack(call: Call, working: Working) -> list[Operand]:
    """Only the element counts are compared: the first input's shape stands for all."""
    values = [expressions(data_of(call, index, f"input {index}")) for index in range(len(call.inputs) or 1)]
    if len(sizes := {value.size for value in values}) > 1:
        raise Unsupported(f"the inputs differ in their element counts, {items_text(sorted(sizes))}")
    shape = values[0].shape
    axis = axis_in(len(shape) + 1, call.int_attr("axis", 0))
    working.how = f"stacks its inputs along a new axis {axis}"
    return [from_array(call.dtype(0), np.stack([value.reshape(shape) for value in values], axis))]


@kernel("ConcatD", "ConcatV2D")
def concat_by_attribute(call: Call, working: Working) -> list[Operand]:
    """The original copies a single input without a look at the axis."""
    if len(call.inputs) != 1 or working.corrected:
        return concat(call, working)
    value, axis = data_of(call, 0, "input 0"), call.int_attr("concat_dim", 0)
    working.how = "copies its one input"
    if not -value.ndim <= axis < value.ndim:
        working.error(
            f"The kernel copies a single input, although one of rank {value.ndim} has no axis {axis}."
        )
    return [from_array(call.dtype(0), value)]


@kernel("Concat", "ConcatV2", original=False)
def concat(call: Call, working: Working) -> list[Operand]:
    working.how = "joins the values of its inputs"
    return _moved(call, range(call.op == "Concat", len(call.inputs) - (call.op == "ConcatV2")))


@kernel("Unpack")
@kernel("Split", "SplitD", "SplitV", "SplitVD", "onnx.Split", original=False)
def split(call: Call, working: Working) -> list[Operand]:
    working.how = "deals the elements out to its outputs"
    return _moved(call, [int(call.op == "Split")])


@kernel("Transpose", "TransposeD", "onnx.Transpose", original=False)
def transpose(call: Call, working: Working) -> list[Operand]:
    working.how = "reorders the elements"
    return _moved(call)


@kernel("Fill")
def fill(call: Call, working: Working) -> list[Operand]:
    if len(dims_of(call, 0, "dims")) != 1:
        raise Unsupported("dims is not a vector")
    if len(dims := integers_of(call, 0, "dims")) > MAX_FILL_DIMS:
        raise Unsupported(f"it has {len(dims)} dims, more than {MAX_FILL_DIMS}")
    working.how = "repeats one value"
    return _moved(call, [1], grows=True)


@kernel("Tile")
def tile(call: Call, working: Working) -> list[Operand]:
    if len(multiples := integers_of(call, 1, "multiples")) > MAX_TILE_MULTIPLES:
        raise Unsupported(f"it has {len(multiples)} multiples, more than {MAX_TILE_MULTIPLES}")
    working.how = f"repeats the elements {items_text(multiples)} times"
    return _moved(call, grows=True)


@kernel("TileD", "Expand", "ExpandD", "BroadcastTo", "BroadcastToD", original=False)
def repeat(call: Call, working: Working) -> list[Operand]:
    working.how = "repeats the elements"
    return _moved(call, grows=True)


@kernel("Select")
def select(call: Call, working: Working) -> list[Operand]:
    dims, flags = dims_of(call, 0, "the condition"), elements(data_of(call, 0, "the condition"))
    if any(map(symbols_in, flags)):
        raise Unsupported(f"the elements of the condition, {items_text(flags)}, are not all constants")
    is_above_zero = np.reshape([bool(flag > 0) for flag in flags], dims)
    chosen, other = expressions(data_of(call, 1, "x1")), expressions(data_of(call, 2, "x2"))
    if chosen.shape != other.shape:
        raise Unsupported(
            f"x1 and x2 differ in shape: {items_text(chosen.shape)} and {items_text(other.shape)}"
        )
    try:
        condition = np.broadcast_to(is_above_zero, chosen.shape)
    except ValueError:
        raise Unsupported(
            f"the condition, {items_text(dims)}, does not broadcast to {items_text(chosen.shape)}"
        ) from None
    working.how = "takes x1 where the condition is above 0, and x2 elsewhere"
    return [from_array(call.dtype(1), np.where(condition, chosen, other))]
