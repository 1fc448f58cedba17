"""Expressions and lists as the compiler spells them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from passes.ir import Expr, expressions


@lru_cache(maxsize=8192, typed=True)
def compiler_text(expr: Expr) -> str:
    """An expression exactly as the compiler prints it, since it loads any other spelling as no size at all.

    Each sum and product is in parentheses, with its operands sorted as text: ``((2 * s1) + 2)``.
    """
    if isinstance(expr, int):
        return str(expr)
    if expr.is_Rational and not expr.is_Integer:
        return f"Rational({expr.p} , {expr.q})"
    if not expr.args:
        return expressions.to_text(expr)
    if expr.is_Add:
        subtracted = [term for term in expr.args if term.is_Mul and term.as_coeff_Mul()[0] < 0]
        added = _joined(" + ", (term for term in expr.args if term not in subtracted))
        return f"({added}{' - ' * bool(subtracted)}{_joined(' - ', (-term for term in subtracted))})"
    if expr.is_Mul:
        divisors = [each for each in expr.args if each.is_Pow and each.exp.is_Number and each.exp < 0]
        above = _joined(" * ", (each for each in expr.args if each not in divisors)) or "1"
        below = _joined(" * ", (1 / each for each in divisors))
        return f"({above} / ({below}))" if below else f"({above})"
    return _power_text(*expr.args) if expr.is_Pow else _call_text(expr)


def _joined(separator: str, operands: Iterable[Expr]) -> str:
    return separator.join(sorted(map(compiler_text, operands)))


def _power_text(base: Any, exponent: Any) -> str:
    if exponent.is_Integer and exponent > 0:
        return f"({_joined(' * ', [base] * int(exponent))})"
    if 2 * exponent == 1:
        return f"Sqrt({compiler_text(base)})"
    return f"Pow({compiler_text(base)}, {compiler_text(exponent)})"


def _call_text(call: Any) -> str:
    name, arguments = call.func.__name__.capitalize(), list(map(compiler_text, call.args))
    if name not in ("Max", "Min"):
        return f"{name}({', '.join(arguments)})"
    text, *others = sorted(arguments)
    for other in others:  # The compiler's Max and Min take two arguments.
        text = f"{name}({text}, {other})"
    return text


def split_at_commas(text: str) -> list[str]:
    """Split at the commas that are outside all brackets."""
    parts, start, depth = [], 0, 0
    for mark in re.finditer(r"[(){},]", text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if mark[0] == "," and depth == 0:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*parts, text[start:].strip()]
