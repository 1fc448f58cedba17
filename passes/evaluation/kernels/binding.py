"""A kernel's size symbols, and its sizes as numbers once those are bound."""

from collections.abc import Mapping
from fractions import Fraction
from math import prod
from typing import Any

import numpy as np

from passes._support.errors import Error
from passes._support.slow_imports import sympy
from passes.evaluation.kernels.errors import CannotEvaluate, InconsistentGraph, blaming
from passes.ir import Axis, Expr, Graph, Node, View, dtypes
from passes.ir.expressions import substitute, symbols_in, to_text
from passes.ops.kernel import offset_of

OUTER_HALVES = {"TILE_OUT": "TILE_IN", "BLOCK_OUT": "BLOCK_IN"}
"""The type of a split's outer half, with that of its inner half."""
_LARGEST_SIZE = 2**53


def size_symbols(graph: Graph) -> list[str]:
    """The names that `run` needs a size for, sorted. Tile and block sizes are among them."""
    sizes = {axis.size for axis in graph.axes}
    for node in graph.nodes:
        sizes.update(size for view in node.views for size in (*view.repeats, *view.strides))
        if node.op in ("Load", "Store"):
            with blaming(node):
                sizes.add(readable_offset(node))
    return sorted({name for size in sizes for name in symbols_in(size)})


def readable_offset(node: Node) -> Expr:
    try:
        return offset_of(node)
    except Error as error:
        raise CannotEvaluate(str(error)) from None


def only_view(node: Node) -> View:
    if len(node.views) != 1:
        raise InconsistentGraph(f"{node.op} has one output, not {len(node.views)}")
    return node.views[0]


def numpy_type(view: View) -> np.dtype[Any]:
    dtype = dtypes.describe(view.dtype)
    if dtype.numpy is None or not (dtype.is_float or dtype.is_integer or dtype.name == "bool"):
        raise CannotEvaluate(f"there is no arithmetic for the dtype {view.dtype}")
    return dtype.numpy


class Binding:
    """An axis table with a number for each symbol."""

    def __init__(self, table: tuple[Axis, ...], sizes: Mapping[str, int]) -> None:
        self._table = table
        self._sizes = sizes
        self._values: dict[Expr, Fraction] = {}

    def value(self, expr: Expr) -> Fraction:
        if expr not in self._values:
            self._values[expr] = self._evaluate(expr)
        return self._values[expr]

    def whole(self, expr: Expr, what: str) -> int:
        if (value := self.value(expr)).denominator != 1:
            raise CannotEvaluate(f"{what}, {to_text(expr)}, is {value} at these sizes and not a whole number")
        return int(value)

    def axis(self, axis: int) -> Axis:
        if not 0 <= axis < len(self._table):
            raise InconsistentGraph(f"there is no axis {axis}: the table has {len(self._table)}")
        found = self._table[axis]
        if any(parent >= axis for parent in found.parents):
            raise InconsistentGraph(f"the axis {found.name} does not come after its parents in the table")
        return found

    def size(self, axis: int) -> Fraction:
        return self.value(self.axis(axis).size)

    def unrounded_size(self, axis: int) -> Fraction:
        """The size as repeats give it: a last tile that is not full counts as a fraction."""
        lineage, sizes = {axis}, dict[int, Fraction]()
        for each in reversed(range(axis + 1)):
            if each in lineage:
                lineage.update(self._sized_by(each))
        for each in sorted(lineage):
            parents = [sizes[parent] for parent in self._sized_by(each)]
            sizes[each] = Fraction(prod(parents)) if parents else self.size(each)
            if parents and (inner := self._inner_half(each)) is not None:
                sizes[each] /= self.piece_size(inner)
        return sizes[axis]

    def _sized_by(self, axis: int) -> tuple[int, ...]:
        """The parents of a merged axis or of an outer half. Any other has a size of its own."""
        found = self.axis(axis)
        return found.parents if found.type == "MERGED" or self._inner_half(axis) is not None else ()

    def piece_size(self, inner: int) -> Fraction:
        if (size := self.size(inner)) < 1 or size.denominator != 1:
            raise CannotEvaluate(f"the axis {self.axis(inner).name} has the size {size}")
        return size

    def _inner_half(self, outer: int) -> int | None:
        # Text dumps do not name the pair. There, the inner half is the next that fits.
        found = self.axis(outer)
        if found.type not in OUTER_HALVES:
            return None
        candidates = range(outer + 1, len(self._table)) if found.split_pair is None else [found.split_pair]
        return next((each for each in candidates if self.are_halves(outer, each)), None)

    def are_halves(self, outer: int, inner: int) -> bool:
        first, second = self.axis(outer), self.axis(inner)
        return (
            OUTER_HALVES.get(first.type) == second.type
            and first.parents == second.parents
            and len(first.parents) == 1
        )

    def _evaluate(self, expr: Expr) -> Fraction:
        if missing := symbols_in(expr) - self._sizes.keys():
            raise CannotEvaluate(f"no size is given for {min(missing)}")
        try:
            value = substitute(expr, self._sizes)
        except ZeroDivisionError:
            value = sympy.nan
        if not isinstance(value, int | sympy.Rational) or abs(value) > _LARGEST_SIZE:
            raise CannotEvaluate(f"{to_text(expr)} has no usable value at these sizes")
        return Fraction(int(value.numerator), int(value.denominator))
