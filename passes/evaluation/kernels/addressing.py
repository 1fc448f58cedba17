"""Where the elements of one view lie, and in which order its node's loops reach them."""

from collections.abc import Mapping
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from passes._support.lazy import cached_property
from passes.evaluation.kernels.binding import Binding, readable_offset
from passes.evaluation.kernels.errors import CannotEvaluate, InconsistentGraph, KernelError
from passes.evaluation.kernels.layouts import ViewLayout, layout_of
from passes.ir import Array, Expr, Graph, Node, View
from passes.ir.expressions import symbols_in

LISTED_ELEMENTS = 1_000_000
"""Up to here every address is worked out. A larger view is searched by its strides."""
_SAMPLES = 4096
_LARGEST_COUNT = 2**53


class Walk(NamedTuple):
    """The first turns of a loop nest, one to a row."""

    counters: Array
    elements: Array
    is_skipped: Array
    """Whether the turn has no element, as past the end of a last tile that is not full."""


class Addressing:
    """One output of a kernel node, with a number for each symbol.

    An element is a row of indices along `axes`, which are those that the kernel had before any split or
    merge. An axis with the stride 0 counts in full, as its loop does: all along it the address stays.
    """

    def __init__(self, graph: Graph, node: Node, sizes: Mapping[str, int], output: int = 0) -> None:
        self._binding = Binding(graph.axes, sizes)
        self._schedule = node.schedule
        self._layout = _looped_layout(node.views[output], self._binding)
        self.offset = self._binding.whole(_offset(node), "its offset")
        self.axes, self.shape, self.still = self._layout.axes, self._layout.shape, self._layout.still
        self.strides = tuple(self._layout.strides.values())
        """Along the view's own axes."""
        self._moving_shape = tuple(
            1 if axis in self.still else extent for axis, extent in zip(self.axes, self.shape, strict=True)
        )
        if max(prod(self.shape), prod(self._moving_shape) * max(self.strides, default=0)) > _LARGEST_COUNT:
            raise CannotEvaluate("it is too large to count at these sizes")
        lowest, highest = self._reach()
        if lowest < 0:
            raise InconsistentGraph(f"it reaches the address {lowest}, before the start of its buffer")
        self.slots = highest + 1

    @staticmethod
    def symbols(graph: Graph, node: Node, output: int = 0) -> set[str]:
        """Those that need a size."""
        view, sizes = node.views[output], [_offset(node)]
        wanted = {*view.axes, *node.schedule}
        for axis in reversed(range(len(graph.axes))):
            if axis in wanted:
                wanted.update(graph.axes[axis].parents)
                sizes.append(graph.axes[axis].size)
        return {name for size in (*sizes, *view.repeats, *view.strides) for name in symbols_in(size)}

    @property
    def copies(self) -> int:
        """How many elements share each address because of strides that are 0."""
        return prod(self.shape) // prod(self._moving_shape)

    @property
    def used_slots(self) -> int | None:
        """None for a view that is too large to list and whose strides may overlap."""
        if self._listed is not None:
            return len(np.unique(self._listed))
        reach = 0
        for step, extent in sorted(zip(self._steps, self._moving_shape, strict=True)):
            if extent > 1 and step <= reach:
                return None
            reach += step * (extent - 1)
        return prod(self._moving_shape)

    def own_indices(self, elements: Array) -> Array:
        """Along the view's own axes. They are fractional where tiles that are not full were merged."""
        indices = self._layout.derive(dict(zip(self.axes, elements.T.astype(np.float64), strict=True)))
        columns = [indices[axis] for axis in self._layout.strides]
        return np.array(columns).reshape(len(columns), len(elements)).T

    def addresses(self, elements: Array) -> Array:
        steps = self.own_indices(elements) @ np.array(self.strides, np.float64)
        return np.asarray(np.rint(steps), np.int64) + self.offset

    def elements_in(self, start: int, stop: int) -> Array:
        """Those whose address is in this range, taking the index 0 where the stride is 0."""
        if self._listed is not None:
            return np.argwhere((self._listed >= start) & (self._listed < stop))
        found = np.zeros((1, len(self.shape)), np.int64)
        steps = np.array(self._steps)
        reach = int(steps @ (np.array(self._moving_shape) - 1))
        # Longest step first, keeping the indices from which the shorter steps can still reach the range.
        for position in np.argsort(-steps)[: np.count_nonzero(steps)]:
            step, last = steps[position], self._moving_shape[position] - 1
            reach -= step * last
            base = found @ steps + self.offset
            low = np.maximum(-((base + reach - start) // step), 0)
            counts = np.maximum(np.minimum((stop - 1 - base) // step, last) - low + 1, 0)
            if counts.sum() > LISTED_ELEMENTS:
                raise CannotEvaluate(f"more than {LISTED_ELEMENTS:,} elements overlap here")
            found = np.repeat(found, counts, axis=0)
            found[:, position] = np.arange(len(found)) + np.repeat(low - (counts.cumsum() - counts), counts)
        return found

    @property
    def trip_counts(self) -> tuple[int, ...]:
        """Of the loops around the node, outermost first."""
        axes = map(self._binding.axis, self._schedule)
        return tuple(self._binding.whole(axis.size, f"the size of {axis.name}") for axis in axes)

    def walk(self, limit: int) -> Walk:
        """At most `limit` turns of the loops."""
        trips = self.trip_counts
        turns = np.arange(min(prod(trips), limit) if min(trips, default=1) > 0 else 0)
        counters = _unravel(turns, trips)
        indices = dict(zip(self._schedule, counters.T, strict=True))
        is_skipped = np.zeros(len(turns), np.bool_)
        for axis in reversed(range(max(self._schedule, default=-1) + 1)):
            if axis in indices:
                is_skipped |= indices[axis] >= float(self._binding.size(axis))
                indices.update(self._parent_indices(axis, indices))
        elements = np.zeros((len(turns), len(self.axes)), np.int64)
        for position, (axis, extent) in enumerate(zip(self.axes, self.shape, strict=True)):
            if extent > 1:
                if axis not in indices:
                    raise CannotEvaluate(f"no loop runs along {self._binding.axis(axis).name}")
                elements[:, position] = indices[axis]
        return Walk(counters, elements, is_skipped | (elements >= self.shape).any(axis=1))

    def _parent_indices(self, axis: int, indices: Mapping[int, Array]) -> dict[int, Array]:
        binding, parents = self._binding, self._binding.axis(axis).parents
        if binding.axis(axis).type == "MERGED":
            sizes = tuple(max(int(binding.size(parent)), 1) for parent in parents)
            return dict(zip(parents, _unravel(indices[axis], sizes).T, strict=True))
        for inner in indices:
            if binding.are_halves(axis, inner):
                return {parents[0]: indices[axis] * int(binding.piece_size(inner)) + indices[inner]}
        return {}

    def _reach(self) -> tuple[int, int]:
        if self._listed is not None:
            return int(self._listed.min()), int(self._listed.max())
        return self.offset, self.offset + int(np.dot(self._steps, np.array(self._moving_shape) - 1))

    @cached_property
    def _listed(self) -> Array | None:
        if prod(self._moving_shape) > LISTED_ELEMENTS:
            return None
        return replace(self._layout, shape=self._moving_shape).addresses(self.offset)

    @cached_property
    def _steps(self) -> list[int]:
        """One stride for each of `axes`. Splits and merges keep these; a sample shows if a pass did not."""
        shape = np.array(self._moving_shape)
        steps = self.addresses(np.diag(np.minimum(shape - 1, 1))) - self.offset
        sample = np.vstack([np.random.default_rng(0).integers(shape, size=(_SAMPLES, len(shape))), shape - 1])
        if steps.min() < 0 or (self.addresses(sample) != sample @ steps + self.offset).any():
            raise CannotEvaluate(f"it has more than {LISTED_ELEMENTS:,} elements, and no even forward steps")
        return [int(step) for step in steps]


def _offset(node: Node) -> Expr:
    return readable_offset(node) if node.op in ("Load", "Store") else 0


def _looped_layout(view: View, binding: Binding) -> ViewLayout:
    as_written = layout_of(view, binding)
    repeats = tuple(
        binding.axis(axis).size if stride == 0 else repeat
        for axis, repeat, stride in zip(view.axes, view.repeats, view.strides, strict=True)
    )
    try:
        return layout_of(replace(view, repeats=repeats), binding)
    except KernelError:
        # Splitting a repeat of 1 gives the stride 0 to the outer half alone, which cannot be widened.
        return as_written


def _unravel(flat: Array, shape: tuple[int, ...]) -> Array:
    """Unlike NumPy's, it takes a shape of any size and an index past its end."""
    rows = np.zeros((len(flat), len(shape)), np.int64)
    for position in reversed(range(len(shape))):
        flat, rows[:, position] = np.divmod(flat, shape[position])
    return rows
