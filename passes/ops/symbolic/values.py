"""Symbolic shapes and values: building them, keeping them small, and putting them into words."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import isfinite, prod
from typing import Any

import numpy as np

from passes._support.slow_imports import sympy
from passes.ir import Array, Expr, dtypes
from passes.ir.expressions import MAX_EXPONENT, MAX_NUMBER_BITS, settle, to_text
from passes.ops.registry import Dims, Operand, Unsupported

MAX_INPUT_ELEMENTS = 200
"""No kernel or rule is given the value of a larger input."""
MAX_OUTPUT_ELEMENTS = 1024
"""The most that an op which repeats or generates elements makes."""
MAX_OPERATIONS = 500
MAX_EXPANDED_TERMS = 64
MAX_SHOWN_ELEMENTS = 12


def is_constant(items: Iterable[Any]) -> bool:
    return all(isinstance(item, int) for item in items)


def operand(dtype: str, shape: Dims, items: Sequence[Expr] | None = None) -> Operand:
    """A tensor from its elements, flat and row-major. The value stays flat if a dim is symbolic."""
    if items is None:
        return Operand(dtype, shape)
    value = _array([settle(item) for item in items], dtype)
    return Operand(dtype, shape, value.reshape(shape) if is_constant(shape) else value)


def _array(items: list[Expr], dtype: str) -> Array:
    """In the tensor's own type if that holds every element exactly, and otherwise of objects."""
    exact = np.array(items, dtype=object)
    kind = dtypes.describe(dtype).numpy
    if kind is None or not all(isinstance(item, int | sympy.Float) for item in items):
        return exact
    try:
        with np.errstate(over="ignore"):
            plain = exact.astype(kind)
        return plain if elements(plain) == items else exact
    except (OverflowError, TypeError, Unsupported):
        return exact


def elements(value: Array) -> list[Expr]:
    """The elements as expressions, flat and row-major. Truth values are 0 and 1."""
    if value.dtype.kind in "iu":
        return list(value.ravel().tolist())
    return [_expression(item) for item in value.ravel().tolist()]


@lru_cache(maxsize=8192, typed=True)
def _expression(item: Any) -> Expr:
    if isinstance(item, sympy.Expr):
        return settle(item)
    if isinstance(item, int):
        return int(item)
    if not isinstance(item, float) or not isfinite(item):
        raise Unsupported(f"the element {item!r} has no expression")
    return int(item) if item.is_integer() and abs(item) < 2**63 else sympy.Float(item)


def expressions(value: Array) -> Array:
    """The value as an object array, on which NumPy's arithmetic is SymPy's."""
    return np.array(elements(value), dtype=object).reshape(value.shape)


def from_array(dtype: str, value: Any) -> Operand:
    array = np.asarray(value)
    if array.dtype == dtypes.describe(dtype).numpy:
        return Operand(dtype, array.shape, array)
    return operand(dtype, array.shape, elements(array))


@lru_cache(maxsize=8192, typed=True)
def tidy(expr: Expr) -> Expr:
    """The expression with common factors and terms cancelled, if that is cheap and makes it shorter."""
    if isinstance(expr, int) or expr.is_Atom or expr.has(sympy.Float):
        return settle(expr)
    expr = expr.replace(sympy.floor, _floor)
    if not expr.has(sympy.Add) or _expanded_terms(expr) > MAX_EXPANDED_TERMS:
        return settle(expr)
    return settle(min(expr, sympy.cancel(expr), key=sympy.count_ops))


def _floor(argument: sympy.Expr) -> sympy.Expr:
    """One floor for a chain of strided ops: ``Floor((Floor(x) + k) / n)`` is ``Floor((x + k) / n)``."""
    offset, term = argument.as_coeff_Add()
    scale, inner = term.as_coeff_Mul()
    if isinstance(inner, sympy.floor) and scale.p == 1 and (offset / scale).is_Integer:
        offset, term = (offset + scale * inner.args[0]).as_coeff_Add()
    return sympy.floor(term + offset % 1) + offset // 1


def _expanded_terms(expr: sympy.Expr) -> int:
    """An upper bound on the number of terms after multiplying out."""
    counts = [_expanded_terms(each) for each in expr.args]
    if expr.is_Add:
        return sum(counts)
    if expr.is_Pow and expr.exp.is_Integer:
        return int(counts[0] ** min(abs(int(expr.exp)), MAX_EXPANDED_TERMS))
    return prod(counts)


@lru_cache(maxsize=8192, typed=True)
def is_manageable(expr: Expr) -> bool:
    """Whether the expression is finite, and small enough to work with, to show and to save."""
    if isinstance(expr, int):
        return expr.bit_length() <= MAX_NUMBER_BITS
    return (
        sympy.count_ops(expr) <= MAX_OPERATIONS
        and not expr.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo)
        and all(each.exp.is_number and abs(each.exp) <= MAX_EXPONENT for each in expr.atoms(sympy.Pow))
        and all(is_manageable(each.p) and is_manageable(each.q) for each in expr.atoms(sympy.Rational))
    )


def items_text(items: Sequence[Expr]) -> str:
    """``[s0, 768*s1]``, cut short if it is long."""
    texts = [to_text(item) for item in items[:MAX_SHOWN_ELEMENTS]]
    return f"[{', '.join(texts)}{', …' if len(items) > MAX_SHOWN_ELEMENTS else ''}]"


def array_text(value: Array) -> str:
    """A scalar as it is, a small matrix row by row, and anything else flat."""
    if value.ndim == 0:
        return to_text(elements(value)[0])
    if value.ndim == 2 and 0 < value.size <= MAX_SHOWN_ELEMENTS:
        return f"[{', '.join(items_text(elements(row)) for row in value)}]"
    return items_text(elements(value))
