"""A kernel's axes, from those it started with on the left to their splits and merges on the right."""

from collections.abc import Collection, Sequence
from statistics import fmean
from textwrap import wrap
from typing import Any

from passes import Axis
from workbench.figures.theme import AXIS_COLOURS, NEUTRAL, Figure, escaped, figure, translucent
from workbench.wording import shortened, size

_ROLES = {
    "MERGED": "merged",
    "TILE_OUT": "which tile",
    "TILE_IN": "in the tile",
    "BLOCK_OUT": "which core",
    "BLOCK_IN": "on the core",
}
_NAME_LENGTH = 16
_HOVER_WIDTH = 24
"""In characters. Plotly cuts a label off at the edge of the figure."""


def _parents(axes: Sequence[Axis], axis: int) -> list[int]:
    """A parent comes before its children. Any other is a fault in the file, and is left out."""
    return [parent for parent in axes[axis].parents if 0 <= parent < axis]


def positions(axes: Sequence[Axis]) -> list[tuple[int, float]]:
    """The generation and the row of each axis: level with its parents, and a row from its neighbours."""
    generations: list[int] = []
    for axis in range(len(axes)):
        generations.append(1 + max((generations[parent] for parent in _parents(axes, axis)), default=-1))
    rows: dict[int, float] = {}
    for generation in sorted(set(generations)):
        members = [axis for axis, each in enumerate(generations) if each == generation]
        wishes = {}
        for axis in members:
            level = fmean([rows[parent] for parent in _parents(axes, axis)] or [0])
            wishes[axis] = level - 0.5 * (len(_parents(axes, axis)) == 1)
        free = float("-inf")
        for axis in sorted(members, key=wishes.__getitem__):
            rows[axis] = max(wishes[axis], free)
            free = rows[axis] + 1
    return [(generation, rows[axis]) for axis, generation in enumerate(generations)]


def axis_tree(axes: Sequence[Axis], colours: Sequence[int], looped: Collection[int], columns: int) -> Figure:
    """The `looped` axes have a bold border. There is room for at least `columns` generations."""
    places = positions(axes)
    ends = [
        point
        for axis, place in enumerate(places)
        for parent in _parents(axes, axis)
        for point in (places[parent], place, (None, None))
    ]
    lines = {
        "type": "scatter",
        "mode": "lines",
        "x": [x for x, _ in ends],
        "y": [y for _, y in ends],
        "line": {"color": translucent(NEUTRAL, 0.7), "width": 1.25},
        "hoverinfo": "skip",
    }
    rows = [row for _, row in places] or [0]
    return figure(
        [lines],
        annotations=[
            _box(axis, places[index], AXIS_COLOURS[colours[index]], index in looped)
            for index, axis in enumerate(axes)
        ],
        xaxis={"visible": False, "range": [-0.45, max([columns - 1, *(x for x, _ in places)]) + 0.55]},
        yaxis={"visible": False, "range": [max(rows) + 0.55, min(rows) - 0.55]},
    )


def _box(axis: Axis, place: tuple[int, float], colour: str, is_looped: bool) -> dict[str, Any]:
    name, extent = escaped(shortened(axis.name, _NAME_LENGTH)), size(axis.size)
    detail = _ROLES.get(axis.type, "") if len(extent) > 8 else escaped(extent)
    about = f"{_ROLES.get(axis.type, axis.type.lower())}, of size {extent}"
    return {
        "x": place[0],
        "y": place[1],
        "text": f"<b>{name}</b><br>{detail or escaped(shortened(extent, _NAME_LENGTH))}",
        "hovertext": "<br>".join(map(escaped, (*wrap(axis.name, _HOVER_WIDTH), *wrap(about, _HOVER_WIDTH)))),
        "showarrow": False,
        "borderpad": 4,
        "bordercolor": colour,
        "borderwidth": 2.5 if is_looped else 1,
        "bgcolor": NEUTRAL,
    }
