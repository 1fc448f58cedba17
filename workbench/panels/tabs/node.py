"""The selected node, where there is only one graph. It takes the place of Changes, and so has its key."""

from collections.abc import Iterator

from dash import html

from passes import Graph, Node, Port, Tensor, View, analysis
from workbench.drawing.inference import inferred_in, letters_of
from workbench.drawing.tensor_text import tensor_text
from workbench.panels.tabs.attributes import value_text
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does, empty, muted, table
from workbench.ui.tensor_tables import inferred_table, kernel_table, operator_tables
from workbench.wording import shortened

_SHOWN_PORTS = 12
_SHOWN_ATTRIBUTES = 12
_SHOWN_READERS = 3


def _link(node: Node) -> Children:
    return button(analysis.file_op(node), does("select", node=node.id), "link", f"Show {node.name}")


def source_line(node: Node) -> list[Children]:
    """The innermost call that made the node. The calls around it are in its tooltip."""
    if not (lines := analysis.source_lines(node)):
        return []
    trace, last = "\n".join(f"{each.file}:{each.line}  {each.code}" for each in lines), lines[-1]
    place = muted(f"{last.file.rpartition('/')[2]}:{last.line}")
    return [
        html.Div([place, html.Code(shortened(last.code, 300))], className="caption source-line", title=trace)
    ]


def _tensor(state: PageState, described: Tensor | View, source: int, output: int) -> Children:
    graph = state.pair.after
    if isinstance(described, View):
        return kernel_table(graph, described, None, state.timeline.input, "after")
    found = inferred_in(state, graph).outputs(source)[output : output + 1]
    inferred = inferred_table(described, found[0], letters_of(state)) if found else None
    return inferred or operator_tables(described, None, "after")


def _ports(state: PageState, graph: Graph, node: Node) -> Iterator[Children]:
    for index in range(min(len(node.outputs), _SHOWN_PORTS)):
        output, readers = node.outputs[index], graph.consumers(node.port(index))
        more = f"and {len(readers) - _SHOWN_READERS:,} more" * (len(readers) > _SHOWN_READERS)
        links = [muted("to"), *map(_link, readers[:_SHOWN_READERS]), muted(more)] if readers else []
        yield html.H3([html.Span(f"Output {index}"), muted(output.dtype), *links])
        yield _tensor(state, output, node.id, index)
    for index, port in list(node.connected())[:_SHOWN_PORTS]:
        if (read := node.inputs[index].tensor or graph.output(port)) is not None:
            link = _link(graph.node(port.node))
            yield html.H3([html.Span(f"Input {index}"), muted(read.dtype), muted("from"), link])
            yield _tensor(state, read, *port)
    if max(len(node.inputs), len(node.outputs)) > _SHOWN_PORTS:
        yield empty("Its further ports are listed under Attributes.")


def describe(state: PageState, node: Node) -> Children:
    op = analysis.file_op(node)
    attrs = [(key, each) for key, each in node.attrs.items() if not analysis.is_bookkeeping(key, node)]
    facts = ((html.Th(key), html.Td(value_text(each))) for key, each in attrs[:_SHOWN_ATTRIBUTES])
    return html.Div(
        [
            html.H2([html.Span(op), muted(f" read as {node.op}" * (op != node.op))]),
            html.P(node.name, className="muted"),
            *source_line(node),
            table(facts, kind="facts"),
            *_ports(state, state.pair.after, node),
        ],
        className="node-view",
    )


def _interface(state: PageState) -> Children:
    """The inputs and the results of the graph on show."""
    graph = state.pair.after
    shapes, nodes = inferred_in(state, graph), graph.nodes_in(state.scope)
    sections = {
        "Inputs": [each.port() for each in nodes if each.op == "Data" and each.outputs],
        "Results": [port for each in nodes if each.op == "NetOutput" for _, port in each.connected()],
    }

    def row(port: Port) -> list[Children]:
        node = graph.node(port.node)
        text = tensor_text(node, port.output, shapes.outputs(node.id), letters_of(state))
        name = shortened(getattr(graph.output(port), "name", "") or node.name, 40)
        shape = html.I(text.shape) if text.is_inferred else text.shape
        link = button(name, does("select", node=node.id), "link", f"Show {node.name}")
        return [html.Th(link), html.Td([f"{text.dtype} {text.format} ", shape])]

    parts = [
        [
            html.H3([html.Span(title), muted(f"{len(ports):,}")]),
            table(map(row, ports[:_SHOWN_PORTS]), kind="facts"),
        ]
        for title, ports in sections.items()
        if ports
    ]
    return html.Div([each for part in parts for each in part], className="graph-interface")


def render(state: PageState) -> Children:
    if state.selected is None:
        return [empty("Click a node to see its axes, strides and formats."), _interface(state)]
    return describe(state, state.selected)


TAB = Tab(
    "changes",
    "Node",
    render,
    lambda state: state.is_one_graph,
    subject=lambda state: state.address.get("node"),
    matters=lambda state: True,
    shows_inferred=True,
)
