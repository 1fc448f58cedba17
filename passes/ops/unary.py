"""Ops that map each element of one input by itself: functions, activations and casts."""

import math
from collections.abc import Callable

import numpy as np

from passes.ir import Array, dtypes
from passes.ops.error_function import erf
from passes.ops.numerics import dtype_attr, numpy_type, widened
from passes.ops.registry import Call, Operand, Unsupported, evaluation, shape_rule


def _sigmoid(x: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -x)))


def _exponential_below_zero(x: Array, alpha: float, width: float = 1.0) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x / width))


def _elu(x: Array, call: Call) -> Array:
    below = call.attr("alpha", 1.0) * np.expm1(x * call.attr("input_scale", 1.0))
    return np.asarray(np.where(x > 0, x, below) * call.attr("scale", 1.0))


def _exp(x: Array, call: Call) -> Array:
    base, exponent = call.attr("base", -1), call.attr("scale", 1) * x + call.attr("shift", 0)
    return np.asarray(np.exp(exponent) if base == -1 else np.power(base, exponent))


def _log(x: Array, call: Call) -> Array:
    base, natural = call.attr("base", -1), np.log(call.attr("scale", 1) * x + call.attr("shift", 0))
    return np.asarray(natural if base == -1 else natural / math.log(base))


def _gelu(x: Array, call: Call) -> Array:
    if call.attr("approximate", "none") == "tanh":
        return np.asarray(x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))))
    return np.asarray(x / 2 * (1 + erf(x / math.sqrt(2))))


def _is_infinite(x: Array, call: Call) -> Array:
    wanted = np.where(x > 0, call.int_attr("detect_positive", 1), call.int_attr("detect_negative", 1))
    return np.asarray(np.isinf(x) & (wanted != 0))


_PLAIN: dict[str, Callable[[Array], Array]] = {
    "Abs": np.abs, "Neg": np.negative, "Sign": np.sign, "Square": np.square, "Sqrt": np.sqrt, "Erf": erf,
    "Floor": np.floor, "Ceil": np.ceil, "Round": np.rint, "Invert": np.invert,
    "Log1p": np.log1p, "Expm1": np.expm1,
    "Sin": np.sin, "Cos": np.cos, "Tan": np.tan, "Asin": np.arcsin, "Acos": np.arccos, "Atan": np.arctan,
    "Sinh": np.sinh, "Cosh": np.cosh, "Tanh": np.tanh,
    "Asinh": np.arcsinh, "Acosh": np.arccosh, "Atanh": np.arctanh,
    "LogicalNot": np.logical_not, "IsNan": np.isnan, "Sigmoid": _sigmoid,
    "Reciprocal": lambda x: 1 / x,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "Softplus": lambda x: np.logaddexp(0, x),
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "Mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
}  # fmt: skip
_WITH_ATTRIBUTES: dict[str, Callable[[Array, Call], Array]] = {
    "Exp": _exp,
    "Log": _log,
    "Gelu": _gelu,
    "onnx.IsInf": _is_infinite,
    "LeakyRelu": lambda x, call: np.where(x < 0, x * call.attr("negative_slope", 0.0), x),
    "Elu": _elu,
    "onnx.Celu": lambda x, call: _exponential_below_zero(x, call.attr("alpha", 1.0), call.attr("alpha", 1.0)),
    "onnx.Selu": lambda x, call: (
        call.attr("gamma", 1.0507009873554805)
        * _exponential_below_zero(x, call.attr("alpha", 1.6732632423543772))
    ),
    "onnx.HardSigmoid": lambda x, call: np.clip(call.attr("alpha", 0.2) * x + call.attr("beta", 0.5), 0, 1),
    "onnx.ThresholdedRelu": lambda x, call: np.where(x > call.attr("alpha", 1.0), x, 0),
    "Adds": lambda x, call: x + call.attr("value"),
    "Muls": lambda x, call: x * call.attr("value"),
    "Swish": lambda x, call: x * _sigmoid(call.attr("scale", 1.0) * x),
    "onnx.Swish": lambda x, call: x * _sigmoid(call.attr("alpha", 1.0) * x),
}
_TESTS = ("LogicalNot", "IsNan", "onnx.IsInf")


@shape_rule(*_PLAIN, *_WITH_ATTRIBUTES)
def unary_shape(call: Call) -> list[Operand]:
    return [Operand("bool" if call.op in _TESTS else call.dtype(0), call.input(0).shape)]


@evaluation(*_PLAIN, *_WITH_ATTRIBUTES)
def unary(call: Call) -> list[Array]:
    x = widened(call.value(0))
    return [_PLAIN[call.op](x) if call.op in _PLAIN else _WITH_ATTRIBUTES[call.op](x, call)]


@shape_rule("Cast")
def cast_shape(call: Call) -> list[Operand]:
    return [Operand(dtype_attr(call, "dst_type"), call.input(0).shape)]


@evaluation("Cast")
def cast(call: Call) -> list[Array]:
    target = dtypes.describe(dtype_attr(call, "dst_type"))
    if (target.bits or 0) < (16 if target.is_float else 8):
        raise Unsupported(f"rounding to {target.name} is not modelled")
    return [call.value(0).astype(numpy_type(target.name))]


@shape_rule("Identity", "IdentityN", "StopGradient", "Snapshot", "TensorMove")
def identity_shape(call: Call) -> list[Operand]:
    operands = map(call.input, range(len(call.inputs)))
    return [Operand(each.dtype, each.shape, contents=each.contents) for each in operands]


@evaluation("Identity", "IdentityN", "StopGradient", "Snapshot", "TensorMove")
def identity(call: Call) -> list[Array]:
    return [call.value(index) for index in range(len(call.inputs))]


@shape_rule("onnx.Dropout")
def dropout_shape(call: Call) -> list[Operand]:
    shape = call.input(0).shape
    # Before opset 10 the mask had the dtype of the data.
    return [Operand(call.dtype(0), shape), *(Operand(mask.dtype, shape) for mask in call.outputs[1:])]


@evaluation("onnx.Dropout")
def dropout(call: Call) -> list[Array]:
    if call.optional(2) and call.value(2).any():
        raise Unsupported("in training it drops elements at random")
    return [call.value(0), np.ones(call.value(0).shape, bool)]
