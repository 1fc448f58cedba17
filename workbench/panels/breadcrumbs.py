"""The ways into the graphs that a graph holds, and back out."""

from dash import html

from passes import Graph, Node
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does
from workbench.wording import shortened

_SHOWN_UNOWNED = 4


def breadcrumbs(state: PageState, graph: Graph) -> list[Children]:
    """For the pane that shows this graph."""
    return [
        *_kernel_breadcrumb(state),
        *_subgraph_breadcrumb(state, graph),
        *into_subgraphs(graph.get(state.selected) if state.selected else None),
        *_into_kernel(state, graph),
        *_into_unowned(state, graph),
    ]


def _kernel_breadcrumb(state: PageState) -> list[Children]:
    source = state.timeline.source
    links = [
        button(shortened(name, 28), does("open", **address.query), "link", "Leave the kernel")
        for name, address in source.ancestors
    ]
    here = html.Span(shortened(source.input_label, 28))
    return [html.Div([*links, here], className="breadcrumb")] if links else []


def step_breadcrumb(state: PageState, graph: Graph) -> list[Children]:
    """Where the step has opened a kernel. Selecting the node that holds it shows the graph around."""
    if (holder := state.pair.holder) is None:
        return []
    outside = shortened(state.timeline.input.name or "root", 14)
    link = button(outside, does("select", node=holder.id), "link", "Show this step in the whole graph")
    here = shortened(holder.name.removeprefix("autofuse_"), 22) if graph.level == "kernel" else "operators"
    return [html.Span([link, html.Span(here, title=holder.name)], className="breadcrumb"), " "]


def _subgraph_breadcrumb(state: PageState, graph: Graph) -> list[Children]:
    """The way from the root down to the subgraph on show."""
    ancestors, scope = [], state.scope
    while scope and scope not in ancestors:
        ancestors.append(scope)
        scope = callers[-1].scope if (callers := graph.callers(scope)) else ""
    links = [
        button(shortened(each or graph.name or "root", 28), does("set", scope=each, node=None), "link")
        for each in ("", *reversed(ancestors))
    ]
    return [html.Div(links, className="breadcrumb")] if ancestors else []


def into_subgraphs(node: Node | None) -> list[Children]:
    return [
        button(f"Enter {shortened(each, 34)} ▸", does("set", scope=each, node=None), "tool")
        for each in (node.subgraphs if node else ())
    ]


def _into_kernel(state: PageState, graph: Graph) -> list[Children]:
    node = graph.get(state.selected) if state.selected else None
    if node is None or node.kernel is None:
        return []
    return [button("Enter its kernel ▸", does("enter", node=node.id, into="kernel"), "tool enter-kernel")]


def _into_unowned(state: PageState, graph: Graph) -> list[Children]:
    """A ``ge_onnx`` dump does not say which node calls a subgraph, so the root offers those."""
    if state.scope or len(graph.scopes) < 2:
        return []
    unowned = [scope for scope in graph.scopes if scope and not graph.callers(scope)]
    hint = "The file does not say which node calls this subgraph"
    buttons = [
        button(f"Enter {shortened(scope, 34)} ▸", does("set", scope=scope, node=None), "tool", hint)
        for scope in unowned[:_SHOWN_UNOWNED]
    ]
    if len(unowned) > _SHOWN_UNOWNED:
        buttons.append(
            button(f"… {len(unowned) - _SHOWN_UNOWNED:,} more", does("set", tab="overview"), "tool")
        )
    return buttons
