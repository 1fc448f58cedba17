from passes._support.wording import shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.ir import ROOT, Graph, Node, is_known
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._deletion import isolate_and_delete
from passes.transforms.operators._reporting import layout_text
from passes.transforms.operators._trans_ops import NO_DATA, TransOp, constant_producer, hidden_rearrangement
from passes.transforms.operators._trust import unconfirmed

_DYNAMIC_FLAGS = ("_graph_unknown_flag", "_dynamic_shape_partitioned")
_NEED_THE_RESHAPE = ("GatherNd", "GatherShapes")


class ReshapeRemove(NodePass):
    """Removes every ReFormat, and every Reshape whose shapes are known.

    Neither moves a byte, and each consumer has its own description of what it reads, so the two ends of the
    edge are simply left to disagree. A Reshape stays in a graph that is flagged as dynamic, and where it
    feeds a subgraph's result, a GatherNd or a GatherShapes.
    """

    ops = ("Reshape", "ReFormat")
    faults = (
        read_in_source(
            "A Reshape is removed even in a blocked format, where a new origin shape does move elements."
        ),
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if (conversion := TransOp.of(node)) is None:
            return Declined(NO_DATA)
        if node.op == "Reshape" and (refusal := _reason_to_stay(conversion, edit.graph)):
            return refusal
        if node.op == "Reshape" and (refusal := unconfirmed(node, edit, with_output=True)):
            return refusal
        if node.op == "Reshape" and (fault := hidden_rearrangement(conversion)):
            if self.corrected:
                return Declined(fault.cause, met=3)
            fault.report(edit, node)
        constant = constant_producer(node, 1, edit.graph)
        isolate_and_delete(edit, node, [0])
        if constant and not edit.graph.uses(constant) and not constant.control_inputs:
            isolate_and_delete(edit, constant)
        return Applied(
            f"Remove {node.name}",
            f"It moves no byte, so {layout_text(conversion.before)} can be read as "
            f"{layout_text(conversion.after)}.",
        )


def _reason_to_stay(reshape: TransOp, graph: Graph) -> Declined | None:
    node, _, before, after = reshape
    if not is_known(before.shape + after.shape):
        return Declined(f"{shape_text(before.shape)} → {shape_text(after.shape)} has an unknown dim")
    attrs = graph.header.attrs if node.scope == ROOT else graph.header.subgraphs.get(node.scope, {})
    for flag in _DYNAMIC_FLAGS:
        if attrs.get(flag):
            return Declined(f"its graph is flagged as dynamic by {flag}", met=1)
    for consumer in graph.consumers(node):
        if consumer.op in _NEED_THE_RESHAPE:
            return Declined(f"it feeds {consumer.name}, a {consumer.op}", at=consumer, met=2)
        if consumer.op == "NetOutput" and node.scope != ROOT:
            return Declined(f"it gives a result of the subgraph {node.scope}", at=consumer, met=2)
    return None
