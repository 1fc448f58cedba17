"""Two placements side by side: the slice of each, the highlighted element and the colouring axis."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import passes
from workbench.memory.grid import Grid, grid_around
from workbench.memory.options import MapOptions
from workbench.memory.placement import Element, Placement, counterpart
from workbench.memory.ports import Operand

MatchedElement = tuple[Element | None, ...]
"""One element, by its indices on each side."""


@dataclass(frozen=True)
class Slice:
    placement: Placement
    grid: Grid
    elements_by_slot: Mapping[int, Element]
    """By slot. Where several elements lie in one, the first."""
    counts_by_slot: Mapping[int, int]
    """How many elements lie in each, not counting those along a stride of 0."""

    @classmethod
    def around(cls, placement: Placement, slot: int, span: int) -> "Slice":
        grid = grid_around(placement, slot, span)
        rows = placement.elements_in(grid.start, grid.stop)
        addresses = placement.addresses(rows).tolist()
        elements_by_slot = dict(zip(reversed(addresses), map(tuple, reversed(rows.tolist())), strict=True))
        return cls(placement, grid, dict(sorted(elements_by_slot.items())), Counter(addresses))

    def shows(self, element: Element | None) -> bool:
        return element is not None and self.grid.start <= self.placement.address(element) < self.grid.stop


@dataclass
class MapComparison:
    operands: Sequence[Operand | None]
    sizes: Mapping[str, int]
    options: MapOptions
    placements: dict[int, Placement] = field(init=False, default_factory=dict)
    """By side, as are the slices and the problems."""
    slices: dict[int, Slice] = field(init=False, default_factory=dict)
    problems: dict[int, str] = field(init=False, default_factory=dict)
    """Why a side has no map."""
    typed: MatchedElement | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        for side, operand in enumerate(self.operands):
            if operand is not None:
                self._place(side, operand)
        if (indices := self.options.indices) is not None:
            owners = (side for side, placement in self.placements.items() if placement.has(indices))
            self.typed = next((self.matched(indices, side) for side in owners), None)
        self._choose_slices()

    def matched(self, element: Element, side: int) -> MatchedElement:
        return tuple(
            counterpart(element, self.placements[side], self.placements[other])
            if other in self.placements
            else None
            for other in range(len(self.operands))
        )

    @property
    def highlighted(self) -> MatchedElement | None:
        """The element that was typed, or else one that all sides show."""
        if self.typed or not self.slices:
            return self.typed
        side, leader = next(iter(self.slices.items()))
        # Near the end, where the padding begins, but not the very last, which seldom moves.
        candidates = list(leader.elements_by_slot.values())[: len(leader.elements_by_slot) * 11 // 12 + 1]
        # Halving finds one in a few tries where the sides share only their first elements.
        while candidates:
            matched = self.matched(candidates[-1], side)
            if len(candidates) == 1 or all(each.shows(matched[at]) for at, each in self.slices.items()):
                return matched
            del candidates[len(candidates) // 2 :]
        return None

    @property
    def colour_axes(self) -> list[str]:
        """Those along which some address changes."""
        axes = [axis for each in self.placements.values() for axis in each.axes]
        return list(dict.fromkeys(axis.name for axis in axes if axis.size > 1 and not axis.is_broadcast))

    @property
    def colour_axis(self) -> str | None:
        """The one chosen, or else the one that a format cuts into blocks, or else the longest."""
        placements, offered = self.placements.values(), self.colour_axes
        longest = sorted((axis for each in placements for axis in each.axes), key=lambda axis: -axis.size)
        wishes = (
            self.options.colour,
            *(each.blocked_axis for each in placements),
            *(a.name for a in longest),
        )
        return next((name for name in wishes if name in offered), None)

    def colour_indices(self, side: int) -> dict[int, int]:
        """For each slot that holds an element, its index along the colouring axis."""
        name, elements_by_slot = self.colour_axis, self.slices[side].elements_by_slot
        for owner in sorted(self.placements, key=lambda each: each != side):
            source, target = self.placements[side], self.placements[owner]
            if name in (names := [axis.name for axis in target.axes]):
                found = {
                    slot: counterpart(element, source, target) for slot, element in elements_by_slot.items()
                }
                return {slot: twin[names.index(name)] for slot, twin in found.items() if twin is not None}
        return {}

    def _place(self, side: int, operand: Operand) -> None:
        try:
            placement = operand.place(self.sizes)
        except passes.Error as error:
            self.problems[side] = str(error)
            return
        if placement.slots:
            self.placements[side] = placement
        else:
            self.problems[side] = "A dim is 0, so it has no elements."

    def _choose_slices(self) -> None:
        """The side that was moved leads, and the other shows where its first element went."""
        moved, slot = self.options.slice or (None, 0)
        if moved not in self.placements or slot >= self.placements[moved].slots:
            moved = None
        followed = self.typed
        for side in sorted(self.placements, key=lambda each: each != moved):
            placement, element = self.placements[side], followed[side] if followed else None
            if side != moved:
                slot = placement.offset if element is None else placement.address(element)
            try:
                self.slices[side] = map_slice = Slice.around(placement, slot, self.options.span)
            except passes.Error as error:
                self.problems[side] = f"No map: {error}."
                continue
            if map_slice.elements_by_slot and not map_slice.shows(element) and len(self.slices) == 1:
                followed = self.matched(next(iter(map_slice.elements_by_slot.values())), side)
