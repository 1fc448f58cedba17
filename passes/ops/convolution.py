"""Convolutions."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from passes.formats.names import LETTERED
from passes.ir import Array, Expr
from passes.ops.dims import shape_of_rank
from passes.ops.layouts import image_layout, permutation
from passes.ops.numerics import along, cropped, product_dtype, summable, widened
from passes.ops.registry import Call, Dims, Invalid, Operand, evaluation, shape_rule
from passes.ops.windows import Window, counts, image_windows, onnx_windows, patches, reordered


def _groups(call: Call) -> int:
    groups = call.int_attr("group" if call.op.startswith("onnx.") else "groups", 1)
    if groups < 1:
        raise Invalid(f"it has {groups} groups")
    return groups


def _convolved_shape(call: Call, x: Dims, filters: Dims, windows: Sequence[Window]) -> Dims:
    call.dims.unify(x[1], filters[1] * _groups(call), "the channels of the input and of the filter")
    if isinstance(filters[0], int) and filters[0] % _groups(call):
        raise Invalid(f"{filters[0]} filters do not divide into {_groups(call)} groups")
    return (x[0], filters[0], *counts(windows, x))


def _with_bias(call: Call, result: Array) -> Array:
    return result + along(widened(call.value(2)), 1, result.ndim) if call.optional(2) else result


def _convolve(call: Call, x: Array, filters: Array, windows: Sequence[Window]) -> Array:
    """One matrix product for each group, with a column for each position of the window."""
    x, filters = summable(x), summable(filters)
    groups, depth, positions = _groups(call), prod(filters.shape[1:]), counts(windows, x.shape)
    view = patches(x, windows, 0, 0)
    columns = np.moveaxis(view, range(x.ndim, view.ndim), range(2, x.ndim))
    result = filters.reshape(groups, -1, depth) @ columns.reshape(len(x), groups, depth, prod(positions))
    return _with_bias(call, result.reshape(len(x), len(filters), *positions))


def conv2d_layouts(call: Call) -> tuple[str, str]:
    """Of the image and of the filter. An ND filter is laid out as is usual beside such an image."""
    image, declared = image_layout(call, "NCHW" if call.op == "Conv2DV2" else "NHWC"), call.input(1).format
    return image, declared if declared in LETTERED else "NCHW" if image == "NCHW" else "HWCN"


def _conv2d_windows(call: Call) -> list[Window]:
    image, filters = conv2d_layouts(call)
    sizes = reordered(shape_of_rank(call, 1, 4, 4), filters, "NCHW")
    strides = reordered(call.ints_attr("strides"), image, "NCHW")
    dilations = reordered(call.ints_attr("dilations", (1, 1, 1, 1)), image, "NCHW")
    return image_windows(call, [Window(sizes[axis], strides[axis], dilations[axis]) for axis in (2, 3)])


@shape_rule("Conv2D", "Conv2DV2")
def conv2d_shape(call: Call) -> list[Operand]:
    (image, filters), windows = conv2d_layouts(call), _conv2d_windows(call)
    x = reordered(shape_of_rank(call, 0, 4, 4), image, "NCHW")
    shape = _convolved_shape(call, x, reordered(call.shape(1), filters, "NCHW"), windows)
    return [Operand(product_dtype(call), reordered(shape, "NCHW", image))]


@evaluation("Conv2D", "Conv2DV2")
def conv2d(call: Call) -> list[Array]:
    image, layout = conv2d_layouts(call)
    x = call.value(0).transpose(permutation(image, "NCHW"))
    if offset := call.int_attr("offset_x", 0):
        x = x.astype(np.int32) - offset
    filters = call.value(1).transpose(permutation(layout, "NCHW"))
    return [_convolve(call, x, filters, _conv2d_windows(call)).transpose(permutation("NCHW", image))]


@shape_rule("onnx.Conv")
def conv_shape(call: Call) -> list[Operand]:
    filters = shape_of_rank(call, 1, 3)
    windows = onnx_windows(call, filters[2:])
    return [Operand(call.dtype(0), _convolved_shape(call, call.shape(0), filters, windows))]


@evaluation("onnx.Conv")
def conv(call: Call) -> list[Array]:
    return [_convolve(call, call.value(0), call.value(1), onnx_windows(call, call.shape(1)[2:]))]


def _transposed_windows(call: Call) -> list[tuple[Window, Expr]]:
    """For each spatial axis: the window, whose ``before`` is what is cropped, and the output's size."""
    dims, windows = call.shape(0)[2:], onnx_windows(call, shape_of_rank(call, 1, 3)[2:])
    extras = call.ints_attr("output_padding", (0,) * len(dims))
    wanted = call.ints_attr("output_shape", ())[-len(dims) :]
    result = []
    for axis, (dim, window, extra) in enumerate(zip(dims, windows, extras, strict=True)):
        full = (dim - 1) * window.stride + window.reach + extra
        if not (wanted or window.same):
            result.append((window, full - window.before - window.after))
            continue
        # A window shorter than the stride leaves nothing to crop, and SAME adds nothing.
        is_short = call.dims.expect(window.reach + extra, "<", window.stride)
        size = wanted[axis] if wanted else full if is_short else dim * window.stride
        excess = max(full - size, 0) if isinstance(full - size, int) else 0
        result.append((replace(window, before=(excess + (window.same != "UPPER")) // 2), size))
    return result


@shape_rule("onnx.ConvTranspose")
def transposed_shape(call: Call) -> list[Operand]:
    sizes, x, filters = [size for _, size in _transposed_windows(call)], call.shape(0), call.shape(1)
    call.dims.unify(x[1], filters[0], "the channels of the input and of the filter")
    return [Operand(call.dtype(0), (x[0], filters[1] * _groups(call), *sizes))]


@evaluation("onnx.ConvTranspose")
def transposed(call: Call) -> list[Array]:
    """Each element of the filter adds the whole input, spread out by the strides, to the result."""
    x, filters, groups = widened(call.value(0)), widened(call.value(1)), _groups(call)
    axes = list(zip(x.shape[2:], _transposed_windows(call), strict=True))
    extents = [max((dim - 1) * w.stride + w.reach, w.before + size) for dim, (w, size) in axes]
    result = np.zeros((len(x), filters.shape[1] * groups, *extents), x.dtype)
    grouped = x.reshape(len(x), groups, x.shape[1] // groups, prod(x.shape[2:]))
    for tap in np.ndindex(filters.shape[2:]):
        weights = filters[(..., *tap)].reshape(groups, -1, filters.shape[1]).swapaxes(1, 2)
        reached = (
            slice(at * w.dilation, at * w.dilation + (dim - 1) * w.stride + 1, w.stride)
            for at, (dim, (w, _)) in zip(tap, axes, strict=True)
        )
        cropped(result, reached)[...] += (weights @ grouped).reshape(*result.shape[:2], *x.shape[2:])
    return [_with_bias(call, cropped(result, (slice(w.before, w.before + size) for _, (w, size) in axes)))]
