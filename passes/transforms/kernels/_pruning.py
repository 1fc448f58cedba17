"""Removing from a kernel what no output depends on."""

from passes._support.wording import count
from passes.engine import Rewriter
from passes.ir import Graph, Node
from passes.ir.order import ancestry
from passes.ops.kernel import KERNEL_INPUTS
from passes.transforms.kernels._wording import names_text

PRUNE_FAULTS = (
    "Each pruning adds another copy of the control edge from an unused input.",
    "Pruning removes a node whose only link to the live nodes is a control edge.",
)


def roots(graph: Graph) -> list[Node]:
    """What the kernel is run for: its Outputs, and the Workspaces that it does not read itself."""
    return [
        node
        for node in graph.nodes
        if node.op == "Output" or (node.op == "Workspace" and not graph.uses(node))
    ]


def prune(edit: Rewriter, corrected: bool) -> tuple[str, str]:
    """Remove what no root depends on. Returns a title and a reason for the step that this makes."""
    graph = edit.graph
    if not (ends := roots(graph)):
        edit.report("warning", None, "The graph has no Output and no final Workspace, so nothing is pruned.")
        return "Prune nothing", "There is no output to start from."
    live = ancestry(graph, ends, control=corrected)
    unused = [node for node in graph.nodes if node.id not in live and node.op in KERNEL_INPUTS]
    dead = [node for node in graph.nodes if node.id not in live and node.op not in KERNEL_INPUTS]
    for node in reversed(dead):
        if waiting := [each for each in graph.control_successors(node) if each.id in live]:
            edit.report("warning", node, f"It is removed although {names_text(waiting)} had to wait for it.")
        edit.remove(node)
    _tie(edit, unused, ends[0])
    return _describe_pruning(dead, unused, ends[0])


def _tie(edit: Rewriter, unused: list[Node], root: Node) -> None:
    tied = edit.graph.node(root).control_inputs
    for node in unused:
        if node.id in tied:
            edit.report("warning", node, f"It had a control edge to {root.name}, and gets another.")
    edit.update(root, control_inputs=(*tied, *(node.id for node in unused)))


def _describe_pruning(dead: list[Node], unused: list[Node], root: Node) -> tuple[str, str]:
    reasons = [f"No output depends on {names_text(dead)}."] if dead else []
    if unused:
        reasons.append(
            f"No output depends on the {'input' if len(unused) == 1 else 'inputs'} {names_text(unused)}, but "
            f"the kernel's arguments must not change, so a control edge to {root.name} keeps "
            f"{'it' if len(unused) == 1 else 'each'}."
        )
    title = f"Prune {count(len(dead), 'dead node')}" if dead else f"Keep {count(len(unused), 'unused input')}"
    return title, " ".join(reasons)
