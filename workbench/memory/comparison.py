"""Two placements side by side: the slice of each that is on show, the lit element and the colouring axis."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import passes
from workbench.memory.options import Choices
from workbench.memory.grid import Grid, grid_around
from workbench.memory.placement import Element, Placement, counterpart
from workbench.memory.ports import End

Twins = tuple[Element | None, ...]
"""One element, by its indices on each side."""


@dataclass(frozen=True)
class Slice:
    placement: Placement
    grid: Grid
    holders: Mapping[int, Element]
    """By slot. Where several elements lie in one, the first."""
    crowds: Mapping[int, int]
    """How many elements lie in each, not counting those along a stride of 0."""

    @classmethod
    def around(cls, placement: Placement, slot: int, span: int) -> "Slice":
        grid = grid_around(placement, slot, span)
        rows = placement.elements_in(grid.start, grid.stop)
        addresses = placement.addresses(rows).tolist()
        holders = dict(zip(reversed(addresses), map(tuple, reversed(rows.tolist())), strict=True))
        return cls(placement, grid, dict(sorted(holders.items())), Counter(addresses))

    def shows(self, element: Element | None) -> bool:
        return element is not None and self.grid.start <= self.placement.address(element) < self.grid.stop


@dataclass
class Comparison:
    ends: Sequence[End | None]
    sizes: Mapping[str, int]
    choices: Choices
    placements: dict[int, Placement] = field(init=False, default_factory=dict)
    """By side, as are the slices and the problems."""
    slices: dict[int, Slice] = field(init=False, default_factory=dict)
    problems: dict[int, str] = field(init=False, default_factory=dict)
    """Why a side has no map."""
    typed: Twins | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        for side, end in enumerate(self.ends):
            if end is not None:
                self._place(side, end)
        if (indices := self.choices.indices) is not None:
            owners = (side for side, placement in self.placements.items() if placement.has(indices))
            self.typed = next((self.twins(indices, side) for side in owners), None)
        self._cut_slices()

    def twins(self, element: Element, side: int) -> Twins:
        return tuple(
            counterpart(element, self.placements[side], self.placements[other])
            if other in self.placements
            else None
            for other in range(len(self.ends))
        )

    @property
    def lit(self) -> Twins | None:
        """The element that was typed, or else one that all sides show."""
        if self.typed or not self.slices:
            return self.typed
        side, leader = next(iter(self.slices.items()))
        # Near the end, where the padding begins, but not the very last, which seldom moves.
        candidates = list(leader.holders.values())[: len(leader.holders) * 11 // 12 + 1]
        # Halving finds one in a few tries where the sides share only their first elements.
        while candidates:
            twins = self.twins(candidates[-1], side)
            if len(candidates) == 1 or all(each.shows(twins[at]) for at, each in self.slices.items()):
                return twins
            del candidates[len(candidates) // 2 :]
        return None

    @property
    def colour_axes(self) -> list[str]:
        """Those along which some address changes."""
        axes = [axis for each in self.placements.values() for axis in each.axes]
        return list(dict.fromkeys(axis.name for axis in axes if axis.size > 1 and not axis.is_still))

    @property
    def colour_axis(self) -> str | None:
        """The one chosen, or else the one that a format cuts into blocks, or else the longest."""
        placements, offered = self.placements.values(), self.colour_axes
        longest = sorted((axis for each in placements for axis in each.axes), key=lambda axis: -axis.size)
        wishes = (
            self.choices.colour,
            *(each.blocked_axis for each in placements),
            *(a.name for a in longest),
        )
        return next((name for name in wishes if name in offered), None)

    def colour_indices(self, side: int) -> dict[int, int]:
        """For each slot that holds an element, its index along the colouring axis."""
        name, holders = self.colour_axis, self.slices[side].holders
        for owner in sorted(self.placements, key=lambda each: each != side):
            source, target = self.placements[side], self.placements[owner]
            if name in (names := [axis.name for axis in target.axes]):
                found = {slot: counterpart(element, source, target) for slot, element in holders.items()}
                return {slot: twin[names.index(name)] for slot, twin in found.items() if twin is not None}
        return {}

    def _place(self, side: int, end: End) -> None:
        try:
            placement = end.place(self.sizes)
        except passes.Error as error:
            self.problems[side] = str(error)
            return
        if placement.slots:
            self.placements[side] = placement
        else:
            self.problems[side] = "A dim is 0, so it has no elements."

    def _cut_slices(self) -> None:
        """The side that was moved leads, and the other shows where its first element went."""
        moved, slot = self.choices.slice or (None, 0)
        if moved not in self.placements or slot >= self.placements[moved].slots:
            moved = None
        followed = self.typed
        for side in sorted(self.placements, key=lambda each: each != moved):
            placement, element = self.placements[side], followed[side] if followed else None
            if side != moved:
                slot = placement.offset if element is None else placement.address(element)
            try:
                self.slices[side] = cut = Slice.around(placement, slot, self.choices.span)
            except passes.Error as error:
                self.problems[side] = f"No map: {error}."
                continue
            if cut.holders and not cut.shows(element) and len(self.slices) == 1:
                followed = self.twins(next(iter(cut.holders.values())), side)
