"""Ops that change an image's resolution: by interpolation, or by trading pixels for channels."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from passes.ir import Array, Expr
from passes.ops.dims import axes_in, floor_divide, shape_of_rank
from passes.ops.layouts import permutation
from passes.ops.numerics import along, widened
from passes.ops.registry import Call, Invalid, Operand, Unsupported, evaluation, shape_rule

_LARGEST_CHECKED_DIM = 2**14


class _Axis(NamedTuple):
    """One axis that is resized."""

    position: int
    size: Expr
    scale: float | None
    """None if it is just the ratio of the sizes."""


def _is_legacy(call: Call) -> bool:
    """Upsample, and Resize in opset 10, take only the data and the scales."""
    return len(call.inputs) == 2


def _scaled(call: Call, dim: Expr, scale: float) -> Expr:
    if isinstance(dim, int):
        return int(np.float32(scale) * np.float32(dim))
    ratio = _as_fraction(scale)
    return call.dims.unknown() if ratio is None else floor_divide(dim * ratio.numerator, ratio.denominator)


@lru_cache(maxsize=256)
def _as_fraction(scale: float) -> Fraction | None:
    """A fraction that gives the sizes that the product in float32 gives: 7/10 for the float nearest 0.7."""
    dims = np.arange(_LARGEST_CHECKED_DIM + 1)
    sizes = (np.float32(scale) * dims.astype(np.float32)).astype(np.int64)
    for digits in range(1, 9):
        ratio = Fraction(scale).limit_denominator(10**digits)
        if np.array_equal(dims * ratio.numerator // ratio.denominator, sizes):
            return ratio
    return None


def _axes(call: Call) -> list[_Axis]:
    shape = call.shape(0)
    positions = axes_in(len(shape), call.ints_attr("axes", range(len(shape))))
    by_scales = not call.optional(3) or call.length(3) == 0
    index = 1 if _is_legacy(call) else 2 if by_scales else 3
    if call.length(index) != len(positions):
        raise Invalid(f"input {index} should have an element for each of {len(positions)} axes")
    policy, value = call.attr("keep_aspect_ratio_policy", "stretch"), call.input(index).value
    if not by_scales and policy == "stretch":
        return [_Axis(axis, size, None) for axis, size in zip(positions, call.sizes(3), strict=True)]
    given = call.input(index).partial if value is None else value.ravel().tolist()
    numbers = list(map(_number, given or [None] * len(positions)))
    if by_scales:
        return [
            _Axis(axis, call.dims.unknown() if scale is None else _scaled(call, shape[axis], scale), scale)
            for axis, scale in zip(positions, numbers, strict=True)
        ]
    if None in numbers or not all(isinstance(shape[axis], int) for axis in positions):
        return [_Axis(axis, call.dims.unknown(), None) for axis in positions]
    ratios = [size / shape[axis] for axis, size in zip(positions, call.integers(3), strict=True)]
    scale = {"not_larger": min, "not_smaller": max}[policy](ratios)
    return [_Axis(axis, int(scale * shape[axis] + 0.5), scale) for axis in positions]


def _number(element: Expr | float | None) -> float | None:
    return float(element) if element is not None and getattr(element, "is_number", True) else None


@shape_rule("onnx.Resize", "onnx.Upsample")
def resize_shape(call: Call) -> list[Operand]:
    sizes = {axis.position: axis.size for axis in _axes(call)}
    return [Operand(call.dtype(0), tuple(sizes.get(axis, dim) for axis, dim in enumerate(call.shape(0))))]


def _source_positions(call: Call, old: int, new: int, scale: float, region: Array | None) -> Array:
    """Where in the input each output element lies."""
    # Which element is nearest can hang on the last digit, so that is worked out in float32, as runtimes do.
    at: Array = np.arange(new, dtype=np.float32 if call.attr("mode", "nearest") == "nearest" else np.float64)
    mode = call.attr("coordinate_transformation_mode", "asymmetric" if _is_legacy(call) else "half_pixel")
    if region is not None:
        start, end = region
        return np.asarray((start + (end - start) * (at / (new - 1) if new > 1 else at + 0.5)) * (old - 1))
    by_mode = {
        "asymmetric": at / scale,
        "half_pixel": (at + 0.5) / scale - 0.5,
        "half_pixel_symmetric": old / 2 * (1 - new / (scale * old)) + (at + 0.5) / scale - 0.5,
        "pytorch_half_pixel": (at + 0.5) / scale - 0.5 if new > 1 else at,
        "tf_half_pixel_for_nn": (at + 0.5) / scale,
        "align_corners": at * (old - 1) / (new - 1) if new > 1 else at,
    }
    if mode not in by_mode:
        raise Unsupported(f"there is no evaluation for the coordinate mode {mode}")
    return by_mode[mode]


def _nearest(call: Call, sources: Array, scale: float) -> Array:
    default = ("ceil" if scale < 1 else "floor") if _is_legacy(call) else "round_prefer_floor"
    by_mode = {
        "floor": np.floor(sources),
        "ceil": np.ceil(sources),
        "round_prefer_floor": np.ceil(sources - 0.5),
        "round_prefer_ceil": np.floor(sources + 0.5),
    }
    return np.asarray(by_mode[call.attr("nearest_mode", default)], np.int64)


def _cubic(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = ((distance - 5) * distance + 8) * distance * a - 4 * a
    return np.where(distance <= 1, near, np.where(distance < 2, far, 0))


def _interpolated(call: Call, x: Array, position: int, sources: Array, scale: float) -> Array:
    """Along one axis: each output element is a weighted sum of the few input elements around its source."""
    is_cubic = {"linear": False, "bilinear": False, "cubic": True}[call.attr("mode")]
    narrowing = min(scale, 1) if call.int_attr("antialias", 0) else 1
    reach = math.ceil((1 + is_cubic) / narrowing)
    taps = np.floor(sources).astype(np.int64)[:, None] + np.arange(1 - reach, reach + 1)
    distance = np.abs(taps - sources[:, None]) * narrowing
    weights = _cubic(distance, call.attr("cubic_coeff_a", -0.75)) if is_cubic else np.maximum(1 - distance, 0)
    if call.int_attr("exclude_outside", 0):
        weights = np.where((taps < 0) | (taps >= x.shape[position]), 0, weights)
    columns = zip(taps.T, (weights / weights.sum(1, keepdims=True)).T, strict=True)
    return np.asarray(
        sum(np.take(x, at, position, mode="clip") * along(share, position, x.ndim) for at, share in columns)
    )


@evaluation("onnx.Resize", "onnx.Upsample")
def resize(call: Call) -> list[Array]:
    """Every mode is separable, so the axes are resized one by one."""
    x, axes = widened(call.value(0)), _axes(call)
    crops = call.attr("coordinate_transformation_mode", "") == "tf_crop_and_resize"
    outside = np.zeros((1,) * x.ndim, bool)
    for number, (position, new, given_scale) in enumerate(axes):
        old = x.shape[position]
        scale = given_scale or new / old
        if scale == 1 and not crops:
            continue
        region = call.value(1).reshape(2, -1)[:, number] if crops else None
        sources = _source_positions(call, old, new, scale, region)
        if call.attr("mode", "nearest") == "nearest":
            x = np.take(x, _nearest(call, sources, scale), position, mode="clip")
        else:
            x = _interpolated(call, x, position, sources, scale)
        if crops:
            outside = outside | along((sources < 0) | (sources > old - 1), position, x.ndim)
    return [np.where(outside, call.attr("extrapolation_value", 0.0), x) if crops else x]


def _exact(dim: Expr, divisor: int) -> Expr:
    if isinstance(dim, int) and dim % divisor:
        raise Invalid(f"a dim of {dim} does not divide into blocks of {divisor}")
    return floor_divide(dim, divisor)


@shape_rule("onnx.DepthToSpace", "onnx.SpaceToDepth")
def block_shape(call: Call) -> list[Operand]:
    (n, c, h, w), block = shape_of_rank(call, 0, 4, 4), call.int_attr("blocksize")
    if call.op == "onnx.DepthToSpace":
        return [Operand(call.dtype(0), (n, _exact(c, block * block), h * block, w * block))]
    return [Operand(call.dtype(0), (n, c * block * block, _exact(h, block), _exact(w, block)))]


@evaluation("onnx.DepthToSpace", "onnx.SpaceToDepth")
def move_blocks(call: Call) -> list[Array]:
    """With i and j for the place within a block, the deep layout is ``nijchw`` or ``ncijhw``."""
    x, block, result = call.value(0), call.int_attr("blocksize"), block_shape(call)[0].shape or ()
    deep = {"DCR": "nijchw", "CRD": "ncijhw"}[call.attr("mode", "DCR")]
    source, target = (deep, "nchiwj") if call.op == "onnx.DepthToSpace" else ("nchiwj", deep)
    sizes = dict(zip("nchw", map(min, x.shape, result), strict=True), i=block, j=block)
    blocks = x.reshape([sizes[letter] for letter in source])
    return [blocks.transpose(permutation(source, target)).reshape(result)]
