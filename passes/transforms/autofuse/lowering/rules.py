"""What each operator computes, as a formula for one element of its result."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, Protocol

from passes.ir import Expr
from passes.ir.expressions import list_text
from passes.ops import Call, Unsupported
from passes.ops.elementwise import upper_limit_wins
from passes.ops.layouts import image_layout
from passes.transforms.autofuse.formulas import Index, Position, Term


class Operator(Protocol):
    """An operator that is being lowered. What cannot be done raises `Unsupported`."""

    call: Call
    shape: tuple[Expr, ...]
    """Of its result."""

    def read(self, index: int, at: Index | None = None) -> Term:
        """An element of an input: the one `at` an index, or else the one that broadcasting gives."""

    def apply(self, op: str, *operands: Term, dtype: str | None = None, **attrs: Any) -> Term:
        """A kernel op, by default of the operator's dtype."""

    def scalar(self, value: float) -> Term:
        """A number of the operator's dtype."""


Rule = Callable[[Operator], Term]

_UNARY = (
    "Abs", "Neg", "Sqrt", "Rsqrt", "Reciprocal", "Erf", "Sign", "Tanh", "Sigmoid", "Relu", "IsFinite",
    "LogicalNot",
)  # fmt: skip
_BINARY = (
    "Add", "Sub", "Mul", "Div", "FloorDiv", "Pow", "Maximum", "Minimum", "LogicalAnd", "LogicalOr",
    "BitwiseAnd",
)  # fmt: skip
_BROADCASTS = ("BroadcastTo", "BroadcastToD", "Expand", "ExpandD", "Tile", "TileD")
_RENAMED_BINARY = {
    "AddV2": "Add", "RealDiv": "TrueDiv", "Equal": "Eq", "NotEqual": "Ne",
    "Greater": "Gt", "GreaterEqual": "Ge", "Less": "Lt", "LessEqual": "Le",
}  # fmt: skip


def _direct(kernel_op: str, inputs: int, op: Operator) -> Term:
    return op.apply(kernel_op, *map(op.read, range(inputs)))


def _chained(kernel_op: str, op: Operator) -> Term:
    return reduce(partial(op.apply, kernel_op), map(op.read, range(len(op.call.inputs))))


def _times(op: Operator, x: Term, factor: float) -> Term:
    return x if factor == 1 else op.apply("Mul", x, op.scalar(factor))


def _scaled_and_shifted(op: Operator) -> Term:
    x, shift = _times(op, op.read(0), op.call.attr("scale", 1)), op.call.attr("shift", 0)
    return op.apply("Add", x, op.scalar(shift)) if shift else x


def _log_of_base(op: Operator) -> float:
    base = op.call.attr("base", -1)
    return 1 if base == -1 else math.log(base)


def _exp(op: Operator) -> Term:
    return op.apply("Exp", _times(op, _scaled_and_shifted(op), _log_of_base(op)))


def _log(op: Operator) -> Term:
    return _times(op, op.apply("Ln", _scaled_and_shifted(op)), 1 / _log_of_base(op))


def _elu(op: Operator) -> Term:
    x, zero, attr = op.read(0), op.scalar(0), op.call.attr
    power = op.apply("Exp", _times(op, op.apply("Minimum", x, zero), attr("input_scale", 1)))
    below = _times(op, op.apply("Sub", power, op.scalar(1)), attr("alpha", 1))
    return _times(op, op.apply("Add", below, op.apply("Maximum", x, zero)), attr("scale", 1))


def _swish(attribute: str, op: Operator) -> Term:
    x = op.read(0)
    return op.apply("Mul", x, op.apply("Sigmoid", _times(op, x, op.call.attr(attribute, 1))))


def _leaky_relu(op: Operator) -> Term:
    return op.apply("LeakyRelu", op.read(0), negative_slope=op.call.attr("negative_slope", 0.0))


def _gelu(op: Operator) -> Term:
    if (form := op.call.attr("approximate", "none")) != "none":
        raise Unsupported(f"it asks for the {form} form, and a kernel's Gelu has no such choice")
    return op.apply("Gelu", op.read(0))


def _cast(op: Operator) -> Term:
    if op.call.outputs[0].dtype == "bool":
        raise Unsupported("a kernel has no Cast to bool")
    return op.apply("Cast", op.read(0))


def square(op: Operator, x: Term) -> Term:
    return op.apply("Mul", x, x)


def _clip(op: Operator) -> Term:
    limits = [(1, "Maximum"), (2, "Minimum")]
    x = op.read(0)
    for index, kernel_op in limits if upper_limit_wins(op.call) else reversed(limits):
        x = op.apply(kernel_op, x, op.read(index)) if op.call.optional(index) else x
    return x


def _select(op: Operator) -> Term:
    by_rows = op.call.op == "Select" and op.call.shape(0) == op.shape[:1]
    return op.apply(
        "Where", op.read(0, (Position(0),) if by_rows and op.shape else None), op.read(1), op.read(2)
    )


def _bias_add(op: Operator) -> Term:
    layout, rank = image_layout(op.call, "NHWC"), len(op.shape)
    if layout != "NHWC" and (layout, rank) != ("NCHW", 4):
        raise Unsupported(f"there is no rule for a bias in {layout} at rank {rank}")
    channels = rank - 1 if layout == "NHWC" else 1
    if op.call.shape(1) != op.shape[channels : channels + 1]:
        raise Unsupported(f"its bias {list_text(op.call.shape(1))} does not match its channels")
    return op.apply("Add", op.read(0), op.read(1, (Position(channels),)))


def _batch_norm(op: Operator) -> Term:
    x = op.apply("Mul", op.read(2), op.apply("Add", op.read(0), op.read(1)))
    x = op.apply("Mul", x, op.read(3)) if op.call.optional(3) else x
    return op.apply("Add", x, op.read(4)) if op.call.optional(4) else x


POINTWISE: dict[str, Rule] = {
    **{op: partial(_direct, op, 1) for op in _UNARY},
    **{op: partial(_direct, op, 2) for op in _BINARY},
    **{op: partial(_direct, kernel_op, 2) for op, kernel_op in _RENAMED_BINARY.items()},
    **dict.fromkeys(_BROADCASTS, lambda op: op.read(0)),
    **dict.fromkeys(("ClipByValue", "onnx.Clip"), _clip),
    **dict.fromkeys(("Select", "SelectV2"), _select),
    "IsNan": partial(_direct, "Isnan", 1),
    "AddN": partial(_chained, "Add"),
    "onnx.Max": partial(_chained, "Maximum"),
    "onnx.Min": partial(_chained, "Minimum"),
    "Swish": partial(_swish, "scale"),
    "onnx.Swish": partial(_swish, "alpha"),
    "Exp": _exp,
    "Log": _log,
    "Elu": _elu,
    "Gelu": _gelu,
    "Cast": _cast,
    "BiasAdd": _bias_add,
    "BNInferenceD": _batch_norm,
    "Square": lambda op: square(op, op.read(0)),
    "SquaredDifference": lambda op: square(op, _direct("Sub", 2, op)),
    "Muls": lambda op: op.apply("Mul", op.read(0), op.scalar(op.call.attr("value"))),
    "Axpy": lambda op: op.apply("Axpy", op.read(0), op.read(1), alpha=op.call.attr("alpha")),
    "LeakyRelu": _leaky_relu,
    "Fill": lambda op: op.read(1),
    "ZerosLike": lambda op: op.scalar(0),
}  # fmt: skip
"""Elementwise ops and broadcasts."""
