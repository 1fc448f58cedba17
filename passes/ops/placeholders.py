"""Stand-ins for the numbers that a rule does not know. They mean something only within one node."""

from __future__ import annotations

from functools import lru_cache

from passes._support.slow_imports import sympy
from passes.ir import Expr
from passes.ir.expressions import RELATIONS, settle

_MARK = "?"


def unknown_dim(label: str) -> Expr:
    return sympy.Symbol(_MARK + label, integer=True, nonnegative=True)


def unknown_element(label: str) -> Expr:
    """Unlike a dim, it may be negative."""
    return sympy.Symbol(_MARK + label, integer=True)


@lru_cache(maxsize=8192, typed=True)
def has_placeholder(expr: Expr) -> bool:
    return not isinstance(expr, int) and any(map(_is_placeholder, expr.free_symbols))


def _is_placeholder(symbol: sympy.Symbol) -> bool:
    """A file may name a dim anything, but its symbols are positive."""
    return symbol.name.startswith(_MARK) and not symbol.is_positive


@lru_cache(maxsize=8192, typed=True)
def verdict(left: Expr, relation: str, right: Expr, positive: frozenset[str] = frozenset()) -> bool | None:
    """Whether the relation holds at all sizes or at none. Any symbol but the `positive` ones may be 0."""
    gap = settle(left - right)
    if isinstance(gap, int) or gap.is_number:
        return bool(RELATIONS[relation](gap, 0))
    relaxed = {
        each: sympy.Dummy(integer=True, nonnegative=True)
        for each in gap.free_symbols
        if each.is_positive and each.name not in positive
    }
    answer = sympy.Rel(gap.xreplace(relaxed), 0, relation)
    return bool(answer) if answer in (sympy.true, sympy.false) else None
