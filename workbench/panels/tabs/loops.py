"""The loops around a kernel node, before and after, beside the memory that they walk."""

from dash import html

import passes
from passes import Graph
from workbench.memory.placement import ViewPlacement
from workbench.memory.ports import ViewOperand, chosen_pair, port_pairs_at
from workbench.panels.memory.maps import Iteration, MapExtras, memory_maps
from workbench.panels.memory.ports import absences, compare, port_choice
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.axes import axis_name, kernel_chip
from workbench.ui.components import REPEATS, Children, attributes, empty, muted
from workbench.wording import shortened, size

WALKED_ITERATIONS = 1024


def _loop_nest(operand: ViewOperand, trips: tuple[int, ...], original: Graph, remark: str) -> html.Div:
    """Without trip counts, the sizes are shown as they are written."""
    graph, node = operand.graph, operand.node
    lines = []
    for depth, axis in enumerate(node.schedule):
        written = size(graph.axes[axis].size) if 0 <= axis < len(graph.axes) else "?"
        bound = str(trips[depth]) if trips else shortened(written, 28)
        words: list[Children] = [
            "for ",
            kernel_chip(graph, axis, original),
            f" < {bound}",
            html.B(className="counter"),
        ]
        if axis == node.loop_axis and depth + 1 < len(node.schedule):
            words.append(html.Small(" vector below", title="One vector call covers the loops below this one"))
        lines.append(
            html.Div(words, style={"--depth": str(depth)}, title=f"{axis_name(graph, axis)} < {written}")
        )
    body = html.Div(shortened(node.name, 24), style={"--depth": str(len(lines))})
    return html.Div([*lines, body, html.Small(remark) if remark else None], className="loop-nest")


def _walk(placement: ViewPlacement) -> list[Iteration]:
    walk = placement.addressing.walk(WALKED_ITERATIONS)
    return [
        (counters, None if is_skipped else tuple(element))
        for counters, element, is_skipped in zip(*(each.tolist() for each in walk), strict=True)
    ]


def render(state: PageState) -> Children:
    if (node := state.of_interest) is None or not (port_pairs := port_pairs_at(state.pair, node)):
        return empty("Click a node to see the loops around it.")
    port_pair = chosen_pair(port_pairs, state.address.get("port"))
    comparison = compare(state, port_pair)
    nests, walks = {}, {}
    for side, operand in enumerate(port_pair.operands):
        if not isinstance(operand, ViewOperand):
            continue
        trips: tuple[int, ...] = ()
        remark = "" if operand.node.schedule else "No loop is around it."
        if side in comparison.slices and isinstance(placement := comparison.placements[side], ViewPlacement):
            try:
                trips = placement.addressing.trip_counts
                walks[side] = _walk(placement)
            except passes.Error as error:
                remark = f"No walk: {error}."
        nests[side] = _loop_nest(operand, trips, state.timeline.input, remark)
    hint = f"Walk the loops over the map, for at most {WALKED_ITERATIONS:,} turns"
    play = html.Button(className="button primary play", title=hint, **attributes(aria_label="Play or pause"))
    step = html.Button("+1", className="button one-turn", title="One turn of the innermost loop", **REPEATS)
    player = html.Div([play, step], className="control") if any(walks.values()) else muted("")
    extras = MapExtras(
        [player, port_choice(node, port_pairs, port_pair)], absences(state, node, port_pair), nests, walks
    )
    return memory_maps(comparison, state.timeline.input, extras)


TAB = Tab(
    "loops", "Loops", render, lambda state: state.pair.after.level == "kernel", matters=lambda state: True
)
