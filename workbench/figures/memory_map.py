"""Slots in address order, each coloured by the element that it holds."""

import colorsys
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

from workbench.figures.theme import AXIS_COLOURS, NEUTRAL, Figure, Trace, figure, translucent
from workbench.memory.comparison import Slice
from workbench.memory.grid import Grid
from workbench.memory.placement import Element

BORDER = 0.25
"""Around the cells, in cells: room for the outline of a tile."""
_CELL = 0.88
_HUE_SWEEP = 0.3
_ROW_LABELS = 8
_LABELLED_SLOTS = 512
_DIGIT_PIXELS = 6.2
_ALARM = "#d12f2f"


def shades(indices: Sequence[int], colour: int) -> dict[int, str]:
    """From pale to deep, sweeping through the hue of the axis's chip."""
    hue, _, _ = colorsys.rgb_to_hls(*(each / 255 for each in bytes.fromhex(AXIS_COLOURS[colour][1:])))
    ordered = sorted(set(indices))
    ramp = {}
    for rank, index in enumerate(ordered):
        share = rank / (len(ordered) - 1) if len(ordered) > 1 else 0.5
        channels = colorsys.hls_to_rgb((hue + _HUE_SWEEP * (share - 0.55)) % 1, 0.83 - 0.21 * share, 0.62)
        ramp[index] = "#" + bytes(round(255 * each) for each in channels).hex()
    return ramp


def margins(grid: Grid) -> dict[str, int]:
    """In pixels. They are fixed, so that the page can tell the slot under the mouse from the box alone."""
    labels = ceil(_DIGIT_PIXELS * len(str(grid.stop - 1))) + 5
    return {"l": labels, "r": 0, "t": 14 if grid.blocks_across > 1 else 0, "b": 0}


def labels(
    map_slice: Slice, indices: Mapping[int, int], values: Mapping[Element, str] | None = None
) -> dict[int, str]:
    """A slot shows its value, its index along the colouring axis, or how many elements overlap in it."""
    if len(map_slice.elements_by_slot) > _LABELLED_SLOTS:
        return {}
    crowded = {slot: f"×{crowd}" for slot, crowd in map_slice.counts_by_slot.items() if crowd > 1}
    if values:
        return {slot: values[element] for slot, element in map_slice.elements_by_slot.items()} | crowded
    return {slot: str(index) for slot, index in indices.items()} | crowded


def memory_map(
    map_slice: Slice,
    indices: Mapping[int, int],
    ramp: Mapping[int, str],
    values: Mapping[Element, str] | None = None,
) -> Figure:
    """`indices` gives each slot's index along the colouring axis, and `ramp` each index's colour."""
    grid, held = map_slice.grid, list(map_slice.elements_by_slot)
    vacant = [slot for slot in range(grid.start, grid.stop) if slot not in map_slice.elements_by_slot]
    marker = {
        "color": [ramp[indices[slot]] if slot in indices else translucent(NEUTRAL, 0.55) for slot in held],
        "line": {"color": _ALARM, "width": [1.5 * (map_slice.counts_by_slot[slot] > 1) for slot in held]},
    }
    hatching = {"shape": "/", "size": 5, "solidity": 0.2, "fgcolor": translucent(NEUTRAL, 0.4)}
    hollow = {"color": translucent(NEUTRAL, 0.12), "pattern": hatching | {"fillmode": "overlay"}}
    width, height = grid.extent
    quiet = {"showgrid": False, "automargin": False, "tickfont": {"size": 10}}
    return figure(
        [
            _cells(grid, held, "elements", marker),
            _cells(grid, vacant, map_slice.placement.vacancy, hollow | {"line": {"width": 0}}),
            _labels(grid, labels(map_slice, indices, values)),
        ],
        xaxis={**quiet, "range": [-BORDER, width + BORDER], "side": "top", **_tile_labels(grid)},
        yaxis={**quiet, "range": [height + BORDER, -BORDER], **_row_labels(grid)},
        margin=margins(grid),
        shapes=_tile_outlines(grid),
        barmode="overlay",
        barcornerradius="18%",
        hovermode=False,
    )


def _cells(grid: Grid, slots: Sequence[int], name: str, marker: dict[str, Any]) -> Trace:
    corners = [grid.corner(slot) for slot in slots]
    return {
        "type": "bar",
        "name": name,
        "x": [x + 0.5 for x, _ in corners],
        "base": [round(y + (1 - _CELL) / 2, 2) for _, y in corners],
        "y": [_CELL] * len(corners),
        "width": _CELL,
        "marker": marker,
    }


def _labels(grid: Grid, texts: Mapping[int, str]) -> Trace:
    """The stylesheet sizes them to the cells, and hides them all once they are too small to read."""
    corners = [grid.corner(slot) for slot in texts]
    return {
        "type": "scatter",
        "mode": "text",
        "x": [x + 0.5 for x, _ in corners],
        "y": [y + 0.5 for _, y in corners],
        "text": list(texts.values()),
        "textfont": {"size": 1},
    }


def _row_labels(grid: Grid) -> dict[str, Any]:
    """The address at which a row starts."""
    starts = [slot for slot in range(grid.start, grid.stop, grid.columns) if grid.corner(slot)[0] == 0]
    every = 1
    while len(starts) > every * _ROW_LABELS:
        every *= 2
    return {
        "tickvals": [grid.corner(slot)[1] + 0.5 for slot in starts[::every]],
        "ticktext": [str(slot) for slot in starts[::every]],
    }


def _tile_labels(grid: Grid) -> dict[str, Any]:
    """What to add to the address of a row, for the tiles that lie side by side."""
    tiles = range(grid.blocks_across if grid.blocks_across > 1 else 0)
    return {
        "showticklabels": bool(tiles),
        "tickangle": 0,
        "tickvals": [
            grid.corner(grid.start + each * grid.block_slots)[0] + grid.columns / 2 for each in tiles
        ],
        "ticktext": [f"+{each * grid.block_slots}" for each in tiles],
    }


def _tile_outlines(grid: Grid) -> list[dict[str, Any]]:
    corners = map(grid.corner, range(grid.start, grid.stop, grid.block_slots)) if grid.is_tiled else ()
    beyond = BORDER / 2
    return [
        {
            "type": "rect",
            "x0": x - beyond,
            "y0": y - beyond,
            "x1": x + grid.columns + beyond,
            "y1": y + grid.block_rows + beyond,
            "line": {"color": NEUTRAL, "width": 1.25},
        }
        for x, y in corners
    ]
