"""The original's two topological sorts. They decide which of several equal nodes is the first."""

from collections import Counter
from itertools import chain

from passes._support.cancelling import checkpoint, with_checkpoints
from passes.ir import Graph, Node, NodeId, dtypes
from passes.ir.order import BACK_EDGE_OPS, ancestry, descendants
from passes.ops.kernel import compute_type
from passes.ops.structure import GRAPH_INPUTS


def from_sources(graph: Graph) -> list[Node]:
    """The sort of operator graphs: depth first from the inputs, so that a node's last consumer comes next.

    A subgraph follows its caller. The nodes on or behind a cycle end their graph, in list order.
    """
    scopes: dict[str, list[Node]] = {scope: [] for scope in graph.scopes}
    for node in graph.nodes:
        scopes.setdefault(node.scope, []).append(node)
    order: list[Node] = []
    while scopes:
        stack = _from_sources(graph, scopes.pop(next(iter(scopes))))[::-1]
        while stack:
            order.append(node := stack.pop())
            for scope in reversed(node.subgraphs):
                stack += reversed(_from_sources(graph, scopes.pop(scope, [])))
    return order


def _from_sources(graph: Graph, members: list[Node]) -> list[Node]:
    followers = {node.id: _followers(graph, node) for node in with_checkpoints(members)}
    edges_left = dict.fromkeys(followers, 0) | Counter(chain.from_iterable(followers.values()))
    sources = [node for node in members if not edges_left[node.id]]
    stack = [node.id for node in sorted(sources, key=lambda node: node.op not in GRAPH_INPUTS)][::-1]
    order = []
    while stack:
        checkpoint()
        order.append(graph.node(current := stack.pop()))
        for follower in followers[current]:
            edges_left[follower] -= 1
            if not edges_left[follower]:
                stack.append(follower)
    return order + [node for node in members if edges_left[node.id]]


def _followers(graph: Graph, node: Node) -> list[NodeId]:
    """The far end of each outgoing edge: output by output in the order of linking, then control edges."""
    if node.op in BACK_EDGE_OPS:
        return []
    uses = sorted(graph.uses(node), key=lambda use: graph.node(use.node).source(use.input) or ())
    return [use.node for use in uses] + graph.successor_ids(node)[len(uses) :]


def from_sinks(graph: Graph) -> list[Node]:
    """The sort of kernel graphs: depth first from the results.

    Then each Load moves down to its first consumer. If anything on the way to a reduce has several
    consumers, the reduces and what they feed go after all else.
    """
    order = _depth_first(graph)
    place = {node.id: index for index, node in enumerate(order)}
    reduces = [node for node in order if compute_type(node.op) == "reduce"]
    ahead = ancestry(graph, (each for node in reduces for each in graph.producers(node)), control=False)
    is_shared = any(len(graph.consumers(each)) > 1 for each in ahead)
    reduced = descendants(graph, reduces if is_shared else (), control=False)

    def key(node: Node) -> tuple[bool, int, bool]:
        consumers = graph.consumers(node) if node.op == "Load" else []
        due = min(place[each.id] for each in consumers or [node])
        return node.id in reduced, due, not consumers

    return sorted(order, key=key)


def _depth_first(graph: Graph) -> list[Node]:
    """Of a node's predecessors, those with narrow dtypes come first, and then the names decide."""
    order: list[Node] = []
    entered: set[NodeId] = set()
    sinks = [node for node in graph.nodes if not graph.successors(node)]
    # Any other node is a start only if it leads to no sink, which takes a cycle.
    stack = [(node, False) for node in reversed([*sinks, *graph.nodes])]
    while stack:
        checkpoint()
        node, is_ready = stack.pop()
        if is_ready:
            order.append(node)
        elif node.id not in entered:
            entered.add(node.id)
            before = sorted(graph.predecessors(node), key=_width_and_name, reverse=True)
            stack += [(node, True), *((each, False) for each in before)]
    return order


def _width_and_name(node: Node) -> tuple[int, str]:
    return sum(dtypes.describe(view.dtype).bits or 0 for view in node.views), node.name
