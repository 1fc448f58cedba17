"""Size expressions: plain ints, or SymPy expressions over positive integer symbols."""

from __future__ import annotations

import math
import operator
from abc import ABC
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from passes._support.slow_imports import sympy

if TYPE_CHECKING:
    Expr: TypeAlias = int | sympy.Expr
else:

    class Expr(ABC):  # noqa: B024
        """``int | sympy.Expr``, also for `isinstance`, without importing SymPy."""

        @classmethod
        def __subclasshook__(cls, kind):
            is_sympy = any(each.__module__.startswith("sympy.") for each in kind.__mro__)
            return issubclass(kind, sympy.Expr if is_sympy else int)


MAX_EXPONENT = 256
MAX_NUMBER_BITS = 4096
MAX_TERMS = 1000


def symbol(name: str) -> sympy.Symbol:
    return sympy.Symbol(name, integer=True, positive=True)


def settle(expr: Any) -> Expr:
    """A whole number as a plain int; anything else as it is."""
    return int(expr) if isinstance(expr, int) or getattr(expr, "is_Integer", False) else expr


def divide(dividend: Expr, divisor: Expr) -> Expr:
    """Exact division, never floor."""
    if isinstance(dividend, int) and isinstance(divisor, int) and divisor and not dividend % divisor:
        return dividend // divisor
    return settle(sympy.S.One * dividend / divisor)


def provably_equal(left: Expr, right: Expr) -> bool:
    """Equality after simplifying. "Unknown" counts as no."""
    if left == right or (isinstance(left, int) and isinstance(right, int)):
        return bool(left == right)
    difference = left - right
    return max(_terms(difference)) <= MAX_TERMS and bool(sympy.cancel(difference) == 0)


def _terms(expr: sympy.Expr) -> tuple[int, int]:
    """About how many terms multiplying out would give, above and below one fraction bar."""
    parts = [[min(count, MAX_TERMS + 1) for count in _terms(each)] for each in expr.args]
    if expr.is_Pow and expr.exp.is_Rational:
        above, below = (math.comb(each - 1 + math.ceil(abs(expr.exp)), each - 1) for each in parts[0])
        return (above, below) if expr.exp > 0 else (below, above)
    common = math.prod(below for _, below in parts)
    if expr.is_Mul:
        return math.prod(above for above, _ in parts), common
    return sum(above * common // below for above, below in parts) or 1, common


def symbols_in(expr: Expr) -> set[str]:
    return set() if isinstance(expr, int) else {each.name for each in expr.free_symbols}


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """The expression with these values for its symbols. Those that have none stay."""
    return expr if isinstance(expr, int) else _formulas().substitute(expr, values)


RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
"""What each relation becomes when its sides are swapped."""


@dataclass(frozen=True, slots=True)
class Guard:
    """A condition on symbols that inference relied on. The compiled model holds only where it is true."""

    left: Expr
    relation: str
    """One of `RELATIONS`."""
    right: Expr
    asserted: bool = False
    """An assertion has to hold; an expectation could have gone either way."""
    node: str = ""

    def __str__(self) -> str:
        return f"{to_text(self.left)} {self.relation} {to_text(self.right)}"


@lru_cache(maxsize=8192, typed=True)
def to_text(expr: Expr) -> str:
    """Text that `parse` reads back. A symbol whose name is no identifier is put in quotes."""
    return str(expr) if isinstance(expr, int) else _formulas().Printer().doprint(expr)


def list_text(exprs: Iterable[Expr]) -> str:
    """``[s0, 4*s1]``."""
    return f"[{', '.join(map(to_text, exprs))}]"


@lru_cache(maxsize=8192)
def parse(text: str) -> Expr:
    """Read ``(4 * s1)`` or ``Ceiling(s0 / k)``. Only listed operators and functions pass; nothing is run."""
    return _formulas().parse(text)


def _formulas() -> Any:
    from passes.ir import formulas  # importing SymPy is slow

    return formulas
