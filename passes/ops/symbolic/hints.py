"""Hints: a sample size for each symbol, and the search for samples on which a condition holds."""

import operator
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import sympy

from passes.ir import Expr, Guard
from passes.ir.expressions import substitute, symbols_in
from passes.ops.registry import Unsupported

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
NEGATIONS = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

LARGEST_SIZE = 2**31 - 1
_NEIGHBOURS = 64


def default_hint(position: int) -> int:
    """64, 96, 128, ...: distinct, never 0 or 1, and whole after the five halvings of a usual CNN."""
    return 32 * (position + 2)


def sample(expr: Expr, hints: Mapping[str, int]) -> Expr:
    """The number that the expression comes to on the hints."""
    try:
        number = substitute(expr, hints)
    except ZeroDivisionError:
        number = sympy.nan
    if not isinstance(number, int) and not (number.is_number and number.is_real):
        raise Unsupported(f"{expr} has no value on the hints")
    return number


def holds(condition: Guard, hints: Mapping[str, int]) -> bool:
    return bool(RELATIONS[condition.relation](sample(condition.left - condition.right, hints), 0))


def names_in(condition: Guard) -> set[str]:
    return symbols_in(condition.left) | symbols_in(condition.right)


def remedies(condition: Guard, hints: Mapping[str, int], free: Sequence[str]) -> Iterator[dict[str, int]]:
    """Changes to the hints of the `free` symbols that make the condition hold, the mildest first."""
    alone: list[tuple[Sequence[str], dict[str, int]]] = [([name], {}) for name in free]
    together = [(free, {}), (free[:1], dict.fromkeys(free[1:], 1))] if len(free) > 1 else []
    for moved, fixed in (*alone, *together):
        for size in _sizes_to_try(condition, {**hints, **fixed}, moved):
            change = {**fixed, **dict.fromkeys(moved, size)}
            if size > 0 and _holds_if_defined(condition, {**hints, **change}):
                yield change
                break


def _sizes_to_try(condition: Guard, hints: Mapping[str, int], moved: Sequence[str]) -> list[int]:
    """Where the two sides cross, as most sizes grow with their symbols; then the next sizes, for remainders."""

    def gap(size: int) -> Expr:
        return sample(condition.left - condition.right, {**hints, **dict.fromkeys(moved, size)})

    nearby = range(hints[moved[0]] + 1, hints[moved[0]] + _NEIGHBOURS)
    if (condition.left - condition.right + sympy.S.Zero).has(sympy.Mod):
        return list(nearby)
    try:
        sign = 1 if gap(LARGEST_SIZE) >= gap(1) else -1
        crossing = bisect_left(range(LARGEST_SIZE), 0, lo=1, key=lambda size: sign * gap(size))
    except Unsupported:
        return list(nearby)
    return [*nearby] if crossing == LARGEST_SIZE else [crossing, crossing + 1, crossing - 1, *nearby]


def _holds_if_defined(condition: Guard, hints: Mapping[str, int]) -> bool:
    try:
        return holds(condition, hints)
    except Unsupported:
        return False
