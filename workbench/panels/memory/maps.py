"""Two memory maps side by side, with all that the page's script needs to light an element on both."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from dash import html

import passes
from passes import Graph, Tensor, formats
from passes._support.wording import count
from workbench.figures.memory_map import BORDER, labels, margins, memory_map, shades
from workbench.memory.comparison import MapComparison, MatchedElement, Slice
from workbench.memory.placement import Element, Placement
from workbench.memory.ports import Operand, TensorOperand, ViewOperand
from workbench.panels.memory.controls import controls, slider
from workbench.state.graph_pair import SIDES
from workbench.ui.axes import COLOURS, kernel_colour, origin_colour
from workbench.ui.components import Children, attributes, muted, plotly_graph, side_by_side
from workbench.ui.tensor_tables import kernel_table, stored_table
from workbench.wording import short_dtype

Iteration = tuple[Sequence[int], Element | None]
"""The counters of a loop nest, and the element that they stand for."""


@dataclass(frozen=True)
class MapExtras:
    """What a panel adds to the maps."""

    lead: Sequence[Children] = ()
    """Controls that go before those of the maps."""
    absent: Sequence[str] = ("", "")
    """What to say on a side that has no tensor."""
    asides: Mapping[int, Children] = field(default_factory=dict)
    """By side: what takes the place of the table."""
    walks: Mapping[int, Sequence[Iteration]] = field(default_factory=dict)
    values: Mapping[int, Mapping[Element, str]] = field(default_factory=dict)
    """By side: what the slots show in place of indices."""


def memory_maps(comparison: MapComparison, original: Graph, extras: MapExtras) -> html.Div:
    """`original` is the graph that the run started with, which gives kernel axes their colours."""
    colours = _axis_colours(comparison, original)
    indices = {side: comparison.colour_indices(side) for side in comparison.slices}
    shown = [index for each in indices.values() for index in each.values()]
    ramp = shades(shown, (colours.get(comparison.colour_axis or "") or 0) % COLOURS)
    highlighted = comparison.highlighted
    sides: list[Children] = []
    for side, operand in enumerate(comparison.operands):
        if operand is None:
            sides.append([muted(extras.absent[side])])
            continue
        aside = [extras.asides.get(side) or _table(comparison, side, original)]
        if (map_slice := comparison.slices.get(side)) is None:
            body, line = html.Div(comparison.problems[side], className="finding no-map"), None
        else:
            element = highlighted[side] if highlighted else None
            body = _map(map_slice, element, indices[side], ramp, extras.values.get(side, {}))
            line = _readout(map_slice, element, extras.values.get(side, {}))
            aside.append(slider(comparison, side))
        heading = _heading(operand, comparison.placements.get(side))
        row = html.Div([html.Div(aside, className="map-aside"), body], className="map-body")
        sides.append([heading, line, row])
    data = attributes(data_maps=json.dumps(script_data(comparison, extras.walks, extras.values)))
    return html.Div(
        [
            controls(comparison, colours, ramp, extras.lead, with_sizes=not extras.values),
            side_by_side(*sides),
        ],
        className="maps",
        **data,
    )


def script_data(
    comparison: MapComparison,
    walks: Mapping[int, Sequence[Iteration]],
    values: Mapping[int, Mapping[Element, str]] | None = None,
) -> list[dict[str, Any] | None]:
    """For each side: its cells, its loops' turns, and its reading of each element that either refers to."""
    numbers: dict[MatchedElement, int] = {}

    def number(element: Element | None, side: int) -> int | None:
        return (
            None if element is None else numbers.setdefault(comparison.matched(element, side), len(numbers))
        )

    sides: dict[int, dict[str, Any]] = {
        side: {
            "name": SIDES[side],
            "start": map_slice.grid.start,
            "vacancy": map_slice.placement.vacancy,
            "cells": [
                (*map_slice.grid.corner(slot), number(map_slice.elements_by_slot.get(slot), side))
                for slot in range(map_slice.grid.start, map_slice.grid.stop)
            ],
            "walk": [(counters, number(element, side)) for counters, element in walks.get(side, ())],
        }
        for side, map_slice in comparison.slices.items()
    }
    for side, data in sides.items():
        readings = _readings(comparison.placements[side], [matched[side] for matched in numbers])
        data["readings"] = [readings.get(matched[side]) for matched in numbers]
        if values and side in values:
            data["values"] = [values[side].get(matched[side] or ()) for matched in numbers]
    return [sides.get(side) for side in range(len(comparison.operands))]


def _readings(
    placement: Placement, elements: Sequence[Element | None]
) -> dict[Element | None, tuple[str, str, int]]:
    """The indices of each element, the sum that gives its address, and that address."""
    present = [each for each in elements if each is not None]
    addresses = placement.addresses(placement.rows(present)).tolist()
    return {
        element: (", ".join(map(str, element)), working, address)
        for element, working, address in zip(present, placement.address_sums(present), addresses, strict=True)
    }


def _readout(map_slice: Slice, element: Element | None, values: Mapping[Element, str]) -> html.Div:
    """The script fills the second line, which then hides the first."""
    text: Children = muted("no such element")
    if element is not None:
        indices, working, address = _readings(map_slice.placement, [element])[element]
        holds = f" is {values[element]}," if element in values else ""
        text = [html.Span(f"({indices}){holds} at {working}", title=working), " = ", html.B(str(address))]
    last = map_slice.elements_by_slot.get(max(map_slice.elements_by_slot, default=0))
    length = len("({}) at {} = {}".format(*_readings(map_slice.placement, [last]).get(last, ("",) * 3)))
    lines = [html.Code(text, className="chosen"), html.Code(className="hovered")]
    return html.Div(lines, className="readout", style={"--length": str(length + (12 if values else 0))})


def _map(
    map_slice: Slice,
    element: Element | None,
    indices: Mapping[int, int],
    ramp: Mapping[int, str],
    values: Mapping[Element, str],
) -> html.Div:
    width, height = map_slice.grid.extent
    measures = {
        "across": width + 2 * BORDER,
        "down": height + 2 * BORDER,
        "border": BORDER,
        "digits": max(map(len, labels(map_slice, indices, values).values()), default=1),
        **{f"margin-{edge}": pixels for edge, pixels in margins(map_slice.grid).items()},
    }
    marks = [html.Div(className="trail"), html.Div(className="cursor hovered")]
    if element is not None and map_slice.shows(element):
        x, y = map_slice.grid.corner(map_slice.placement.address(element))
        marks.append(html.Div(className="cursor chosen", style={"--x": str(x), "--y": str(y)}))
    return html.Div(
        [plotly_graph(memory_map(map_slice, indices, ramp, values)), html.Div(marks, className="map-cells")],
        className="map stacked" if map_slice.placement.copies > 1 else "map",
        style={f"--{name}": str(value) for name, value in measures.items()},
    )


def _heading(operand: Operand, placement: Placement | None) -> html.H3:
    if isinstance(operand, TensorOperand):
        dtype, groups = operand.tensor.dtype, operand.tensor.groups
        title = f"{operand.tensor.format}:{groups}" if groups > 1 else operand.tensor.format
    else:
        dtype, title = operand.view.dtype, operand.node.op
    facts = [operand.label, short_dtype(dtype), *(usage(placement, dtype) if placement else ())]
    if isinstance(operand, ViewOperand) and placement and operand.node.op not in ("Load", "Store"):
        facts.append("nominal: only a Load or a Store addresses memory")
    return html.H3([html.Span(title), muted(" · ".join(facts))], title=" · ".join(facts))


def usage(placement: Placement, dtype: str) -> list[str]:
    """The bytes, and what is unused or used more than once."""
    slots, size = placement.slots, formats.size_in_bytes(dtype, placement.slots)
    facts = [count(slots, "slot") if size is None else count(size, "byte")]
    if vacant := slots - (placement.used_slots or slots):
        percent = 100 * vacant / slots
        share = "under 1" if percent < 1 else "over 99" if percent > 99 else round(percent)
        kind = "padding" if placement.vacancy == "padding" else "gaps"
        facts.append(f"{share}% {kind} ({count(vacant, 'slot')})")
    if placement.copies > 1:
        still = ", ".join(axis.name for axis in placement.axes if axis.is_broadcast and axis.size > 1)
        facts.append(f"stride 0 on {still}: {placement.copies:,} turns to a slot")
    if placement.overlaps:
        facts.append("elements may overlap" if placement.used_slots is None else "elements overlap")
    return facts


def _table(comparison: MapComparison, side: int, original: Graph) -> Children:
    operand, other = comparison.operands[side], comparison.operands[1 - side]
    ours, theirs = _at_sizes(operand, comparison), _at_sizes(other, comparison)
    if isinstance(ours, Tensor):
        # Where no axis is shared, marking them all would say nothing.
        is_akin = isinstance(theirs, Tensor) and _axis_names(ours) & _axis_names(theirs)
        return stored_table(ours, theirs if is_akin and isinstance(theirs, Tensor) else None, SIDES[side])
    assert isinstance(operand, ViewOperand) and ours is not None
    twin = (
        (other.graph, theirs) if isinstance(other, ViewOperand) and isinstance(theirs, passes.View) else None
    )
    if not ours.axes:
        return None
    return html.Div([kernel_table(operand.graph, ours, twin, original, SIDES[side]), *_fractions(ours)])


def _fractions(view: passes.View) -> list[Children]:
    """A split divides a size without rounding."""
    fractions = dict.fromkeys(each for each in view.repeats if getattr(each, "is_Rational", False))
    return [
        html.Small(
            f"{each}: the split is uneven, so the last of {ceil(each)} pieces is not full.",
            className="fraction",
        )
        for each in fractions
    ]


def _axis_names(tensor: Tensor) -> set[str]:
    return {axis.name for axis in formats.stored_axes(tensor)}


def _at_sizes(operand: Operand | None, comparison: MapComparison) -> Tensor | passes.View | None:
    """As it is written, where the sizes give it no numbers."""
    if operand is None:
        return None
    try:
        return operand.at(comparison.sizes)
    except passes.Error:
        return operand.tensor if isinstance(operand, TensorOperand) else operand.view


def _axis_colours(comparison: MapComparison, original: Graph) -> dict[str, int | None]:
    colours = {name: origin_colour(name) for name in comparison.colour_axes}
    for kernel in (operand.graph for operand in comparison.operands if isinstance(operand, ViewOperand)):
        for index, axis in enumerate(kernel.axes):
            if axis.name in colours:
                colours[axis.name] = kernel_colour(kernel, index, original)
    return colours
