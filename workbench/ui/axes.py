"""Axis chips. An axis keeps its colour everywhere, through splits and merges."""

import re
import zlib

from dash import html

from passes import Graph

COLOURS = 6
_LETTERS = {"N": 0, "C": 1, "H": 2, "W": 3, "D": 4}


def chip(name: str, colour: int | None, hint: str = "") -> html.Span:
    return html.Span(
        name, className=f"axis axis-{'none' if colour is None else colour % COLOURS}", title=hint or name
    )


def kernel_colour(graph: Graph, axis: int, original: Graph) -> int:
    """That of the axis's first ancestor, by its place in the table that the run started with."""
    for _ in graph.axes:
        parents = graph.axes[axis].parents
        if not parents or not 0 <= parents[0] < len(graph.axes):
            break
        axis = parents[0]
    name = graph.axes[axis].name
    if original.level == "operator" and (number := re.match(r"z([0-9]{1,3})", name)):
        return int(number[1])
    # A pass may drop the parents, but a split or merged axis still starts with the first one's name.
    stems = [
        (len(each.name), index) for index, each in enumerate(original.axes) if name.startswith(each.name)
    ]
    spare = max(COLOURS - len(original.axes), 1)
    return max(stems)[1] if stems else len(original.axes) + zlib.crc32(name.encode(errors="replace")) % spare


def axis_name(graph: Graph, axis: int) -> str:
    return graph.axes[axis].name if 0 <= axis < len(graph.axes) else f"#{axis}?"


def kernel_chip(graph: Graph, axis: int, original: Graph) -> html.Span:
    known = 0 <= axis < len(graph.axes)
    return chip(axis_name(graph, axis), kernel_colour(graph, axis, original) if known else None)


def origin_colour(origin: str) -> int | None:
    """Of an operator tensor's origin axis: a letter, or ``d0``, ``d1``, ..."""
    return int(origin[1:]) if origin[1:].isdecimal() else _LETTERS.get(origin)
