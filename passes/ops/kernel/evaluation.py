"""The values of elementwise ops and reduces, in NumPy.

Operands come widened to 64 bits, and a result is rounded once, to its node's dtype, with `convert`.
Only a reduce to float32 also rounds on the way.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from passes.ir import Array
from passes.ops.error_function import erf


class Elementwise(NamedTuple):
    inputs: int
    function: Callable[..., Array]
    attribute: str = ""
    """A number that the function takes after its inputs."""


def widen(values: Array) -> Array:
    if values.dtype == np.uint64:
        return values
    return values.astype(np.int64 if values.dtype.kind in "biu" else np.float64)


def convert(values: Array, dtype: np.dtype[Any]) -> Array:
    """Floats are rounded to the nearest float and truncated to integers. Integers wrap round."""
    if dtype.kind in "iu" and values.dtype.kind not in "biu":
        values = widen(values).astype(np.int64)
    return values.astype(dtype)


def _power(base: Array, exponent: Array) -> Array:
    # NumPy refuses to raise integers to negative powers.
    return np.asarray(np.float_power(base, exponent) if (exponent < 0).any() else np.power(base, exponent))


def _select(condition: Array, chosen: Array, otherwise: Array) -> Array:
    return np.where(condition != 0, chosen, otherwise)


_UNARY: dict[str, Callable[..., Array]] = {
    **dict.fromkeys(("Cast", "Nop", "Pad", "RemovePad", "Ub2ub"), np.asarray),
    "Abs": np.abs,
    "Neg": np.negative,
    "Exp": np.exp,
    "Ln": np.log,
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Reciprocal": lambda x: 1 / x,
    "Erf": erf,
    "Sign": np.sign,
    "Tanh": np.tanh,
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Relu": lambda x: np.maximum(x, 0),
    # The exact formula. Which one the hardware uses is not known.
    "Gelu": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
    "LogicalNot": np.logical_not,
    "Isnan": np.isnan,
    "IsInf": np.isinf,
    "IsFinite": np.isfinite,
}
_BINARY: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.true_divide,
    "TrueDiv": np.true_divide,
    "FloorDiv": np.floor_divide,
    "Remainder": np.remainder,
    "Pow": _power,
    "Minimum": np.minimum,
    "Maximum": np.maximum,
    "BitwiseAnd": np.bitwise_and,
    "Eq": np.equal,
    "Ne": np.not_equal,
    "Gt": np.greater,
    "Ge": np.greater_equal,
    "Lt": np.less,
    "Le": np.less_equal,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
}

ELEMENTWISE: dict[str, Elementwise] = {
    **{op: Elementwise(1, function) for op, function in _UNARY.items()},
    **{op: Elementwise(2, function) for op, function in _BINARY.items()},
    "LeakyRelu": Elementwise(1, lambda x, slope: np.where(x < 0, x * slope, x), "negative_slope"),
    "Axpy": Elementwise(2, lambda x1, x2, alpha: x1 + alpha * x2, "alpha"),
    "Select": Elementwise(3, _select),
    "Where": Elementwise(3, _select),
    "MaskedFill": Elementwise(3, lambda x, mask, value: _select(mask, value, x)),
    "ClipByValue": Elementwise(3, np.clip),
}

REDUCES: dict[str, Callable[..., Array]] = {
    "Sum": np.sum,
    "Mean": np.mean,
    "Max": np.max,
    "Min": np.min,
    "Prod": np.prod,
    "Any": np.any,
    "All": np.all,
    "ArgMax": np.argmax,
}
"""Each takes the values and the one `axis` to fold."""
