from collections.abc import Collection, Sequence

from passes._support.wording import count
from passes.engine import Declined, Pass, Rewriter
from passes.ir import Graph, Node, NodeId
from passes.ir.order import ancestry
from passes.ops.structure import GRAPH_INPUTS
from passes.transforms.operators._deletion import wait_for
from passes.transforms.operators._reporting import several

KEEP_ANYWAY = "_force_skip_prune"


class Prune(Pass):
    """Removes every node that no result depends on, by data or by control edges.

    The roots are the NetOutput nodes, and any node without successors that is marked as a reference, since
    it writes to its input. Nodes marked _force_skip_prune stay too. An unused graph input stays, because
    callers still supply it, and gets a control edge to the first root. A graph without a root is left alone.
    """

    def run(self, edit: Rewriter) -> None:
        start = edit.graph
        roots = {scope: _roots(start, scope) for scope in start.scopes}
        pinned = [node for node in start.nodes if node.attrs.get(KEEP_ANYWAY)]
        live = ancestry(start, [*(root for each in roots.values() for root in each), *pinned])
        for scope in start.scopes:
            if nodes := [node for node in start.nodes_in(scope) if node in edit.graph]:
                if roots[scope]:
                    _prune(nodes, roots[scope][0], live, edit)
                else:
                    edit.decline(
                        nodes[-1], Declined("its graph has no NetOutput, so all of it might be needed")
                    )


def _roots(graph: Graph, scope: str) -> list[Node]:
    return [
        node
        for node in graph.nodes_in(scope)
        if node.op == "NetOutput" or (node.attrs.get("reference") and not graph.successors(node))
    ]


def _prune(nodes: Sequence[Node], root: Node, live: Collection[NodeId], edit: Rewriter) -> None:
    unused_inputs = [node for node in nodes if node.id not in live and node.op in GRAPH_INPUTS]
    dead = [node for node in nodes if node.id not in live and node.op not in GRAPH_INPUTS]
    edit.visit(root)
    edit.decline(root, Declined("every node leads to a result"))
    for node in reversed(dead):
        edit.remove(node)
    edit.step(f"Remove {count(len(dead), 'unused node')}", f"No result depends on {several(dead)}.")
    wait_for(edit, root, unused_inputs)
    edit.step(
        f"Keep {count(len(unused_inputs), 'unused input')}",
        f"Callers still supply {several(unused_inputs)}, so {root.name} holds on by a control edge.",
    )
