"""Which elements a view holds, and where they lie in memory.

A tensor is kept over the axes that the kernel had before any split or merge. So views that were split or
merged differently still line up, and a tile that is not full needs no padding. Only addresses are worked out
in the view's own axes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import NamedTuple

import numpy as np

from passes.evaluation.kernels.binding import Binding
from passes.evaluation.kernels.errors import CannotEvaluate, InconsistentGraph
from passes.ir import Array, View

_Indices = dict[int, Array]
_Derivation = Callable[[_Indices], _Indices]
"""Gives the indices along split or merged axes from those along their parents."""


class _Dimension(NamedTuple):
    axis: int
    extent: Fraction
    is_unit: bool
    """Whether the repeat is 1 at every size, and not merely at this one."""
    is_still: bool
    """Whether the stride is 0."""


@dataclass(frozen=True)
class ViewLayout:
    axes: tuple[int, ...]
    shape: tuple[int, ...]
    still: frozenset[int]
    """The axes on which the stride is 0."""
    strides: dict[int, Fraction]
    """By the view's own axes."""
    derivations: tuple[_Derivation, ...]

    @property
    def size(self) -> int:
        return prod(self.shape)

    def derive(self, indices: _Indices) -> _Indices:
        """These indices along `axes`, and with them those along the view's own axes."""
        for derivation in self.derivations:
            indices = indices | derivation(indices)
        return indices

    def addresses(self, offset: int) -> Array:
        """For each element: the offset, plus each index times its stride."""
        grid = np.indices(self.shape, np.float64, sparse=True)
        indices = self.derive(dict(zip(self.axes, grid, strict=True)))
        # Floats, because an index is fractional where tiles that are not full were merged with another axis.
        addresses = np.full(self.shape, float(offset))
        for axis, stride in self.strides.items():
            addresses += indices[axis] * float(stride)
        if not np.allclose(rounded := np.rint(addresses), addresses, rtol=0, atol=1e-4):
            raise InconsistentGraph("its strides lead to addresses that are not whole numbers")
        return np.asarray(rounded, np.int64)


def layout_of(view: View, binding: Binding) -> ViewLayout:
    lengths = len(view.axes), len(view.repeats), len(view.strides)
    if len(set(lengths)) > 1:
        raise InconsistentGraph("its view has {} axes, {} repeats and {} strides".format(*lengths))
    dimensions = [
        _Dimension(axis, binding.value(repeat), repeat == 1, stride == 0)
        for axis, repeat, stride in zip(view.axes, view.repeats, view.strides, strict=True)
    ]
    derivations = _Unwinding(dimensions, binding).run()
    return ViewLayout(
        tuple(each.axis for each in dimensions),
        tuple(_length(each, binding) for each in dimensions),
        frozenset(each.axis for each in dimensions if each.is_still),
        {axis: binding.value(stride) for axis, stride in zip(view.axes, view.strides, strict=True)},
        derivations,
    )


def _length(dimension: _Dimension, binding: Binding) -> int:
    name, extent, size = binding.axis(dimension.axis).name, dimension.extent, binding.size(dimension.axis)
    if extent > size:
        raise InconsistentGraph(f"its repeat on {name} is {extent}, but that axis has the size {size}")
    if extent < 1 or extent.denominator != 1:
        raise CannotEvaluate(f"its repeat on {name} is {extent} at these sizes")
    return int(extent)


class _Unwinding:
    """Undoes the splits and merges in a list of dimensions, the latest first."""

    def __init__(self, dimensions: list[_Dimension], binding: Binding) -> None:
        self._dimensions = dimensions
        self._binding = binding

    def run(self) -> tuple[_Derivation, ...]:
        derivations: list[_Derivation] = []
        settled: set[int] = set()
        while latest := self._latest(settled):
            settled.add(latest.axis)
            axis = self._binding.axis(latest.axis)
            undo = self._unmerge if axis.type == "MERGED" else self._unsplit
            if axis.parents and (derivation := undo(latest)):
                derivations.append(derivation)
        return tuple(reversed(derivations))

    def _latest(self, settled: set[int]) -> _Dimension | None:
        axes = [each.axis for each in self._dimensions]
        if twice := [axis for axis in axes if axes.count(axis) > 1]:
            raise InconsistentGraph(f"its view has the axis {self._binding.axis(twice[0]).name} twice")
        return max((each for each in self._dimensions if each.axis not in settled), default=None)

    def _unsplit(self, half: _Dimension) -> _Derivation | None:
        binding, name = self._binding, self._binding.axis(half.axis).name
        pairs = (pair for other in self._dimensions for pair in ((other, half), (half, other)))
        pair = next((each for each in pairs if binding.are_halves(each[0].axis, each[1].axis)), None)
        if pair is None:
            if half.is_unit:
                return None
            raise CannotEvaluate(f"its view has {name} without the other half of that split")
        outer, inner = pair
        (parent,), piece = binding.axis(outer.axis).parents, binding.piece_size(inner.axis)
        is_unit = outer.is_unit and inner.is_unit
        if not is_unit and any(each.is_unit and binding.size(each.axis) != 1 for each in pair):
            raise CannotEvaluate(f"it varies along only one half of the split of {binding.axis(parent).name}")
        if not is_unit and inner.extent != piece:
            inner_name = binding.axis(inner.axis).name
            raise InconsistentGraph(
                f"its repeat on {inner_name} is {inner.extent}, but that axis has the size {piece}"
            )
        extent = Fraction(1) if is_unit else min(outer.extent * piece, binding.size(parent))
        self._dimensions.remove(inner)
        self._replace(outer, [_Dimension(parent, extent, is_unit, outer.is_still and inner.is_still)])
        return lambda indices: dict(
            zip((outer.axis, inner.axis), np.divmod(indices[parent], int(piece)), strict=True)
        )

    def _unmerge(self, merged: _Dimension) -> _Derivation | None:
        binding, parents = self._binding, self._binding.axis(merged.axis).parents
        size_of = binding.size if merged.extent == binding.size(merged.axis) else binding.unrounded_size
        extents = [Fraction(1) if merged.is_unit else size_of(parent) for parent in parents]
        if not all(extents):
            raise CannotEvaluate(f"the axis {binding.axis(merged.axis).name} is empty at these sizes")
        extents[0] = merged.extent / prod(extents[1:])
        if extents[0].denominator != 1 and not binding.axis(parents[0]).parents:
            # A stretch that is no whole number of rows has no shape over the parents.
            return None
        flags = merged.is_unit, merged.is_still
        self._replace(merged, [_Dimension(*each, *flags) for each in zip(parents, extents, strict=True)])

        def row_major(indices: _Indices) -> _Indices:
            index = indices[parents[0]]
            for parent, extent in zip(parents[1:], extents[1:], strict=True):
                index = index * float(extent) + indices[parent]
            return {merged.axis: index}

        return row_major

    def _replace(self, old: _Dimension, new: list[_Dimension]) -> None:
        position = self._dimensions.index(old)
        self._dimensions[position : position + 1] = new
