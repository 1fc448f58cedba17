"""The StridedSlice kernel, and the two masks that the original gets wrong."""

from dataclasses import replace

import numpy as np

from passes.ops.registry import Call, Invalid, Operand
from passes.ops.slicing import masks_at
from passes.ops.symbolic.kernel import Working, kernel
from passes.ops.symbolic.moving import slice_
from passes.ops.symbolic.values import elements, items_text


@kernel("StridedSlice", "StridedSliceD")
def strided_slice(call: Call, working: Working) -> list[Operand]:
    (right,) = slice_(call, working)
    if working.corrected:
        return [right]
    result = _as_the_original(call, working)
    given, wanted = (elements(each.value) if each.value is not None else [] for each in (result, right))
    if given != wanted:
        working.error(
            "The kernel stops a masked backward slice before element 0, and applies begin and end to a new "
            f"axis. It gives {items_text(given)}, where {items_text(wanted)} is right."
        )
    return [result]


def _as_the_original(call: Call, working: Working) -> Operand:
    begins, ends, steps = (
        list(call.size_argument(index, name)) for index, name in enumerate(("begin", "end", "strides"), 1)
    )
    end_mask, loses_all = call.int_attr("end_mask", 0), False
    for position, (begin, step) in enumerate(zip(begins, steps, strict=True)):
        marks = masks_at(call, position)
        if "end" in marks and step < 0:
            ends[position], end_mask = 0, end_mask & ~(1 << position)
        if "new_axis" in marks and "ellipsis" not in marks:
            if begin < -1:
                raise Invalid(f"the original applies begin {begin} to a new axis; corrected=true ignores it")
            first = None if "begin" in marks else begin
            last = None if end_mask >> position & 1 else ends[position]
            loses_all |= not range(1)[first:last:step]
    attrs = {**call.attrs, "begin": begins, "end": ends, "strides": steps, "end_mask": end_mask}
    (result,) = slice_(replace(call, op="StridedSliceD", inputs=call.inputs[:1], attrs=attrs), working)
    # The new axis keeps its dim of 1, so the shape promises elements that the value lacks.
    return replace(result, value=np.zeros(0, np.int64)) if loses_all else result
