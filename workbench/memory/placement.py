"""Operator tensors and kernel views, seen alike: elements that have addresses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from passes import Graph, Node, Tensor, analysis, formats

Element = tuple[int, ...]
Rows = NDArray[Any]
"""One element to a row."""


class LogicalAxis(NamedTuple):
    """An origin axis of a tensor, or an axis that a kernel had before any split or merge."""

    name: str
    size: int
    is_broadcast: bool = False


class Placement(ABC):
    axes: tuple[LogicalAxis, ...]
    slots: int
    used_slots: int | None
    strides: tuple[int | Fraction, ...]
    """Along the axes that the tensor is stored by."""
    vacancy: str
    """What a slot without an element is called."""
    offset = 0
    copies = 1
    """How many elements share each slot because of strides that are 0."""
    tile: tuple[int, int] | None = None
    blocked_axis: str | None = None

    @abstractmethod
    def stored_indices(self, elements: Rows) -> Rows: ...

    @abstractmethod
    def addresses(self, elements: Rows) -> Rows: ...

    @abstractmethod
    def elements_in(self, start: int, stop: int) -> Rows:
        """Those whose address is in this range."""

    @abstractmethod
    def pick(self, values: Rows, elements: list[Element]) -> Rows | None:
        """These elements of the tensor's values. None if those have another shape."""

    @property
    def shape(self) -> Element:
        return tuple(axis.size for axis in self.axes)

    @property
    def row_lengths(self) -> list[int]:
        """The steps in memory by which it makes sense to wrap the slots into rows."""
        return [int(stride) for stride in self.strides]

    @property
    def overlaps(self) -> bool:
        return self.used_slots is None or self.used_slots * self.copies < prod(self.shape)

    def has(self, element: Element) -> bool:
        return len(element) == len(self.axes) and all(
            0 <= index < size for index, size in zip(element, self.shape, strict=True)
        )

    def rows(self, elements: list[Element]) -> Rows:
        return np.array(elements, np.int64).reshape(len(elements), len(self.axes))

    def address(self, element: Element) -> int:
        return int(self.addresses(self.rows([element]))[0])

    def address_sums(self, elements: list[Element]) -> list[str]:
        """The sum that gives each one's address, such as ``1*64 + 1*32 + 0*16 + 0``."""
        factors = ["" if stride == 1 else f"*{stride}" for stride in self.strides]
        start = [str(self.offset)] if self.offset else []
        return [
            " + ".join(
                start + [f"{index:.15g}{factor}" for index, factor in zip(row, factors, strict=True)] or ["0"]
            )
            for row in self.stored_indices(self.rows(elements)).tolist()
        ]


class TensorPlacement(Placement):
    vacancy = "padding"

    def __init__(self, tensor: Tensor) -> None:
        self._layout = formats.Layout(tensor)
        stored = formats.stored_axes(tensor)
        self.axes = tuple(LogicalAxis(axis.name, axis.size or 0) for axis in formats.origin_axes(tensor))
        self.slots = self._layout.slots
        self.used_slots = self.slots - self._layout.padding
        self.strides = tuple(axis.stride or 0 for axis in stored)
        if stored and stored[-1].origins and stored[-1].name not in stored[-1].origins:
            self.blocked_axis = stored[-1].origins[0]
        if len(stored) >= 4 and (tensor.format.startswith("FRACTAL") or tensor.format == "C1HWNCoC0"):
            self.tile = tensor.shape[-2], tensor.shape[-1]

    def stored_indices(self, elements: Rows) -> Rows:
        return self._layout.stored_index(elements)

    def addresses(self, elements: Rows) -> Rows:
        return self._layout.offset(elements)

    def elements_in(self, start: int, stop: int) -> Rows:
        contents = self._layout.contents(np.arange(start, stop))
        return contents.origin_index[~contents.is_padding]

    def pick(self, values: Rows, elements: list[Element]) -> Rows | None:
        if values.size != prod(self.shape):
            return None
        shaped = values.reshape(self.shape)
        return np.array([shaped[each] for each in elements])


class ViewPlacement(Placement):
    vacancy = "gap"

    def __init__(self, graph: Graph, node: Node, output: int, sizes: Mapping[str, int]) -> None:
        self.addressing = found = analysis.Addressing(graph, node, sizes, output)
        self.axes = tuple(
            LogicalAxis(graph.axes[axis].name, size, axis in found.still)
            for axis, size in zip(found.axes, found.shape, strict=True)
        )
        self.slots, self.used_slots, self.strides = found.slots, found.used_slots, found.strides
        self.offset, self.copies = found.offset, found.copies

    @property
    def row_lengths(self) -> list[int]:
        """Along the unsplit axes: a split or a merge moves no element, so it should not change the map."""
        neighbours = np.diag(np.minimum(np.array(self.shape, np.int64) - 1, 1))
        return [int(address) - self.offset for address in self.addresses(neighbours)]

    def stored_indices(self, elements: Rows) -> Rows:
        return self.addressing.own_indices(elements)

    def addresses(self, elements: Rows) -> Rows:
        return self.addressing.addresses(elements)

    def elements_in(self, start: int, stop: int) -> Rows:
        return self.addressing.elements_in(start, stop)

    def pick(self, values: Rows, elements: list[Element]) -> Rows | None:
        own = self.stored_indices(self.rows(elements)).astype(np.int64)
        if own.shape[1] != values.ndim or not values.size:
            return None
        # Along an axis that the tensor does not vary on, it has one element.
        return np.array([values[tuple(each)] for each in own % values.shape])


def counterpart(element: Element, source: Placement, target: Placement) -> Element | None:
    """The same element in another placement: by axis name, or else by its turn in row-major order."""
    if source.axes == target.axes:
        return element
    ours, theirs = ({axis.name for axis in each.axes if axis.size > 1} for each in (source, target))
    if ours <= theirs or theirs <= ours:
        indices = {axis.name: index for axis, index in zip(source.axes, element, strict=True)}
        found = tuple(indices.pop(axis.name, 0) for axis in target.axes)
        if target.has(found) and not any(indices.values()):
            return found
    elif prod(source.shape) == prod(target.shape):
        return tuple(map(int, np.unravel_index(np.ravel_multi_index(element, source.shape), target.shape)))
    return None
