"""Ops that run along axes: reductions, searches, running sums and softmax."""

from collections.abc import Callable
from math import prod

import numpy as np

from passes.ir import Array
from passes.ops.dims import axis_in, only, with_dim
from passes.ops.numerics import index_dtype, widened
from passes.ops.registry import Call, Invalid, Operand, evaluation, shape_rule

_Axes = tuple[int, ...]


def extreme(x: Array, sign: int) -> float | int:
    """The smallest (sign -1) or largest (sign 1) value of an array's dtype."""
    if x.dtype.kind in "iu":
        return int(np.iinfo(x.dtype).max if sign > 0 else np.iinfo(x.dtype).min)
    return sign > 0 if x.dtype == bool else sign * np.inf


def _log_sum_exp(x: Array, axes: _Axes) -> Array:
    peak = np.max(x, axes, keepdims=True, initial=extreme(x, -1))
    peak = np.where(np.isfinite(peak), peak, 0)
    return np.asarray(np.log(np.sum(np.exp(x - peak), axes)) + np.squeeze(peak, axes))


_REDUCERS: dict[str, Callable[[Array, _Axes], Array]] = {
    "ReduceSum": np.sum,
    "ReduceProd": np.prod,
    "ReduceAll": np.all,
    "ReduceAny": np.any,
    "ReduceMean": lambda x, axes: np.sum(x, axes) / prod(x.shape[axis] for axis in axes),
    "ReduceMax": lambda x, axes: np.max(x, axes, initial=extreme(x, -1)),
    "ReduceMin": lambda x, axes: np.min(x, axes, initial=extreme(x, 1)),
}
_REDUCERS |= {f"{op}D": reducer for op, reducer in _REDUCERS.items()} | {
    "onnx.ReduceL1": lambda x, axes: np.sum(np.abs(x), axes),
    "onnx.ReduceL2": lambda x, axes: np.sqrt(np.sum(np.square(x), axes)),
    "onnx.ReduceSumSquare": lambda x, axes: np.sum(np.square(x), axes),
    "onnx.ReduceLogSum": lambda x, axes: np.log(np.sum(x, axes)),
    "onnx.ReduceLogSumExp": _log_sum_exp,
}


def reduced_axes(call: Call) -> _Axes:
    """A repeated axis counts once. No axes mean none, or all if ``noop_with_empty_axes`` is false."""
    # In real dumps, the twins that take their axes as an attribute reduce everything when it is empty.
    takes_attribute = call.op.endswith("D")
    rank, keeps_all = len(call.shape(0)), call.attr("noop_with_empty_axes", not takes_attribute)
    is_left_out = "noop_with_empty_axes" in call.attrs and not takes_attribute and not call.optional(1)
    named = () if is_left_out else call.axes(1, "axes", rank)
    return tuple(sorted({axis_in(rank, axis) for axis in named}) if named or keeps_all else range(rank))


@shape_rule(*_REDUCERS)
def reduce_shape(call: Call) -> list[Operand]:
    axes, keeps = reduced_axes(call), call.attr("keep_dims", False)
    dims = (1 if axis in axes else dim for axis, dim in enumerate(call.shape(0)) if keeps or axis not in axes)
    return [Operand(call.dtype(0), tuple(dims))]


@evaluation(*_REDUCERS)
def reduce_(call: Call) -> list[Array]:
    axes = reduced_axes(call)
    result = np.asarray(_REDUCERS[call.op](widened(call.value(0)), axes))
    return [np.expand_dims(result, axes) if call.attr("keep_dims", False) else result]


def _searched_axis(call: Call) -> tuple[int, bool]:
    """The axis, and whether the result keeps it."""
    rank = len(call.shape(0))
    if call.op.startswith("onnx."):
        return axis_in(rank, call.int_attr("axis", 0)), bool(call.int_attr("keepdims", 1))
    return axis_in(rank, only(call.axes(1, "dimension", rank), "the axis")), False


@shape_rule("ArgMaxV2", "ArgMaxD", "ArgMin", "ArgMinD", "onnx.ArgMax", "onnx.ArgMin")
def search_shape(call: Call) -> list[Operand]:
    axis, keeps = _searched_axis(call)
    return [Operand(index_dtype(call), with_dim(call.shape(0), axis, *[1] * keeps))]


@evaluation("ArgMaxV2", "ArgMaxD", "ArgMin", "ArgMinD", "onnx.ArgMax", "onnx.ArgMin")
def search(call: Call) -> list[Array]:
    x, (axis, keeps) = call.value(0), _searched_axis(call)
    find = np.argmax if "Max" in call.op else np.argmin
    if call.int_attr("select_last_index", 0):
        return [x.shape[axis] - 1 - find(np.flip(x, axis), axis, keepdims=keeps)]
    return [find(x, axis, keepdims=keeps)]


@shape_rule("onnx.TopK")
def top_shape(call: Call) -> list[Operand]:
    shape, count = call.shape(0), only(call.sizes(1), "k")
    axis = axis_in(len(shape), call.int_attr("axis", -1))
    if isinstance(spare := shape[axis] - count, int) and spare < 0:
        raise Invalid(f"k is {count}, but the axis has only {shape[axis]} elements")
    return [Operand(dtype, with_dim(shape, axis, count)) for dtype in (call.dtype(0), "int64")]


@evaluation("onnx.TopK")
def top(call: Call) -> list[Array]:
    """Of equal elements, the earlier comes first."""
    x, axis = widened(call.value(0)), call.int_attr("axis", -1)
    if call.int_attr("largest", 1):
        order = x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)
    else:
        order = np.argsort(x, axis, kind="stable")
    best = np.take(order, np.arange(call.integers(1)[0]), axis)
    return [np.take_along_axis(x, best, axis), best]


def _softmax_axes(call: Call) -> _Axes:
    rank = len(call.shape(0))
    if call.op.startswith("onnx."):
        # Before opset 13, ONNX flattened everything from the axis on.
        return tuple(range(axis_in(rank, call.int_attr("axis", 1)), rank))
    return tuple({axis_in(rank, axis) for axis in call.ints_attr("axes", -1)})


@shape_rule("SoftmaxV2", "LogSoftmaxV2", "onnx.Softmax", "onnx.LogSoftmax")
def softmax_shape(call: Call) -> list[Operand]:
    if call.input(0).shape is not None:
        _softmax_axes(call)
    return [Operand(call.dtype(0), call.input(0).shape)]


@evaluation("SoftmaxV2", "LogSoftmaxV2", "onnx.Softmax", "onnx.LogSoftmax")
def softmax(call: Call) -> list[Array]:
    x, axes = widened(call.value(0)), _softmax_axes(call)
    shifted = x - np.max(x, axes, keepdims=True, initial=-np.inf)
    powers = np.exp(shifted)
    if "Log" not in call.op:
        return [powers / np.sum(powers, axes, keepdims=True)]
    # Leaving the 1 of the largest element out of the sum keeps a tiny rest from being rounded away.
    is_peak = shifted == 0
    rest = np.sum(powers, axes, keepdims=True, where=~is_peak) + (np.sum(is_peak, axes, keepdims=True) - 1)
    return [shifted - np.log1p(rest)]


@shape_rule("Cumsum", "CumsumD")
def running_sum_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), call.input(0).shape)]


@evaluation("Cumsum", "CumsumD")
def running_sum(call: Call) -> list[Array]:
    axis = axis_in(call.value(0).ndim, only(call.argument(1, "axis"), "the axis"))
    direction = -1 if call.attr("reverse", False) else 1
    x = np.moveaxis(widened(call.value(0)), axis, 0)[::direction]
    if call.attr("exclusive", False):
        x = np.concatenate([np.zeros_like(x[:1]), x[:-1]])
    return [np.moveaxis(np.cumsum(x, 0)[::direction], 0, axis)]
