"""Kernels that keep the flat list of elements and give it another shape. The dims may be symbolic."""

from passes.ops.calls import whole_results
from passes.ops.registry import Call, Invalid, Operand
from passes.ops.symbolic.kernel import Working, integers_of, kernel, value_of
from passes.ops.symbolic.values import elements, items_text, operand


@kernel("Squeeze", "Unsqueeze")
@kernel("Reshape", "Flatten", "SqueezeV2", "SqueezeV3", "UnsqueezeV2", "UnsqueezeV3", original=False)
def reshape(call: Call, working: Working) -> list[Operand]:
    items = elements(value_of(call, 0, "input 0"))
    working.how = "keeps the elements and changes only the shape"
    return [operand(result.dtype, result.shape or (), items) for result in whole_results(call)]


@kernel("Identity", "IdentityN", "StopGradient", "Snapshot", "TensorMove", original=False)
def identity(call: Call, working: Working) -> list[Operand]:
    working.how = "passes the value on"
    return [
        operand(result.dtype, result.shape or (), elements(value_of(call, index, f"input {index}")))
        for index, result in enumerate(whole_results(call))
    ]


@kernel("ExpandDims")
def expand_dims(call: Call, working: Working) -> list[Operand]:
    """The original adds the rank to a negative axis, where it should add the rank of the result."""
    items = elements(value_of(call, 0, "input 0"))
    axes = integers_of(call, 1, "axis")
    old, right = call.shape(0), whole_results(call)[0].shape or ()
    axis, shape = axes[0], right
    working.how = f"keeps the elements and adds a dim of 1 at axis {axis}"
    if axis < 0 and not working.corrected:
        if old and axis < -len(old):
            raise Invalid(
                f"the original adds the rank, {len(old)}, to axis {axis} and gets no position at all; "
                "with corrected=true the new dim goes first"
            )
        shape = (*old[:axis], 1, *old[axis:])
    if shape != right:
        working.error(
            f"The kernel adds the rank, not rank + 1, to axis {axis}: {items_text(old)} becomes "
            f"{items_text(shape)}, but should become {items_text(right)}."
        )
    return [operand(call.dtype(0), shape, items)]
