"""Kernels that compute element by element. The original has only the one for Add."""

import operator
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from passes._support.slow_imports import sympy
from passes.ir import Expr, dtypes
from passes.ir.expressions import divide, symbols_in, to_text
from passes.ops.calls import whole_results
from passes.ops.dims import decided, exact_number, floor_divide
from passes.ops.numerics import numpy_type
from passes.ops.registry import Call, Operand, Unsupported, evaluation
from passes.ops.symbolic.kernel import Working, data_of, kernel, require_few
from passes.ops.symbolic.values import elements, expressions, from_array, operand

_Formula = Callable[..., Expr]
"""Takes the call, and then one element of each input."""


def _quotient(call: Call, dividend: Expr, divisor: Expr) -> Expr:
    """Integers round towards zero, so the signs need guards unless they are plain to see."""
    if divisor == 0:
        raise Unsupported("it divides by 0")
    if not dtypes.describe(call.dtype(0)).is_integer:
        return divide(dividend, divisor)
    if call.dims.expect(dividend, ">=", 0) == call.dims.expect(divisor, ">=", 0):
        return floor_divide(dividend, divisor)
    return -floor_divide(-dividend, divisor)


def _rounded_down(number: Expr) -> Expr:
    # 10 * 0.7 is 7 in float32, but a little less in exact arithmetic.
    exact = exact_number(number) if symbols_in(number) else number
    if exact is None:
        raise Unsupported(f"how {to_text(number)} rounds depends on floating-point error")
    return sympy.floor(exact)


def _rounded_towards_zero(call: Call, number: Expr) -> Expr:
    return _rounded_down(number) if call.dims.expect(number, ">=", 0) else -_rounded_down(-number)


def _remainder(call: Call, dividend: Expr, divisor: Expr) -> Expr:
    if divisor == 0:
        raise Unsupported("it divides by 0")
    if call.op == "FloorMod":
        return dividend - divisor * _rounded_down(divide(dividend, divisor))
    return dividend - divisor * _rounded_towards_zero(call, divide(dividend, divisor))


def _floor_quotient(_: Call, dividend: Expr, divisor: Expr) -> Expr:
    if divisor == 0:
        raise Unsupported("it divides by 0")
    return _rounded_down(divide(dividend, divisor))


def _cast(call: Call, number: Expr) -> Expr:
    source, target = dtypes.describe(call.dtype(0)), dtypes.describe(whole_results(call)[0].dtype)
    if target.name == "bool":
        return int(_is_true(call, number))
    if (target.bits or 0) < 32 or not (target.is_integer or target.is_float):
        raise Unsupported(f"{target.name} may not hold a size exactly")
    if target.name.startswith("uint") and not call.dims.expect(number, ">=", 0):
        raise Unsupported(f"{to_text(number)} would wrap round in {target.name}")
    return _rounded_towards_zero(call, number) if source.is_float and target.is_integer else number


def _is_true(call: Call, number: Expr) -> bool:
    return call.dims.expect(number, "!=", 0)


def _compare(relation: str, call: Call, left: Expr, right: Expr) -> Expr:
    return int(call.dims.expect(left, relation, right))


def _extreme(relation: str, call: Call, *numbers: Expr) -> Expr:
    """SymPy drops a number on the ground that symbols are positive, but a dim that data decides may be 0."""
    function = sympy.Max if relation == ">=" else sympy.Min
    result = function(*numbers)
    kept = result.args if isinstance(result, sympy.Max | sympy.Min) else (result,)
    for dropped in (each for each in numbers if each not in kept):
        if not any(decided(call, each, relation, dropped) for each in kept):
            raise Unsupported(f"{to_text(dropped)} may be the result, depending on the data")
    return result


def _plain(function: Callable[..., Expr]) -> _Formula:
    return lambda _, *numbers: function(*numbers)


_RELATIONS = {
    "Equal": "==", "NotEqual": "!=", "Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">=",
}  # fmt: skip
_FORMULAS: dict[tuple[str, ...], tuple[str, _Formula]] = {
    ("Add", "AddV2", "AddN"): ("adds", lambda _, *numbers: reduce(operator.add, numbers)),
    ("Sub",): ("subtracts", _plain(operator.sub)),
    ("Mul",): ("multiplies", _plain(operator.mul)),
    ("Div", "RealDiv", "TruncateDiv"): ("divides", _quotient),
    ("FloorDiv",): ("divides and rounds down", _floor_quotient),
    ("Mod", "FloorMod"): ("takes the remainder", _remainder),
    ("Maximum", "onnx.Max"): ("takes the largest", partial(_extreme, ">=")),
    ("Minimum", "onnx.Min"): ("takes the smallest", partial(_extreme, "<=")),
    ("Neg",): ("negates", _plain(operator.neg)),
    ("Abs",): ("drops the sign", _plain(abs)),
    ("Floor",): ("rounds down", _plain(_rounded_down)),
    ("Ceil",): ("rounds up", lambda _, number: -_rounded_down(-number)),
    ("Cast",): ("converts", _cast),
    ("LogicalNot",): ("inverts", lambda call, x: int(not _is_true(call, x))),
    ("LogicalAnd",): ("tests both", lambda call, x, y: int(_is_true(call, x) and _is_true(call, y))),
    ("LogicalOr",): ("tests either", lambda call, x, y: int(_is_true(call, x) or _is_true(call, y))),
    ("SelectV2",): ("chooses", lambda call, condition, x, y: x if _is_true(call, condition) else y),
    **{(op,): ("compares", partial(_compare, relation)) for op, relation in _RELATIONS.items()},
}
_BY_OP = {op: entry for ops, entry in _FORMULAS.items() for op in ops}


@kernel("Add")
@kernel(*(_BY_OP.keys() - {"Add"}), original=False)
def elementwise(call: Call, working: Working) -> list[Operand]:
    verb, formula = _BY_OP[call.op]
    working.how = f"{verb}, element by element"
    values = [data_of(call, index, f"input {index}") for index in range(len(call.inputs))]
    result = whole_results(call)[0]
    if call.op != "Add":
        require_few(result.shape)
    if all(value.dtype != object for value in values):
        return [_computed(call, result.dtype)]
    columns = (each.ravel().tolist() for each in np.broadcast_arrays(*map(expressions, values)))
    return [
        operand(result.dtype, result.shape or (), [formula(call, *row) for row in zip(*columns, strict=True)])
    ]


@kernel("Range", original=False)
def range_(call: Call, working: Working) -> list[Operand]:
    working.how = "counts from the start to the limit"
    start, _, delta = values = [
        data_of(call, at, name) for at, name in enumerate(("start", "limit", "delta"))
    ]
    result = whole_results(call)[0]
    require_few(result.shape)
    if all(value.dtype != object for value in values):
        return [_computed(call, result.dtype)]
    (length,), (first,), (step,) = result.shape or (), elements(start), elements(delta)
    return [operand(result.dtype, (length,), [first + index * step for index in range(length)])]


def _computed(call: Call, dtype: str) -> Operand:
    """Without symbols the op's evaluation is used, which rounds and overflows as the dtype does."""
    with np.errstate(all="ignore"):
        return from_array(dtype, np.asarray(evaluation.by_op[call.op](call)[0]).astype(numpy_type(dtype)))
