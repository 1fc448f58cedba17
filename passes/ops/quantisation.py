"""Conversions between floats and scaled integers."""

import numpy as np

from passes.ir import Array, dtypes
from passes.ops.dims import axis_in
from passes.ops.layouts import channel_axis
from passes.ops.numerics import along, dtype_attr, numpy_type, widened
from passes.ops.registry import Call, Operand, Unsupported, evaluation, shape_rule

_ROUNDINGS = {"Round": np.rint, "Floor": np.floor, "Ceil": np.ceil, "Trunc": np.trunc}


@shape_rule("onnx.QuantizeLinear", "onnx.DequantizeLinear")
def quantisation_shape(call: Call) -> list[Operand]:
    """The dtype is the declared one, which the ONNX reader works out."""
    return [Operand(each.dtype, call.input(0).shape) for each in call.outputs[:1]]


def _parameter(call: Call, index: int) -> Array:
    """The scale or the zero point: one for all, one for each position on an axis, or one for each block."""
    x, given = call.value(0), call.value(index) if call.optional(index) else np.zeros(())
    if given.size == 1:
        return given.reshape(())
    axis = axis_in(x.ndim, call.int_attr("axis", 1))
    if block := call.int_attr("block_size", 0):
        return np.take(given, np.arange(x.shape[axis]) // block, axis)
    return along(given, axis, x.ndim)


@evaluation("onnx.QuantizeLinear")
def quantise(call: Call) -> list[Array]:
    target = dtypes.describe(call.outputs[0].dtype)
    if not target.is_integer or (target.bits or 0) < 8:
        raise Unsupported(f"rounding to {target.name} is not modelled")
    limits = np.iinfo(numpy_type(target.name))
    steps = np.rint(call.value(0) / _parameter(call, 1)).astype(np.float64)
    return [np.clip(steps + _parameter(call, 2), limits.min, limits.max)]


@evaluation("onnx.DequantizeLinear")
def dequantise(call: Call) -> list[Array]:
    x, scale, zero = (
        each.astype(np.float64) for each in (call.value(0), _parameter(call, 1), _parameter(call, 2))
    )
    return [(x - zero) * scale]


@shape_rule("AscendQuant", "AscendDequant")
def ascend_shape(call: Call) -> list[Operand]:
    name, default = ("dst_type", "int8") if call.op == "AscendQuant" else ("dtype", "float32")
    declared = call.outputs[0].dtype if call.outputs else dtypes.UNDEFINED
    # The compiler narrows a result to float16 without touching the attribute.
    if declared != dtypes.UNDEFINED:
        return [Operand(declared, call.input(0).shape)]
    return [Operand(dtype_attr(call, name) if name in call.attrs else default, call.input(0).shape)]


def _scale(call: Call, scale: Array | float) -> Array | float:
    """With ``sqrt_mode`` the scale is given by its root, and applied twice."""
    return scale * scale if call.attr("sqrt_mode", False) else scale


@evaluation("AscendQuant")
def ascend_quantise(call: Call) -> list[Array]:
    dtype, mode = ascend_shape(call)[0].dtype, call.attr("round_mode", "Round")
    if dtype != "int8" or mode not in _ROUNDINGS:
        raise Unsupported(f"rounding to {dtype} in the mode {mode} is not modelled")
    steps = widened(call.value(0)) * _scale(call, call.attr("scale")) + call.attr("offset")
    return [np.clip(_ROUNDINGS[mode](steps), -128, 127)]


@evaluation("AscendDequant")
def ascend_dequantise(call: Call) -> list[Array]:
    x, scale = call.value(0), widened(call.value(1))
    if scale.dtype.kind != "f":
        raise Unsupported("a scale that is packed into an integer is not modelled")
    result = x * _scale(call, along(scale, channel_axis(call, "NHWC"), x.ndim))
    return [np.maximum(result, 0) if call.attr("relu_flag", False) else result]
