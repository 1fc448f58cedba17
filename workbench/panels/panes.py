"""The two graph panes. Their elements come through `navigator`; this is what stands around them."""

from functools import partial

import dash_cytoscape
from dash import html

from passes import Graph
from workbench.panels import doors, lenses, recorded_stages
from workbench.panels.axes import kernel_chip
from workbench.panels.parts import Children, button, divider, does, muted
from workbench.panels.regions import Region
from workbench.state.view import View
from workbench.wording import count, shortened, size

_LONGEST_SIZE = 6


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
        minZoom=0.1,
        maxZoom=2.5,
        wheelSensitivity=0.3,
    )
    return html.Section(
        [graph, Region(html.Div(id=f"{side}-legend", className="legend"), partial(legend, side))],
        className="pane",
    )


def layout() -> html.Div:
    overview = html.Div(
        id="overview",
        className="overview",
        title="The whole graph, with its changes marked. Click to go there.",
    )
    return html.Div(
        [_pane("before"), divider("split"), _pane("after"), overview, lenses.layout()], className="panes"
    )


def _breadcrumb(view: View, graph: Graph) -> list[Children]:
    """The way from the root down to the subgraph on show."""
    trail, scope = [], view.scope
    while scope and scope not in trail:
        trail.append(scope)
        scope = callers[-1].scope if (callers := graph.callers(scope)) else ""
    links = [
        button(shortened(each or graph.name or "root", 28), does("set", scope=each, node=None), "link")
        for each in ("", *reversed(trail))
    ]
    return [html.Div(links, className="breadcrumb")] if trail else []


def _doors(view: View, graph: Graph) -> list[Children]:
    node = graph.get(view.selected) if view.selected else None
    return [
        button(f"Enter {shortened(each, 34)} ▸", does("set", scope=each, node=None), "tool")
        for each in (node.subgraphs if node else ())
    ]


def _title(view: View, side: str) -> list[Children]:
    title = recorded_stages.pane_title(view, side)
    return [html.Span(shortened(title, 44), className="pane-title", title=title), " "] if title else []


def _axis(view: View, graph: Graph, index: int) -> html.Div:
    """The legend lies over the graph, so a long size is left to the tooltip and the Symbols tab."""
    text = size(graph.axes[index].size)
    shown = text if len(text) <= _LONGEST_SIZE else "…"
    return html.Div([kernel_chip(graph, index, view.timeline.input), html.Code(shown, title=text)])


def legend(side: str, view: View) -> Children:
    graph = view.moment.before if side == "before" else view.moment.after
    amount = count(len(graph), "node")
    if len(graph.scopes) > 1:
        amount = f"{graph.count_in(view.scope):,} of {amount}"
    return [
        html.Div([html.B(side.capitalize()), " ", *_title(view, side), muted(amount)]),
        *doors.kernel_breadcrumb(view),
        *_breadcrumb(view, graph),
        *_doors(view, graph),
        *doors.into_kernel(view, graph),
        *doors.into_unowned(view, graph),
        *(_axis(view, graph, index) for index in range(len(graph.axes))),
    ]
