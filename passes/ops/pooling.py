"""Pooling: Caffe's, TensorFlow's and ONNX's."""

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from passes.ir import Array
from passes.ops.dims import shape_of_rank
from passes.ops.layouts import image_layout, permutation
from passes.ops.numerics import along, widened
from passes.ops.reductions import extreme
from passes.ops.registry import Call, Invalid, Operand, evaluation, shape_rule
from passes.ops.windows import Window, counts, image_windows, onnx_windows, patches, reordered

_IMAGE_POOLS = ("Pooling", "MaxPool", "MaxPoolV3", "AvgPool", "AvgPoolV2")
_GLOBAL_POOLS = ("GlobalAveragePool", "onnx.GlobalMaxPool")


class Pool(NamedTuple):
    windows: Sequence[Window]
    averages: bool
    counts_padding: bool
    counts_overhang: bool = False
    """Whether an average also counts what a window that was rounded up covers beyond the padding."""


def pool_layout(call: Call) -> str:
    return image_layout(call, "NHWC" if call.op in ("MaxPool", "AvgPool") else "NCHW")


def _caffe_windows(call: Call) -> list[Window]:
    """Here a ``ceil_mode`` of 0 rounds up, and 1 rounds down."""
    sizes, strides = call.ints_attr("window", (1, 1)), call.ints_attr("stride", (1, 1))
    dilations, rounds_up = call.ints_attr("dilation", (1, 1, 1, 1)), call.int_attr("ceil_mode", 0) == 0
    if (len(sizes), len(strides), len(dilations)) != (2, 2, 4):
        raise Invalid("window and stride should have 2 entries, and dilation 4")
    steps = zip(sizes, strides, dilations[::2], strict=True)
    windows = [Window(size, stride, dilation, rounds_up=rounds_up) for size, stride, dilation in steps]
    return image_windows(call, windows, "pad")


def image_pool_of(call: Call) -> Pool:
    layout = pool_layout(call)
    if call.attr("global_pooling", False):
        windows = [Window(dim) for dim in reordered(call.shape(0), layout, "NCHW")[2:]]
    elif call.op == "Pooling":
        windows = _caffe_windows(call)
    else:
        sizes, strides = (reordered(call.ints_attr(name), layout, "NCHW") for name in ("ksize", "strides"))
        rounds_up = bool(call.attr("ceil_mode", False))
        windows = image_windows(call, [Window(sizes[a], strides[a], rounds_up=rounds_up) for a in (2, 3)])
    if call.op == "Pooling":
        return Pool(windows, call.int_attr("mode", 0) == 1, counts_padding=True)
    return Pool(windows, call.op.startswith("Avg"), not call.attr("exclusive", True))


def _taps(view: Array, rank: int) -> list[Array]:
    """One array for each element of the window. NumPy combines these faster than it reduces the view."""
    return [view[(..., *tap)] for tap in np.ndindex(view.shape[rank:])]


def _pooled(x: Array, pool: Pool) -> Array:
    if not pool.averages:
        return reduce(np.maximum, _taps(patches(x, pool.windows, extreme(x, -1), extreme(x, -1)), x.ndim))
    ones = np.ones((1, 1, *x.shape[2:]), x.dtype)
    weights = patches(ones, pool.windows, int(pool.counts_padding), int(pool.counts_overhang))
    totals = reduce(np.add, _taps(patches(x, pool.windows, 0, 0), x.ndim))
    return np.asarray(totals / reduce(np.add, _taps(weights, x.ndim)))


@shape_rule(*_IMAGE_POOLS)
def image_pool_shape(call: Call) -> list[Operand]:
    x = reordered(shape_of_rank(call, 0, 4, 4), pool_layout(call), "NCHW")
    shape = (*x[:2], *counts(image_pool_of(call).windows, x))
    return [Operand(call.dtype(0), reordered(shape, "NCHW", pool_layout(call)))]


@evaluation(*_IMAGE_POOLS)
def image_pool(call: Call) -> list[Array]:
    x = widened(call.value(0)).transpose(permutation(pool_layout(call), "NCHW"))
    return [_pooled(x, image_pool_of(call)).transpose(permutation("NCHW", pool_layout(call)))]


def _onnx_pool(call: Call) -> Pool:
    windows = onnx_windows(call, call.ints_attr("kernel_shape"))
    counts_all = bool(call.int_attr("count_include_pad", 0))
    return Pool(windows, call.op == "onnx.AveragePool", counts_padding=counts_all, counts_overhang=counts_all)


@shape_rule("onnx.MaxPool", "onnx.AveragePool")
def pool_shape(call: Call) -> list[Operand]:
    shape = (*call.shape(0)[:2], *counts(_onnx_pool(call).windows, call.shape(0)))
    return [Operand(call.dtype(0), shape), Operand("int64", shape)]


@evaluation("onnx.MaxPool", "onnx.AveragePool")
def pool(call: Call) -> list[Array]:
    x, how = widened(call.value(0)), _onnx_pool(call)
    result = _pooled(x, how)
    if len(call.outputs) == 1:
        return [result]
    return [result, _positions(x, result, how.windows, "F" if call.int_attr("storage_order", 0) else "C")]


def _positions(x: Array, largest: Array, windows: Sequence[Window], order: str) -> Array:
    """Where in the flattened input each window first has its largest element."""
    plane = prod(x.shape[2:])
    within = np.arange(plane).reshape(x.shape[2:], order="F" if order == "F" else "C")
    numbers = (along(np.arange(x.size // plane), 0, x.ndim - 1) * plane + within).reshape(x.shape)
    taps = zip(*(_taps(patches(each, windows, 0, 0), x.ndim) for each in (x, numbers + 1)), strict=True)
    found = np.zeros(largest.shape, np.int64)
    for values, numbers_from_one in taps:
        found = np.where((found == 0) & (values == largest), numbers_from_one, found)
    return found - 1


@shape_rule(*_GLOBAL_POOLS)
def global_pool_shape(call: Call) -> list[Operand]:
    shape = shape_of_rank(call, 0, 2)
    return [Operand(call.dtype(0), (*shape[:2], *[1] * (len(shape) - 2)))]


@evaluation(*_GLOBAL_POOLS)
def global_pool(call: Call) -> list[Array]:
    x, combine = widened(call.value(0)), np.mean if call.op == "GlobalAveragePool" else np.max
    return [combine(x, tuple(range(2, x.ndim)), keepdims=True)]
