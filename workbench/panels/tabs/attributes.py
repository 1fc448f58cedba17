"""Everything that a node, or the graph itself, holds."""

from collections.abc import Mapping
from typing import Any

from dash import html

from passes import Constant, Graph, Node, Tensor, analysis, op_signature
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.axes import axis_name
from workbench.ui.components import Children, button, does, muted, side_by_side, table
from workbench.wording import shortened, sizes

_SHOWN_ITEMS = 32
_SHOWN_ROWS = 150
_FETCHED_ELEMENTS = 2**20


def value_text(value: Any) -> str:
    match value:
        case Constant():
            array = value.array() if value.size <= _FETCHED_ELEMENTS else None
            absent = "too large to show" if value.size > _FETCHED_ELEMENTS else "not in the file"
            elements = (
                f"({absent})" if array is None else value_text(array.reshape(-1)[: _SHOWN_ITEMS + 1].tolist())
            )
            return f"{value.dtype}{sizes(value.shape)} {elements}"
        case tuple() | list():
            items = ", ".join(map(value_text, value[:_SHOWN_ITEMS]))
            return f"[{items}, …]" if len(value) > _SHOWN_ITEMS else f"[{items}]"
        case Mapping():
            return (
                "{"
                + ", ".join(f"{key}: {value_text(each)}" for key, each in list(value.items())[:_SHOWN_ITEMS])
                + "}"
            )
        case bytes():
            return f"{len(value):,} bytes"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.7g}"
    return shortened(str(value), 400)


def _described(output: object) -> str:
    return f"{output.dtype} {output.format} {sizes(output.shape)}" if isinstance(output, Tensor) else ""


def _node_facts(graph: Graph, node: Node, everything: bool) -> dict[str, str]:
    facts = {"op": node.op}
    facts |= {
        key: value_text(each)
        for key, each in node.attrs.items()
        if everything or not analysis.is_bookkeeping(key, node)
    }
    for index, (source, tensor) in enumerate(node.inputs):
        producer = f"{graph.node(source.node).name}:{source.output}" if source else "not connected"
        facts[f"input {index}"] = f"{producer}  {_described(tensor)}"
    if graph.level == "operator":
        facts |= {
            f"output {index}": f"{each.name}  {_described(each)}" for index, each in enumerate(node.tensors)
        }
    listed = {
        "control inputs": [each.name for each in graph.control_predecessors(node)],
        "schedule": [axis_name(graph, each) for each in node.schedule],
        "loop axis": [] if node.loop_axis is None else [axis_name(graph, node.loop_axis)],
        "subgraphs": list(node.subgraphs),
    }
    facts |= {key: shortened(", ".join(names), 400) for key, names in listed.items() if names}
    if graph.level == "operator" and (signature := op_signature(node.op)):
        facts["names and defaults"] = f"{node.op}({signature})"
    if everything:
        facts |= {key: value_text(each) for key, each in node.fields.items()}
        for kind, outputs in (("input", [each.tensor for each in node.inputs]), ("output", node.outputs)):
            facts |= {
                f"{kind} {index} {key}": value_text(each)
                for index, output in enumerate(outputs)
                if output
                for key, each in output.attrs.items()
            }
    return facts


def _graph_facts(graph: Graph, everything: bool) -> dict[str, str]:
    level = f"kernel ({graph.header.kind})" if graph.level == "kernel" else graph.level
    held = {**graph.header.attrs, **(graph.header.fields if everything else {})}
    return {
        "level": level,
        "nodes": f"{len(graph):,}",
        **{key: value_text(each) for key, each in held.items()},
    }


def _table(facts: Mapping[str, str], other: Mapping[str, str], alone: str) -> Children:
    def mark(key: str) -> str:
        return "" if not other or other.get(key) == facts[key] else "changed" if key in other else alone

    keys = sorted(facts, key=lambda key: not mark(key))[:_SHOWN_ROWS]
    return table(((html.Th(key), html.Td(facts[key], className=mark(key))) for key in keys), kind="facts")


def render(state: PageState) -> Children:
    everything = state.address.get("bookkeeping") == "1"
    graphs, node = (state.pair.before, state.pair.after), state.of_interest
    if node is None:
        before, after = (_graph_facts(graph, everything) for graph in graphs)
    else:
        before, after = (
            _node_facts(graph, graph.node(node), everything) if node in graph else {} for graph in graphs
        )
    title = node.name if node else state.pair.after.name or "The graph"
    switch = button(
        f"{'Hide' if everything else 'Show'} bookkeeping",
        does("set", bookkeeping=None if everything else 1),
        "link",
    )
    return side_by_side(
        [html.H3([html.Span(title), muted("" if before else "is new")]), _table(before, after, "removed")],
        [
            html.H3([html.Span(title), muted("" if after else "is removed"), muted(switch)]),
            _table(after, before, "added"),
        ],
    )


TAB = Tab(
    "attributes",
    "Attributes",
    render,
    subject=lambda state: state.of_interest and state.of_interest.id,
    matters=lambda state: state.selected is not None and state.pair.stage is None,
)
