"""Expressions and lists as the compiler spells them."""

import re

from passes.ir import Expr, expressions


def compiler_text(expr: Expr) -> str:
    """An expression as the compiler spells it: with ``Pow(a, b)``, since it has no ``**``."""
    if isinstance(expr, int) or "**" not in expressions.to_text(expr):
        return expressions.to_text(expr)
    parts = [compiler_text(part) for part in expr.args]
    if expr.is_Add or expr.is_Mul:
        return "(" + (" + " if expr.is_Add else " * ").join(f"({part})" for part in parts) + ")"
    return f"{expr.func.__name__.capitalize()}({', '.join(parts)})" if parts else expressions.to_text(expr)


def split_at_commas(text: str) -> list[str]:
    """Split at the commas that are outside all brackets."""
    parts, start, depth = [], 0, 0
    for mark in re.finditer(r"[(){},]", text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if mark[0] == "," and depth == 0:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*parts, text[start:].strip()]
