"""ONNX's conversions between floats and scaled integers."""

import numpy as np

from passes.ir import Array, dtypes
from passes.ops.dims import axis_in
from passes.ops.numerics import along, numpy_type
from passes.ops.registry import Call, Operand, Unsupported, evaluation, shape_rule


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
