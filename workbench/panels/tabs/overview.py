"""The whole graph: its ops across the stages, its conversions, and where its shapes become dynamic."""

from dash import html

from passes import Graph, Node, analysis
from passes._support.wording import count
from workbench.drawing.labels import roomy_label
from workbench.drawing.tensor_text import tensor_text
from workbench.figures.op_counts import op_count_chart
from workbench.panels.compare.recorded_stages import read_all
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.columns import column, columns, number
from workbench.ui.components import Children, button, does, muted, node_link, plotly_graph
from workbench.wording import byte_size, shortened

_CHART_HEIGHT = 152


def _ops(state: PageState) -> Children:
    """A chart where there are stages to run across, and otherwise a table."""
    timeline = state.timeline
    stages = timeline.known_stages()
    counts = timeline.cache.get(
        ("op counts", timeline.key(len(stages) - 1)),
        lambda: analysis.op_counts([timeline.input, *(stage.after for stage in stages)]),
        lambda found: 1 + len(found) * len(stages) // 20,
    )
    offer = read_all(state, "for the chart.")
    if not stages:
        listed = column("Ops", list(counts.items()), lambda item: [item[0], number(f"{item[1][0]:,}")])
        return html.Div([*offer, listed])
    names = [
        timeline.source.input_label or "input",
        *(lazy_stage.label for lazy_stage in timeline.lazy_stages[: len(stages)]),
    ]
    chart = plotly_graph(op_count_chart(names, counts), _CHART_HEIGHT, id="op-counts")
    return html.Section([html.H3(["Nodes by op ", muted("at each stage")]), chart, *offer], className="chart")


def _conversion(each: analysis.Conversion) -> list[Children]:
    moved = "unknown" if each.bytes_moved is None else byte_size(each.bytes_moved)
    return [number(moved), node_link(each.node), html.Code(f"{each.source} → {each.target}")]


def _conversions(graph: Graph) -> Children:
    found = analysis.conversions(graph)
    sizes = [each.bytes_moved for each in found if each.bytes_moved is not None]
    total = (
        f", {'at least ' if len(sizes) < len(found) else ''}{byte_size(sum(sizes))} moved" if sizes else ""
    )
    detail = count(len(found), "node") + total if found else ""
    return column("TransData and Cast", found, _conversion, detail=detail, if_empty="There are none.")


def _dynamic(node: Node) -> list[Children]:
    outputs = ", ".join(roomy_label(tensor_text(node, index)) for index in range(min(len(node.outputs), 2)))
    return [node_link(node), html.Code(shortened(outputs, 48))]


def _inner_graphs(graph: Graph) -> Children:
    inner = [
        (scope, does("set", scope=scope, node=None), len(graph.nodes_in(scope)))
        for scope in graph.scopes
        if scope
    ]
    inner += [
        (f"kernel of {node.name}", does("enter", node=node.id, into="kernel"), len(node.kernel))
        for node in graph.nodes
        if node.kernel is not None
    ]
    return column(
        "Graphs inside",
        inner,
        lambda each: [button(each[0], each[1], "link"), number(count(each[2], "node"))],
    )


def render(state: PageState) -> Children:
    graph = state.pair.after
    dynamic = analysis.dynamic_sources(graph)
    return columns(
        _ops(state),
        _conversions(graph),
        column("Dynamic shapes begin at", dynamic, _dynamic, if_empty="Every shape is static."),
        _inner_graphs(graph),
    )


TAB = Tab(
    "overview", "Overview", render, matters=lambda state: state.position.stage < 0 and state.selected is None
)
