"""Which values an ONNX node reads, those that its bodies take from outside included, and in what order."""

from collections.abc import Iterable, Iterator

from onnx import AttributeProto, GraphProto, NodeProto

from passes._support.cancelling import with_checkpoints
from passes._support.errors import FileError
from passes._support.slow_imports import nx
from passes.files.onnx_model.values import text

GRAPH_KINDS = (AttributeProto.GRAPH, AttributeProto.GRAPHS)


def bodies(node: NodeProto) -> list[tuple[str, GraphProto]]:
    """The graphs among its attributes. As in the original, the "then" branch comes first."""
    if not node.attribute:
        return []
    holders = [attribute for attribute in node.attribute if attribute.type in GRAPH_KINDS]
    holders.sort(key=lambda each: each.name != "then_branch")
    return [(text(each.name), body) for each in holders for body in each.graphs or [each.g]]


def every_node(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """These nodes and those in their bodies."""
    for node in nodes:
        yield node
        for _, body in bodies(node):
            yield from every_node(body.node)


def every_graph(graph: GraphProto) -> list[GraphProto]:
    """The graph and the bodies in it, however deep."""
    return [graph, *(body for node in every_node(graph.node) for _, body in bodies(node))]


def initializer_names(graph: GraphProto) -> set[str]:
    return {each.name for each in graph.initializer} | {each.values.name for each in graph.sparse_initializer}


def captured_by(node: NodeProto) -> list[str]:
    return list({name: None for _, body in bodies(node) for name in outer_names(body)})


def outer_names(graph: GraphProto) -> list[str]:
    """The values that a body reads but does not define, in the order of first use."""
    defined = {each.name for each in graph.input} | initializer_names(graph)
    defined.update(name for node in graph.node for name in node.output)
    used = [name for node in graph.node for name in (*node.input, *captured_by(node))]
    used += [each.name for each in graph.output]
    return [name for name in dict.fromkeys(used) if name and name not in defined]


def defined_twice(node: str, tensor: str) -> FileError:
    return FileError(f"Node {node!r} defines the tensor {tensor!r} a second time.")


def distinct_nodes(graph: GraphProto) -> tuple[list[NodeProto], list[str]]:
    """Without the repeats of a constant, where onnxruntime takes the last. Also names those that differ."""
    defined: dict[str, int | None] = dict.fromkeys(each.name for each in (*graph.input, *graph.initializer))
    nodes: list[NodeProto] = []
    conflicts = []
    for node in with_checkpoints(graph.node):
        if not (again := next((name for name in node.output if name and name in defined), None)):
            defined.update(dict.fromkeys(node.output, len(nodes)))
            nodes.append(node)
        elif (first := defined[again]) is None or not nodes[first].op_type == node.op_type == "Constant":
            raise defined_twice(text(node.name or again), text(again))
        elif nodes[first].attribute != node.attribute:
            nodes[first] = node
            conflicts.append(text(again))
    return nodes, conflicts


def in_order(nodes: list[NodeProto]) -> list[NodeProto]:
    """Producers before consumers. ONNX demands that of a file, but runtimes forgive it, and so do we."""
    producer = {name: position for position, node in enumerate(nodes) for name in node.output if name}
    edges = [
        (producer[name], position)
        for position, node in with_checkpoints(enumerate(nodes))
        for name in (*node.input, *captured_by(node))
        if name in producer
    ]
    if all(source < target for source, target in edges):
        return nodes
    dependencies = nx.DiGraph(edges)
    dependencies.add_nodes_from(range(len(nodes)))
    try:
        return [nodes[position] for position in nx.lexicographical_topological_sort(dependencies)]
    except nx.NetworkXUnfeasible:
        node = nodes[nx.find_cycle(dependencies)[0][0]]
        raise FileError(f"Node {node.name or node.output[0]!r} depends on its own result.") from None
