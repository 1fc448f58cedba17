"""Ops that combine their inputs element by element, with broadcasting."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from passes.ir import Array
from passes.ops.dims import broadcast, shape_of_rank, unify
from passes.ops.layouts import channel_axis
from passes.ops.numerics import along, widened
from passes.ops.registry import Call, Dims, Invalid, Operand, evaluation, shape_rule

_Binary = Callable[[Array, Array], Array]


def _divide(dividend: Array, divisor: Array) -> Array:
    """Integers round towards zero."""
    if dividend.dtype.kind not in "iu":
        return np.asarray(dividend / divisor)
    return _dividing(np.floor_divide, dividend - np.fmod(dividend, divisor), divisor)


def _dividing(function: _Binary, dividend: Array, divisor: Array) -> Array:
    """NumPy answers 0 where an integer is divided by 0, but there is no such result."""
    if divisor.dtype.kind in "iu" and not divisor.all():
        raise Invalid("an integer is divided by 0")
    return np.asarray(function(dividend, divisor))


def _power(base: Array, exponent: Array) -> Array:
    # NumPy refuses negative powers of integers.
    is_fraction = exponent.dtype.kind == "i" and base.dtype.kind in "iu" and (exponent < 0).any()
    return np.asarray(np.power(base.astype(np.float64) if is_fraction else base, exponent))


_ARITHMETIC: dict[str, _Binary] = {
    "Add": np.add, "AddV2": np.add, "Sub": np.subtract, "Mul": np.multiply, "Pow": _power,
    "AddCustom": np.add,  # The vendor's sample of a custom op.
    "Div": _divide, "RealDiv": _divide, "TruncateDiv": _divide, "Mod": partial(_dividing, np.fmod),
    "FloorDiv": partial(_dividing, np.floor_divide), "FloorMod": partial(_dividing, np.mod),
    "Maximum": np.maximum, "Minimum": np.minimum,
    "SquaredDifference": lambda left, right: np.square(left - right),
    "BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or, "BitwiseXor": np.bitwise_xor,
    "onnx.PRelu": lambda x, slope: np.where(x < 0, x * slope, x),
}  # fmt: skip
_TESTS: dict[str, _Binary] = {
    "Equal": np.equal, "NotEqual": np.not_equal, "Greater": np.greater, "GreaterEqual": np.greater_equal,
    "Less": np.less, "LessEqual": np.less_equal,
    "LogicalAnd": np.logical_and, "LogicalOr": np.logical_or, "onnx.Xor": np.logical_xor,
}  # fmt: skip
_VARIADIC: dict[str, _Binary] = {"AddN": np.add, "onnx.Max": np.maximum, "onnx.Min": np.minimum}


def _common_shape(call: Call, indexes: range) -> Dims | None:
    shapes = [call.input(index).shape for index in indexes]
    ranked = [shape for shape in shapes if shape is not None]
    return broadcast(call, *ranked) if len(ranked) == len(shapes) else None


def _all_values(call: Call) -> list[Array]:
    return [widened(call.value(index)) for index in range(len(call.inputs))]


@shape_rule(*_ARITHMETIC, *_TESTS)
def binary_shape(call: Call) -> list[Operand]:
    return [Operand("bool" if call.op in _TESTS else call.dtype(0), _common_shape(call, range(2)))]


def _binary(function: _Binary, call: Call) -> list[Array]:
    return [function(widened(call.value(0)), widened(call.value(1)))]


for _op, _function in (_ARITHMETIC | _TESTS).items():
    evaluation(_op)(partial(_binary, _function))


@shape_rule(*_VARIADIC, "onnx.Mean", "Eltwise")
def variadic_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), _common_shape(call, range(len(call.inputs))))]


@evaluation(*_VARIADIC)
def variadic(call: Call) -> list[Array]:
    return [reduce(_VARIADIC[call.op], _all_values(call))]


@evaluation("onnx.Mean")
def mean(call: Call) -> list[Array]:
    return [reduce(np.add, _all_values(call)) / len(call.inputs)]


@evaluation("Eltwise")
def eltwise(call: Call) -> list[Array]:
    """Caffe's op. Mode 0 multiplies, 1 adds with the weights in ``coeff``, 2 takes the largest."""
    mode, values = call.int_attr("mode", 1), _all_values(call)
    if mode not in (0, 1, 2):
        raise Invalid(f"mode is {mode}, but should be 0, 1 or 2")
    if mode == 1 and (weights := call.attr("coeff", ())):
        values = [value * weight for value, weight in zip(values, weights, strict=True)]
    return [reduce((np.multiply, np.add, np.maximum)[mode], values)]


@shape_rule("SelectV2")
def where_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(1), _common_shape(call, range(3)))]


@shape_rule("Select")
def select_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(1), unify(call, call.shape(1), call.shape(2), "the dims of the two choices"))]


@evaluation("Select", "SelectV2")
def select(call: Call) -> list[Array]:
    condition, chosen = call.value(0), call.value(1)
    # As in TensorFlow, the older op lets a vector choose whole rows.
    if call.op == "Select" and condition.ndim == 1 and condition.shape == chosen.shape[:1]:
        condition = along(condition, 0, chosen.ndim)
    return [np.where(condition, chosen, call.value(2))]


@shape_rule("ClipByValue", "onnx.Clip")
def clip_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), call.input(0).shape)]


def upper_limit_wins(call: Call) -> bool:
    """Where the limits cross, the one applied last wins: in ONNX the upper, in the original the lower."""
    return call.op == "onnx.Clip" or bool(call.opset)


@evaluation("ClipByValue", "onnx.Clip")
def clip(call: Call) -> list[Array]:
    result, limits = call.value(0), [(1, np.maximum), (2, np.minimum)]
    for index, limit in limits if upper_limit_wins(call) else reversed(limits):
        if call.optional(index):
            result = limit(result, call.value(index))
    return [result]


@shape_rule("BiasAdd")
def bias_add_shape(call: Call) -> list[Operand]:
    shape = shape_of_rank(call, 0, 1)
    call.dims.unify(shape[channel_axis(call, "NHWC")], shape_of_rank(call, 1, 1, 1)[0], "channels and biases")
    return [Operand(call.dtype(0), shape)]


@evaluation("BiasAdd")
def bias_add(call: Call) -> list[Array]:
    x = call.value(0)
    return [x + along(call.value(1), channel_axis(call, "NHWC"), x.ndim)]
