"""How a kernel's axes were split and merged, before and after."""

from contextlib import suppress
from dataclasses import replace

from dash import html

import passes
from passes import Axis, Graph
from workbench.figures.axis_tree import axis_tree, positions
from workbench.memory.options import given_sizes
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.axes import COLOURS, kernel_colour
from workbench.ui.components import Children, muted, plotly_graph, side_by_side
from workbench.wording import symbol_names

_ROW_PIXELS, _COLUMN_PIXELS = 45, 92


def _at(axis: Axis, sizes: dict[str, int]) -> Axis:
    with suppress(passes.Error):
        return replace(axis, size=passes.substitute_symbols(axis.size, sizes))
    return axis


def _tree(state: PageState, kernel: Graph, columns: int) -> Children:
    colours = [
        kernel_colour(kernel, axis, state.timeline.input) % COLOURS for axis in range(len(kernel.axes))
    ]
    node = kernel.get(state.of_interest) if state.of_interest else None
    whose = [node] if node and node.schedule else kernel.nodes
    looped = {axis for each in whose for axis in each.schedule}
    rows = [row for _, row in positions(kernel.axes)] or [0]
    room = {"minHeight": (max(rows) - min(rows) + 1) * _ROW_PIXELS, "minWidth": columns * _COLUMN_PIXELS}
    around = node.name if node and node.schedule else "any node"
    used = {name for axis in kernel.axes for name in symbol_names(axis.size)}
    sizes = {name: size for name, size in given_sizes(state.address).items() if name in used}
    axes = [_at(axis, sizes) for axis in kernel.axes]
    at = f"at {', '.join(f'{name} = {size}' for name, size in sizes.items())} · " if sizes else ""
    return [
        html.H3(["Axes ", muted(f"{at}a bold border marks a loop around {around}")]),
        html.Div(plotly_graph(axis_tree(axes, colours, looped, columns)), className="axis-tree", style=room),
    ]


def render(state: PageState) -> Children:
    kernels = state.pair.before, state.pair.after
    columns = 1 + max((generation for each in kernels for generation, _ in positions(each.axes)), default=0)
    return side_by_side(*(_tree(state, each, columns) for each in kernels))


def _has_tree(state: PageState) -> bool:
    return any(axis.parents for each in (state.pair.before, state.pair.after) for axis in each.axes)


TAB = Tab("axis-tree", "Axis tree", render, _has_tree, matters=lambda state: True)
