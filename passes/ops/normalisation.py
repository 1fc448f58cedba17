"""Ops that scale their input by its own statistics, or by recorded ones."""

import numpy as np

from passes.ir import Array, dtypes
from passes.ops.dims import axis_in, shape_of_rank
from passes.ops.layouts import channel_axis
from passes.ops.numerics import along, widened
from passes.ops.registry import Call, Invalid, Operand, Unsupported, evaluation, shape_rule


def _standardised(x: Array, axes: tuple[int, ...], epsilon: float) -> tuple[Array, Array, Array]:
    """The result, the mean and the variance."""
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon), mean, variance


@shape_rule("BatchNorm")
def batch_norm_shape(call: Call) -> list[Operand]:
    """Outputs after the first hold a statistic for each channel."""
    shape = shape_of_rank(call, 0, 1)
    # In ONNX a vector is a batch with one channel.
    channels = 1 if len(shape) == 1 and call.input(1).shape == (1,) else shape[channel_axis(call, "NHWC")]
    if (scales := call.input(1).shape) is not None and len(scales) == 1:
        channels = call.dims.unify(channels, scales[0], "the channels and their scales")
    return [Operand(call.dtype(0), shape), *[Operand(call.dtype(1), (channels,))] * 4]


@evaluation("BatchNorm")
def batch_norm(call: Call) -> list[Array]:
    if call.attr("is_training", True):
        raise Unsupported("training is not modelled")
    x, axis = widened(call.value(0)), channel_axis(call, "NHWC")
    scale, offset, mean, variance = (along(widened(call.value(index)), axis, x.ndim) for index in range(1, 5))
    return [(x - mean) * (scale / np.sqrt(variance + call.attr("epsilon", 1e-4))) + offset]


def _trailing_axes(call: Call) -> tuple[int, ...]:
    first = call.int_attr("begin_norm_axis", 0) if call.op == "LayerNorm" else call.int_attr("axis", -1)
    rank = len(call.shape(0))
    return tuple(range(axis_in(rank, first), rank))


@shape_rule("LayerNorm", "onnx.LayerNormalization")
def layer_norm_shape(call: Call) -> list[Operand]:
    shape, axes = call.shape(0), _trailing_axes(call)
    statistic = (*shape[: axes[0]], *[1] * len(axes))
    declared = [each.dtype if each.dtype != dtypes.UNDEFINED else call.dtype(0) for each in call.outputs[1:3]]
    # Before ONNX had the op, onnxruntime had one of its own, whose result has the dtype of the scale.
    result = Operand(call.dtype(1 if call.opset and call.opset < 17 else 0), shape)
    return [result, *(Operand(dtype, statistic) for dtype in declared)]


@evaluation("LayerNorm", "onnx.LayerNormalization")
def layer_norm(call: Call) -> list[Array]:
    epsilon = call.attr("epsilon", 1e-7 if call.op == "LayerNorm" else 1e-5)
    result, mean, variance = _standardised(widened(call.value(0)), _trailing_axes(call), epsilon)
    result = result * widened(call.value(1)) + (widened(call.value(2)) if call.optional(2) else 0)
    return [result, mean, variance if call.op == "LayerNorm" else 1 / np.sqrt(variance + epsilon)]


@shape_rule("onnx.RMSNormalization")
def root_mean_square_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(1), call.input(0).shape)]


@evaluation("onnx.RMSNormalization")
def root_mean_square(call: Call) -> list[Array]:
    x = widened(call.value(0))
    mean_square = np.mean(x * x, _trailing_axes(call), keepdims=True)
    return [x / np.sqrt(mean_square + call.attr("epsilon", 1e-5)) * widened(call.value(1))]


@shape_rule("onnx.InstanceNormalization", "onnx.GroupNormalization", "onnx.LRN", "onnx.LpNormalization")
def same_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), call.input(0).shape)]


@evaluation("onnx.InstanceNormalization", "onnx.GroupNormalization")
def group_norm(call: Call) -> list[Array]:
    x = widened(call.value(0))
    channels = x.shape[1]
    groups = call.int_attr("num_groups") if call.op == "onnx.GroupNormalization" else channels
    if channels % groups:
        raise Invalid(f"{channels} channels do not divide into {groups} groups")
    result, _, _ = _standardised(x.reshape(len(x), groups, -1), (2,), call.attr("epsilon", 1e-5))
    # Opset 18 gave a scale and a bias for each group, later ones for each channel.
    scale, bias = (np.repeat(widened(call.value(i)), channels // call.value(i).size) for i in (1, 2))
    return [result.reshape(x.shape) * along(scale, 1, x.ndim) + along(bias, 1, x.ndim)]


@evaluation("onnx.LRN")
def local_response(call: Call) -> list[Array]:
    x, size = widened(call.value(0)), call.int_attr("size")
    squares = np.pad(x * x, [(0, 0), ((size - 1) // 2, size // 2), *[(0, 0)] * (x.ndim - 2)])
    nearby = sum(squares[:, start : start + x.shape[1]] for start in range(size))
    return [
        x / (call.attr("bias", 1.0) + call.attr("alpha", 1e-4) / size * nearby) ** call.attr("beta", 0.75)
    ]


@evaluation("onnx.LpNormalization")
def unit_length(call: Call) -> list[Array]:
    x = widened(call.value(0))
    length = np.linalg.norm(x, call.int_attr("p", 2), call.int_attr("axis", -1), keepdims=True)
    return [np.where(length == 0, 0, x / length)]


def _scaled_axes(call: Call) -> tuple[int, ...]:
    """The last axes, as many as gamma has."""
    rank, gamma = len(call.shape(0)), call.shape(2 if call.op == "AddRmsNorm" else 1)
    if len(gamma) > rank:
        raise Invalid(f"gamma has rank {len(gamma)}, and the input only {rank}")
    return tuple(range(rank - len(gamma), rank))


@shape_rule("RmsNorm", "AddRmsNorm")
def rms_norm_shape(call: Call) -> list[Operand]:
    """The result, one over the root mean square, and the sum of AddRmsNorm's first two inputs."""
    axes, result = _scaled_axes(call), Operand(call.dtype(0), call.shape(0))
    statistic = tuple(1 if axis in axes else dim for axis, dim in enumerate(call.shape(0)))
    return [result, Operand("float32", statistic), *[result] * (call.op == "AddRmsNorm")]


@evaluation("RmsNorm", "AddRmsNorm")
def rms_norm(call: Call) -> list[Array]:
    adds = call.op == "AddRmsNorm"
    x = widened(call.value(0)) + widened(call.value(1)) if adds else widened(call.value(0))
    factor = 1 / np.sqrt(np.mean(x * x, _scaled_axes(call), keepdims=True) + call.attr("epsilon", 1e-6))
    return [x * factor * widened(call.value(1 + adds)), factor, x]
