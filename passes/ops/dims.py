"""Arithmetic on dims and axes that the shape rules share. A dim is an int or an expression."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import zip_longest
from math import prod

from passes._support.slow_imports import sympy
from passes.ir import Expr
from passes.ir.expressions import divide, list_text, settle
from passes.ops.registry import Call, Dims, Invalid, Unsupported

_FINEST_EXACT_FRACTION = 256


def product(dims: Iterable[Expr]) -> Expr:
    return settle(prod(dims))


def floor_divide(dividend: Expr, divisor: Expr) -> Expr:
    if divisor == 0:
        raise Invalid("a size is divided by 0")
    if isinstance(dividend, int) and isinstance(divisor, int):
        return dividend // divisor
    return settle(sympy.floor(divide(dividend, divisor)))


def ceil_divide(dividend: Expr, divisor: Expr) -> Expr:
    if isinstance(divisor, int) and divisor > 0:
        return floor_divide(dividend + divisor - 1, divisor)
    return settle(-floor_divide(-dividend, divisor))


def exact_number(number: Expr | float) -> Expr | None:
    """With its floats as fractions; None if one is so fine, as 0.7 is, that arithmetic on it rounds."""
    inexact = sympy.S.One * number
    fractions = {each: sympy.Rational(each) for each in inexact.atoms(sympy.Float)}
    if any(each.q > _FINEST_EXACT_FRACTION for each in fractions.values()):
        return None
    return settle(inexact.xreplace(fractions))


def decided(call: Call, left: Expr, relation: str, right: Expr) -> bool | None:
    """Whether the relation holds; None if that cannot be told."""
    try:
        return call.dims.expect(left, relation, right)
    except Unsupported:
        return None


def unknown_dims(call: Call, rank: int) -> Dims:
    return tuple(call.dims.unknown() for _ in range(rank))


def axis_in(rank: int, axis: int) -> int:
    """The position that an axis names, counting a negative one from the end."""
    if not -rank <= axis < rank:
        raise Invalid(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def axes_in(rank: int, axes: Iterable[int]) -> tuple[int, ...]:
    """The positions of axes that must all differ."""
    positions = tuple(axis_in(rank, axis) for axis in axes)
    if len(set(positions)) < len(positions):
        raise Invalid(f"an axis is repeated in {list(positions)}")
    return positions


def only(values: Sequence[Expr], what: str) -> Expr:
    if len(values) != 1:
        raise Invalid(f"{what} should be one number, not {list_text(values)}")
    return values[0]


def with_dim(shape: Dims, axis: int, *dims: Expr) -> Dims:
    """The shape with one dim replaced by any number of others."""
    return (*shape[:axis], *dims, *shape[axis + 1 :])


def shape_of_rank(call: Call, index: int, least: int, most: int | None = None) -> Dims:
    """The shape of an input whose rank has limits."""
    if least == most and call.input(index).shape is None:
        return unknown_dims(call, least)
    shape = call.shape(index)
    if len(shape) < least or (most is not None and len(shape) > most):
        wanted = least if least == most else f"at least {least}" if most is None else f"{least} to {most}"
        raise Invalid(f"input {index} has rank {len(shape)}, but should have {wanted}")
    return shape


def broadcast(call: Call, *shapes: Dims) -> Dims:
    """The shape that several broadcast to, as in NumPy."""

    def pair(left: Dims, right: Dims) -> Dims:
        aligned = list(zip_longest(reversed(left), reversed(right)))[::-1]
        return tuple(b if a is None else a if b is None else call.dims.broadcast(a, b) for a, b in aligned)

    return reduce(pair, shapes)


def unify(call: Call, left: Dims, right: Dims, what: str) -> Dims:
    """The one shape that two must share."""
    if len(left) != len(right):
        raise Invalid(f"{what} differ in rank: {list_text(left)} and {list_text(right)}")
    return tuple(call.dims.unify(a, b, what) for a, b in zip(left, right, strict=True))
