from collections.abc import Collection, Sequence

from passes._support.cancelling import checkpoint
from passes._support.wording import count
from passes.engine import Applied, Declined, NodePass, Outcome, PassFailed, Rewriter
from passes.ir import ROOT, Graph, Node
from passes.transforms.operators._deletion import isolate_and_delete
from passes.transforms.operators._reporting import Fault, several
from passes.transforms.operators._vocabulary import (
    MERGES,
    NO_NEED_TO_FOLD,
    SWITCHES,
    VARIABLES,
    writes_variable,
)

_KEEP_MARKS = (NO_NEED_TO_FOLD, "_is_inserted_by_cann")


class Identity(NodePass):
    """Removes Identity, IdentityN and ReadVariableOp, which only pass their inputs on.

    One stays where it has a job: it marks a branch of a Switch for control edges, holds a Merge input
    back, stands at a subgraph's boundary, or keeps a variable's old value past a write.
    """

    ops = ("Identity", "IdentityN", "ReadVariableOp")
    faults = (
        "Producers are examined only up to the first non-Switch, and consumers up to the first non-Merge.",
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        graph = edit.graph
        for mark in _KEEP_MARKS:
            if mark in node.attrs:
                return Declined(f"it has the attribute {mark}")
        producers, consumers = graph.producers(node), graph.consumers(node)
        examined = _up_to_first_other(producers, SWITCHES), _up_to_first_other(consumers, MERGES)
        if refusal := _job(node, *examined, graph) or _holds_old_value(node, graph):
            return refusal
        if overlooked := _job(node, producers, consumers, graph):
            if self.corrected:
                return overlooked
            Fault("warning", overlooked.reason).report(edit, node)
        if len(node.inputs) != len(node.outputs):
            ports = f"{count(len(node.inputs), 'input')} but {count(len(node.outputs), 'output')}"
            raise PassFailed(f"it has {ports}", node)
        isolate_and_delete(edit, node, range(len(node.outputs)))
        return Applied(f"Remove {node.name}", f"It only passes on what it reads from {several(producers)}.")


def _up_to_first_other(nodes: Sequence[Node], ops: Collection[str]) -> Sequence[Node]:
    last = next((index for index, node in enumerate(nodes) if node.op not in ops), len(nodes))
    return nodes[: last + 1]


def _job(node: Node, producers: Sequence[Node], consumers: Sequence[Node], graph: Graph) -> Declined | None:
    for neighbour in (*producers, *consumers):
        if neighbour.subgraphs:
            return Declined(f"it is next to {neighbour.name}, which has subgraphs", at=neighbour, met=1)
        if neighbour.op in ("Data", "NetOutput") and node.scope != ROOT:
            return Declined(f"it is next to {neighbour.name}, on the edge of a subgraph", at=neighbour, met=1)
    for producer in producers:
        if producer.op in SWITCHES and (waiting := graph.control_successors(node)):
            return Declined(
                f"it marks a branch of {producer.name} for {several(waiting)}", at=producer, met=2
            )
    for consumer in consumers:
        if consumer.op in MERGES and (awaited := graph.control_predecessors(node)):
            return Declined(
                f"it holds an input of {consumer.name} back for {several(awaited)}", at=consumer, met=2
            )
    return None


def _holds_old_value(node: Node, graph: Graph) -> Declined | None:
    """Without the copy, a consumer that runs after a write would see the new value."""
    consumers = {each.id for each in graph.consumers(node)}
    for variable in (each for each in graph.producers(node) if each.op in VARIABLES):
        for write in filter(writes_variable, graph.consumers(variable)):
            if late := _first_downstream(write, consumers, node, graph):
                reason = f"{late.name} runs after {write.name}, but needs the old value of {variable.name}"
                return Declined(reason, at=write, met=3)
    return None


def _first_downstream(start: Node, wanted: Collection[int], avoiding: Node, graph: Graph) -> Node | None:
    seen, pending = {start.id, avoiding.id}, [start]
    while pending:
        checkpoint()
        for successor in graph.successors(pending.pop()):
            if successor.id in wanted:
                return successor
            if successor.id not in seen:
                seen.add(successor.id)
                pending.append(successor)
    return None
