"""``passes show``."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from passes._support.console import say
from passes._support.wording import count
from passes.cli.console import json_option, say_json, table
from passes.cli.describe import axis_table_text, node_text
from passes.files import detail, load
from passes.ir import Graph, Tensor
from passes.ir.expressions import to_text


@click.command()
@click.argument("file")
@click.option("--nodes", "with_nodes", is_flag=True, help="List every node with its inputs and outputs.")
@json_option
def show(file: str, with_nodes: bool, as_json: bool) -> None:
    """Count a graph's nodes, ops and formats."""
    with detail.dim_names(wanted=with_nodes):
        graph = load(file)
    summary = _summary(graph)
    if as_json:
        listing = {"listing": [node_text(node, graph) for node in graph.nodes]} if with_nodes else {}
        say_json(summary | listing)
    else:
        say([*_lines(graph, summary), *(_listing(graph) if with_nodes else ())])


def _summary(graph: Graph) -> dict[str, Any]:
    tensors = (each for node in graph.nodes for each in node.outputs if isinstance(each, Tensor))
    return {
        "name": graph.name,
        "level": graph.level,
        "nodes": len(graph),
        "ops": dict(Counter(node.op for node in graph.nodes).most_common()),
        "formats": dict(Counter(tensor.format for tensor in tensors).most_common()),
        "subgraphs": list(graph.header.subgraphs),
        "kernels": [node.name for node in graph.nodes if node.kernel is not None],
        "axes": [{"name": axis.name, "size": to_text(axis.size)} for axis in graph.axes],
    }


def _lines(graph: Graph, summary: dict[str, Any]) -> Iterator[str]:
    kind = "operator graph" if graph.level == "operator" else f"kernel graph ({graph.header.kind})"
    parts = [kind, count(len(graph), "node")]
    for key, noun in (("subgraphs", "subgraph"), ("kernels", "nested kernel")):
        if summary[key]:
            parts.append(count(len(summary[key]), noun))
    yield f"{graph.name or 'Unnamed'}: {', '.join(parts)}"
    if graph.axes:
        yield f"Axes: {axis_table_text(graph)}"
    for key, title in (("ops", "Nodes by op"), ("formats", "Outputs by format")):
        if summary[key]:
            yield from ("", title, *table((name, f"{number:>6,}") for name, number in summary[key].items()))


def _listing(graph: Graph) -> Iterator[str]:
    for scope in graph.scopes:
        yield from ("", f"Subgraph {scope}" if scope else "Nodes")
        yield from (f"  {node_text(node, graph)}" for node in graph.nodes_in(scope))
