"""Ops that care where the channels are. ONNX has them first, so other layouts are transposed."""

from collections.abc import Sequence
from typing import Any

from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.meanings.layers import summable
from passes.files.onnx_writer.meanings.table import writes
from passes.ops.convolution import conv2d_layouts
from passes.ops.layouts import channel_axis, image_layout, permutation
from passes.ops.pooling import image_pool_of, pool_layout
from passes.ops.registry import Unsupported
from passes.ops.windows import Window, image_windows, reordered


def _window_attributes(windows: Sequence[Window]) -> dict[str, Any]:
    dilations = tuple(each.dilation for each in windows)
    pads = (*(each.before for each in windows), *(each.after for each in windows))
    return {
        "strides": tuple(each.stride for each in windows),
        "dilations": dilations if max(dilations) > 1 else None,
        **({"auto_pad": f"SAME_{windows[0].same}"} if windows[0].same else {"pads": pads}),
    }


@writes("Conv2D", "Conv2DV2")
def convolution(out: Emitter) -> Ref:
    call, (image, filters) = out.call, conv2d_layouts(out.call)
    strides = reordered(call.ints_attr("strides"), image, "NCHW")
    dilations = reordered(call.ints_attr("dilations", (1, 1, 1, 1)), image, "NCHW")
    # ONNX takes the window's size from the filter.
    windows = image_windows(call, [Window(1, strides[axis], dilations[axis]) for axis in (2, 3)])
    x = out.transpose(summable(out, 0), permutation(image, "NCHW"))
    weights = out.transpose(summable(out, 1), permutation(filters, "NCHW"))
    bias = out.optional(2)
    if bias and out.rank(2) not in (1, None):
        bias = out.reshape(bias, [-1])
    y = out.add("Conv", x, weights, bias, group=call.int_attr("groups", 1), **_window_attributes(windows))
    return out.transpose(y, permutation("NCHW", image))


@writes("Pooling", "MaxPool", "MaxPoolV3", "AvgPool", "AvgPoolV2")
def pooling(out: Emitter) -> Ref:
    layout, pool = pool_layout(out.call), image_pool_of(out.call)
    x, op = (
        out.transpose(out.input(0), permutation(layout, "NCHW")),
        "AveragePool" if pool.averages else "MaxPool",
    )
    if out.call.attr("global_pooling", False):
        y = out.add(f"Global{op}", x)
    else:
        y = out.add(
            op,
            x,
            kernel_shape=tuple(each.size for each in pool.windows),
            ceil_mode=pool.windows[0].rounds_up or None,
            count_include_pad=(pool.averages and pool.counts_padding) or None,
            **_window_attributes(pool.windows),
        )
    return out.transpose(y, permutation("NCHW", layout))


@writes("BiasAdd")
def bias_add(out: Emitter) -> Ref:
    bias = out.input(1)
    if image_layout(out.call, "NHWC").startswith("NC"):
        trailing = len(out.call.shape(0)) - 1 - channel_axis(out.call, "NHWC")
        bias = out.reshape(bias, [-1] + [1] * trailing) if trailing else bias
    return out.add("Add", out.input(0), bias)


@writes("BatchNorm")
def batch_norm(out: Emitter) -> Ref:
    if out.call.attr("is_training", True):
        raise Unsupported("it is in training")
    x, *statistics = out.all_inputs()
    rank = 0 if image_layout(out.call, "NHWC").startswith("NC") else len(out.call.shape(0))
    if rank > 2:
        x = out.transpose(x, (0, rank - 1, *range(1, rank - 1)))
    y = out.add("BatchNormalization", x, *statistics, epsilon=out.call.attr("epsilon", 1e-4))
    return out.transpose(y, (0, *range(2, rank), 1)) if rank > 2 else y
