"""The ways into the graphs that a graph holds, and back out."""

from dash import html

from passes import Graph
from workbench.ui.components import Children, button, does
from workbench.state.page_state import View
from workbench.wording import shortened

_SHOWN_UNOWNED = 4


def doors(view: View, graph: Graph) -> list[Children]:
    """For the pane that shows this graph."""
    return [
        *_kernel_breadcrumb(view),
        *_subgraph_breadcrumb(view, graph),
        *_into_subgraphs(view, graph),
        *_into_kernel(view, graph),
        *_into_unowned(view, graph),
    ]


def _kernel_breadcrumb(view: View) -> list[Children]:
    source = view.timeline.source
    links = [
        button(shortened(name, 28), does("open", **address.query), "link", "Leave the kernel")
        for name, address in source.trail
    ]
    here = html.Span(shortened(source.input_label, 28))
    return [html.Div([*links, here], className="breadcrumb")] if links else []


def _subgraph_breadcrumb(view: View, graph: Graph) -> list[Children]:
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


def _into_subgraphs(view: View, graph: Graph) -> list[Children]:
    node = graph.get(view.selected) if view.selected else None
    return [
        button(f"Enter {shortened(each, 34)} ▸", does("set", scope=each, node=None), "tool")
        for each in (node.subgraphs if node else ())
    ]


def _into_kernel(view: View, graph: Graph) -> list[Children]:
    node = graph.get(view.selected) if view.selected else None
    if node is None or node.kernel is None:
        return []
    return [button("Enter its kernel ▸", does("enter", node=node.id, into="kernel"), "tool enter-kernel")]


def _into_unowned(view: View, graph: Graph) -> list[Children]:
    """A ``ge_onnx`` dump does not say which node calls a subgraph, so the root offers those."""
    if view.scope or len(graph.scopes) < 2:
        return []
    unowned = [scope for scope in graph.scopes if scope and not graph.callers(scope)]
    hint = "The file does not say which node calls this subgraph"
    doors = [
        button(f"Enter {shortened(scope, 34)} ▸", does("set", scope=scope, node=None), "tool", hint)
        for scope in unowned[:_SHOWN_UNOWNED]
    ]
    if len(unowned) > _SHOWN_UNOWNED:
        doors.append(button(f"… {len(unowned) - _SHOWN_UNOWNED:,} more", does("set", tab="overview"), "tool"))
    return doors
