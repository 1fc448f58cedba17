"""Ops for which the onnx package's inference would lose a symbolic dim, or has no rule."""

import numpy as np

from passes.ops.dims import axis_in, floor_divide, only, product, shape_of_rank, with_dim
from passes.ops.onnx_only.borrowing import microsoft
from passes.ops.registry import Call, Dims, Operand, shape_rule


@shape_rule("onnx.LSTM", "onnx.GRU", "onnx.RNN", *microsoft("DynamicQuantizeLSTM"))
def recurrent_shape(call: Call) -> list[Operand]:
    """Every step's output, the last hidden state, and an LSTM's last cell."""
    first, second, _ = shape_of_rank(call, 0, 3, 3)
    hidden = call.int_attr("hidden_size", 0) or shape_of_rank(call, 2, 3, 3)[2]
    directions = 2 if call.attr("direction", "") == "bidirectional" else 1
    if call.int_attr("layout", 0):
        steps, last = (first, second, directions, hidden), (first, directions, hidden)
    else:
        steps, last = (first, directions, second, hidden), (directions, second, hidden)
    return [Operand(call.dtype(0), shape) for shape in (steps, last, last)]


@shape_rule("onnx.Unique")
def unique_shape(call: Call) -> list[Operand]:
    """The distinct slices, where each first stands, which one each slice is, and how often each occurs."""
    found = call.dims.unknown()
    if "axis" in call.attrs:
        axis = axis_in(len(call.shape(0)), call.int_attr("axis"))
        distinct, slices = with_dim(call.shape(0), axis, found), call.shape(0)[axis]
    else:
        distinct, slices = (found,), product(call.shape(0))
    return [Operand(call.dtype(0), distinct), *(Operand("int64", (dim,)) for dim in (found, slices, found))]


@shape_rule(*microsoft("Unique"))
def unique_in_order_shape(call: Call) -> list[Operand]:
    found = (call.dims.unknown(),)
    return [
        Operand(call.dtype(0), found),
        Operand("int64", shape_of_rank(call, 0, 1, 1)),
        Operand("int64", found),
    ]


@shape_rule("onnx.Compress")
def compress_shape(call: Call) -> list[Operand]:
    condition = call.input(1).value
    is_known = condition is not None and condition.dtype != object
    kept = int(np.count_nonzero(call.value(1))) if is_known else call.dims.unknown()
    if "axis" not in call.attrs:
        return [Operand(call.dtype(0), (kept,))]
    axis = axis_in(len(call.shape(0)), call.int_attr("axis"))
    return [Operand(call.dtype(0), with_dim(call.shape(0), axis, kept))]


@shape_rule("onnx.STFT")
def short_time_fourier_shape(call: Call) -> list[Operand]:
    batch, samples = shape_of_rank(call, 0, 2, 3)[:2]
    frame = shape_of_rank(call, 2, 1, 1)[0] if call.optional(2) else only(call.sizes(3), "the frame length")
    frames = floor_divide(samples - frame, only(call.sizes(1), "the frame step")) + 1
    bins = floor_divide(frame, 2) + 1 if call.int_attr("onesided", 1) else frame
    return [Operand(call.dtype(0), (batch, frames, bins, 2))]


@shape_rule("onnx.DFT")
def fourier_shape(call: Call) -> list[Operand]:
    """The last axis holds the real and the imaginary part. A real signal has a one-sided spectrum."""
    shape = shape_of_rank(call, 0, 2)
    named = call.attr("axis", 1 if (call.opset or 20) < 20 else -2)
    axis = axis_in(
        len(shape), only(call.axes(2, "axis", len(shape)), "the axis") if call.optional(2) else named
    )
    is_one_sided = call.int_attr("onesided", 0)
    gives_signal = is_one_sided and call.int_attr("inverse", 0)
    length = 2 * (shape[axis] - 1) if gives_signal else shape[axis]
    length = only(call.sizes(1), "the length") if call.optional(1) else length
    length = floor_divide(length, 2) + 1 if is_one_sided and not gives_signal else length
    return [Operand(call.dtype(0), (*with_dim(shape, axis, length)[:-1], 1 if gives_signal else 2))]


@shape_rule("onnx.HannWindow", "onnx.HammingWindow", "onnx.BlackmanWindow", "onnx.MelWeightMatrix")
def weights_shape(call: Call) -> list[Operand]:
    shape: Dims = (only(call.sizes(0), "the size"),)
    if call.op == "onnx.MelWeightMatrix":
        shape = (floor_divide(only(call.sizes(1), "the length"), 2) + 1, *shape)
    return [Operand(each.dtype, shape) for each in call.outputs[:1]]


@shape_rule("onnx.AffineGrid")
def affine_grid_shape(call: Call) -> list[Operand]:
    batch, _, *image = call.sizes(1)
    return [Operand(call.dtype(0), (batch, *image, len(image)))]


@shape_rule(*microsoft("GridSample"))
def grid_sample_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), (*shape_of_rank(call, 0, 4, 4)[:2], *shape_of_rank(call, 1, 4, 4)[1:3]))]


@shape_rule(*microsoft("CropAndResize"))
def crops_shape(call: Call) -> list[Operand]:
    regions, channels = shape_of_rank(call, 1, 2, 2)[0], shape_of_rank(call, 0, 4, 4)[1]
    return [Operand(call.dtype(0), (regions, channels, *call.sizes(3)))]


@shape_rule(*microsoft("CDist"))
def distances_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), tuple(shape_of_rank(call, index, 2, 2)[0] for index in (0, 1)))]
