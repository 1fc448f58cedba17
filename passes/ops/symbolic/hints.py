"""Hints: a sample size for each symbol, and the search for samples on which a condition holds."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from passes._support.slow_imports import sympy
from passes.ir import Expr, Guard
from passes.ir.expressions import RELATIONS, substitute, symbols_in
from passes.ops.registry import Unsupported

NEGATIONS = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

LARGEST_SIZE = 2**31 - 1
_NEIGHBOURS = 64
_ROUND_SIZE = 32


def default_hints(*, for_batch: bool) -> Iterator[int]:
    """Sizes that suit usual models: a small batch, and else 224, 256, ..., which halve five times."""
    return count(8, 8) if for_batch else count(224, _ROUND_SIZE)


def sample(expr: Expr, hints: Mapping[str, int]) -> Expr:
    """The number that the expression comes to on the hints."""
    if isinstance(expr, int):
        return expr
    if expr.is_Symbol and expr.name in hints:
        return hints[expr.name]
    try:
        number = substitute(expr, hints)
    except ZeroDivisionError:
        number = sympy.nan
    if not isinstance(number, int) and not (number.is_number and number.is_real):
        raise Unsupported(f"{expr} has no value on the hints")
    return number


def holds(condition: Guard, hints: Mapping[str, int]) -> bool:
    return bool(RELATIONS[condition.relation](sample(condition.left, hints), sample(condition.right, hints)))


def names_in(condition: Guard) -> set[str]:
    return symbols_in(condition.left) | symbols_in(condition.right)


def remedies(condition: Guard, hints: Mapping[str, int], free: Sequence[str]) -> Iterator[dict[str, int]]:
    """Changes to the hints of the `free` symbols that make the condition hold, the mildest first."""
    for moved, ones in _strategies(free):
        for size in _sizes_to_try(condition, {**hints, **ones}, moved):
            change = {**ones, **dict.fromkeys(moved, size)}
            if size > 0 and holds_if_defined(condition, {**hints, **change}):
                yield change


def _strategies(free: Sequence[str]) -> Iterator[tuple[Sequence[str], dict[str, int]]]:
    """Which symbols move, all to one size, and which are set to 1."""
    yield from (([name], {}) for name in free)
    # A batch of 1 with a square image is likelier than one size for all three.
    if len(free) > 2:
        yield free[:-1], {free[-1]: 1}
    if len(free) > 1:
        yield free, {}
        yield free[:1], dict.fromkeys(free[1:], 1)


def _sizes_to_try(condition: Guard, hints: Mapping[str, int], moved: Sequence[str]) -> Iterator[int]:
    """Where the sides cross; then round sizes; then the next ones up, which settle remainders."""
    if (crossing := _crossing(condition, hints, moved)) is not None:
        yield from (crossing + -crossing % _ROUND_SIZE, crossing, crossing + 1, crossing - 1)
    yield from range(_ROUND_SIZE, _ROUND_SIZE**2 + 1, _ROUND_SIZE)
    yield from range(hints[moved[0]] + 1, hints[moved[0]] + _NEIGHBOURS)


def _crossing(condition: Guard, hints: Mapping[str, int], moved: Sequence[str]) -> int | None:
    """The least size at which one side catches up with the other, if the gap between them only narrows."""

    def gap(size: int) -> Expr:
        return sample(condition.left - condition.right, {**hints, **dict.fromkeys(moved, size)})

    try:
        sign = 1 if gap(LARGEST_SIZE) >= gap(1) else -1
        crossing = bisect_left(range(LARGEST_SIZE), 0, lo=1, key=lambda size: sign * gap(size))
    except Unsupported:
        return None
    return crossing if crossing < LARGEST_SIZE else None


def holds_if_defined(condition: Guard, hints: Mapping[str, int]) -> bool:
    try:
        return holds(condition, hints)
    except Unsupported:
        return False
