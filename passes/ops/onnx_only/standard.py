"""Ops for which the onnx package's inference would lose a symbolic dim, or has no rule."""

import numpy as np

from passes.ops.dims import axes_in, axis_in, floor_divide, only, product, shape_of_rank, with_dim
from passes.ops.onnx_only.borrowing import microsoft
from passes.ops.registry import Call, Dims, Operand, shape_rule
from passes.ops.windows import onnx_windows


@shape_rule("onnx.LSTM", "onnx.GRU", "onnx.RNN", *microsoft("DynamicQuantizeLSTM", "AttnLSTM"))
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


@shape_rule(*microsoft("CropAndResize"))
def crops_shape(call: Call) -> list[Operand]:
    regions, channels = shape_of_rank(call, 1, 2, 2)[0], shape_of_rank(call, 0, 4, 4)[1]
    return [Operand(call.dtype(0), (regions, channels, *call.sizes(3)))]


@shape_rule("onnx.Crop")
def crop_shape(call: Call) -> list[Operand]:
    batch, channels, height, width = shape_of_rank(call, 0, 4, 4)
    left, top, right, bottom = call.ints_attr("border")
    image = call.ints_attr("scale", ()) or (height - top - bottom, width - left - right)
    return [Operand(call.dtype(0), (batch, channels, *image))]


@shape_rule(*microsoft("UnfoldTensor"))
def unfold_shape(call: Call) -> list[Operand]:
    shape, size = call.shape(0), call.int_attr("size")
    axis = axis_in(len(shape), call.int_attr("dim", -1))
    windows = floor_divide(shape[axis] - size, call.int_attr("step", 1)) + 1
    return [Operand(call.dtype(0), (*with_dim(shape, axis, windows), size))]


@shape_rule(*microsoft("MurmurHash3"))
def hash_shape(call: Call) -> list[Operand]:
    return [Operand("uint32" if call.int_attr("positive", 1) else "int32", call.input(0).shape)]


@shape_rule(*microsoft("Tokenizer"))
def tokens_shape(call: Call) -> list[Operand]:
    return [Operand("string", (*call.shape(0), call.dims.unknown()))]


@shape_rule(*microsoft("SwiGLU"))
def gated_shape(call: Call) -> list[Operand]:
    """A lone input holds the gate and the value side by side."""
    *outer, width = shape_of_rank(call, 0, 1)
    return [Operand(call.dtype(0), (*outer, width if call.optional(1) else floor_divide(width, 2)))]


@shape_rule(*microsoft("HyperConnectionPreMix"))
def mixed_branches_shape(call: Call) -> list[Operand]:
    """With ``num_branches``, the branches lie side by side in the last dim, and else in one of their own."""
    *outer, width = shape_of_rank(call, 0, 1)
    branches = call.int_attr("num_branches", 0)
    return [
        Operand(call.dtype(0), (*outer, floor_divide(width, branches)) if branches else (*outer[:-1], width))
    ]


@shape_rule(*microsoft("MoEGroupRouter"))
def router_shape(call: Call) -> list[Operand]:
    *tokens, width = shape_of_rank(call, 0, 1)
    shape = product(tokens), call.shape(2)[0] if call.optional(2) else width
    return [Operand(dtype, shape) for dtype in (call.dtype(0), "float32", "float32")]


@shape_rule("onnx.Col2Im")
def image_of_columns_shape(call: Call) -> list[Operand]:
    batch, rows, _ = shape_of_rank(call, 0, 3, 3)
    return [Operand(call.dtype(0), (batch, floor_divide(rows, product(call.sizes(2))), *call.sizes(1)))]


@shape_rule("onnx.MaxUnpool")
def unpool_shape(call: Call) -> list[Operand]:
    if call.optional(2):
        return [Operand(call.dtype(0), call.sizes(2))]
    shape, windows = call.shape(0), onnx_windows(call, call.ints_attr("kernel_shape"))
    axes = zip(shape[2:], windows, strict=True)
    image = ((dim - 1) * each.stride + each.size - each.before - each.after for dim, each in axes)
    return [Operand(call.dtype(0), (*shape[:2], *image))]


@shape_rule("onnx.CenterCropPad")
def centred_shape(call: Call) -> list[Operand]:
    shape = call.shape(0)
    axes = axes_in(len(shape), call.ints_attr("axes", range(len(shape))))
    sizes = dict(zip(axes, call.sizes(1), strict=True))
    return [Operand(call.dtype(0), tuple(sizes.get(axis, dim) for axis, dim in enumerate(shape)))]
