"""The two graph panes. A script fills them from each frame; this is what stands around them."""

from functools import partial

import dash_cytoscape
from dash import dcc, html

from passes import Graph
from passes._support.wording import count
from workbench.drawing.inference import has_open_shapes, letters_of
from workbench.drawing.styles import STYLESHEETS
from workbench.drawing.tensor_text import LONGEST_SIZE, dim_text
from workbench.drawing.view_options import PANE_NAMES, panes_of, view_options
from workbench.panels import view_modes
from workbench.panels.breadcrumbs import breadcrumbs, step_breadcrumb
from workbench.panels.compare import recorded_stages
from workbench.state.page_state import PageState
from workbench.ui.axes import kernel_chip
from workbench.ui.components import Children, divider, muted
from workbench.ui.regions import Region
from workbench.wording import shortened, size

STYLES = "graph-styles"
"""The id of the store from which the script takes Cytoscape's style sheets."""


def _pane(side: str) -> html.Section:
    graph = dash_cytoscape.Cytoscape(
        id=f"{side}-graph",
        className="graph",
        style={"width": "100%", "height": "100%"},
        elements=[],
        # With the default layout, each added element would refit the viewport.
        layout={"name": "preset", "fit": False},
        autoRefreshLayout=False,
        autoungrabify=True,
        autounselectify=True,
        minZoom=0.01,
        maxZoom=2.5,
        wheelSensitivity=0.3,
    )
    return html.Section(
        [graph, Region(html.Div(id=f"{side}-legend", className="legend"), partial(legend, side))],
        className=f"pane {side}",
    )


def component() -> html.Div:
    overview = html.Div(
        id="overview",
        className="overview",
        title="The whole graph, with its changes marked. Click to go there.",
    )
    return html.Div(
        [
            _pane("before"),
            divider("split"),
            _pane("after"),
            overview,
            html.Div(
                [
                    Region(html.Div(id="symbols-legend", className="symbols-legend"), symbols),
                    view_modes.component(),
                ],
                className="pane-foot",
            ),
            dcc.Store(id=STYLES, data=STYLESHEETS),
        ],
        className="panes",
    )


def _title(state: PageState, side: str) -> list[Children]:
    title = recorded_stages.pane_title(state, side)
    short = recorded_stages.short_pane_title(state, side, 44)
    return [html.Span(short, className="pane-title", title=title), " "] if title else []


def _axis(state: PageState, graph: Graph, index: int) -> html.Div:
    """A long size is left to the tooltip and the Symbols tab."""
    amount = graph.axes[index].size
    text = dim_text(amount, letters_of(state))
    shown = html.Code(text if len(text) <= LONGEST_SIZE else "…", title=size(amount))
    return html.Div([kernel_chip(graph, index, state.timeline.input), shown])


def symbols(state: PageState) -> Children:
    """The line under the panes: the selected node's name, and what the letters and italics stand for."""
    parts: list[Children] = [html.Span([html.B(letter), name]) for name, letter in letters_of(state)]
    if has_open_shapes(state):
        hint = "Worked out from the inputs for display alone, taking named sizes to exceed 1"
        parts.append(html.Span([html.I("italic"), "inferred"], title=hint))
    if state.selected and view_options(state).is_compact:
        parts.append(html.Code(shortened(state.selected.name, 70), title=state.selected.name))
    return parts


def legend(side: str, state: PageState) -> Children:
    graph = state.pair.before if side == "before" else state.pair.after
    amount = count(len(graph), "node")
    if len(graph.scopes) > 1:
        amount = f"{graph.count_in(state.scope):,} of {amount}"
    return [
        html.Div(
            [
                html.B(PANE_NAMES[panes_of(state)] or side.capitalize()),
                " ",
                *_title(state, side),
                *step_breadcrumb(state, graph),
                muted(amount),
            ]
        ),
        *breadcrumbs(state, graph),
        *(_axis(state, graph, index) for index in range(len(graph.axes))),
    ]
