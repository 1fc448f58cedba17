"""The views at the two ends of a kernel node."""

from passes.engine import PassFailed
from passes.ir import Graph, Node, View


def output_of(node: Node) -> View:
    """Output 0, which the pass cannot do without."""
    if not node.views:
        raise PassFailed("it has no output", node)
    return node.views[0]


def input_view(graph: Graph, node: Node, index: int = 0) -> View | None:
    """An input has no view of its own: it is the producer's output."""
    source = node.source(index)
    view = graph.output(source) if source else None
    return view if isinstance(view, View) else None
