"""The kernels that the automatic schedule is for."""

from passes.engine import Declined, Rewriter
from passes.ir import Graph, Node
from passes.ops.kernel import compute_type
from passes.transforms.kernels._axis_table import computing_nodes

_PLAIN = ("load", "store", "broadcast", "transpose", "elementwise", "reduce")


def has_plain_loops(edit: Rewriter) -> bool:
    """Whether all nodes share one nest of unsplit loops. If not, the node in the way is declined."""
    nodes = computing_nodes(edit.graph)
    for node in nodes:
        if reason := _obstacle(edit.graph, node, nodes[0]):
            edit.decline(node, Declined(reason))
            return False
    return bool(nodes)


def _obstacle(graph: Graph, node: Node, first: Node) -> str:
    if compute_type(node.op) not in _PLAIN:
        return f"the original has a plan of its own for a kernel with a {node.op}, which is left out here"
    if not node.schedule or node.schedule != first.schedule:
        return f"its schedule is not that of {first.name}" if node.schedule else "it has no schedule"
    if any(axis not in range(len(graph.axes)) or graph.axes[axis].parents for axis in node.schedule):
        return "its loops have been split or merged already"
    views = [(sorted(view.axes), len(view.repeats), len(view.strides)) for view in node.views]
    rank = len(node.schedule)
    return (
        ""
        if views == [(sorted(node.schedule), rank, rank)]
        else "its view does not have the axes of its schedule"
    )
