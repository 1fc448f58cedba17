from collections.abc import Collection, Sequence

from passes._support.wording import count
from passes.engine import Applied, Declined, NodePass, Outcome, PassFailed, Rewriter
from passes.ir import ROOT, Graph, Node
from passes.ir.order import ancestry, descendants
from passes.transforms.operators._deletion import BRIDGES_DEPARTURE, isolate_and_delete, wait_for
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
    back, stands at a subgraph's boundary, or keeps a variable's old value past a write. If an Assign waited
    for a ReadVariableOp that goes, it then waits for that one's consumers.
    """

    ops = ("Identity", "IdentityN", "ReadVariableOp")
    faults = (
        "Producers are examined only up to the first non-Switch, and consumers up to the first non-Merge.",
        "A variable's old value is kept only by a ReadVariableOp with a control edge to an Assign that comes "
        "directly before a consumer. Any other copy goes, and its consumers may then read the new value.",
    )
    departures = (BRIDGES_DEPARTURE,)

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        graph = edit.graph
        for mark in _KEEP_MARKS:
            if mark in node.attrs:
                return Declined(f"it has the attribute {mark}")
        producers, consumers = graph.producers(node), graph.consumers(node)
        examined = _up_to_first_other(producers, SWITCHES), _up_to_first_other(consumers, MERGES)
        if refusal := _job(node, *examined, graph) or _is_ordered_read(node, graph):
            return refusal
        overlooked = _job(node, producers, consumers, graph), _holds_old_value(node, graph)
        for refusal in filter(None, overlooked):
            if self.corrected:
                return refusal
            Fault("warning", refusal.reason).report(edit, node)
        if len(node.inputs) != len(node.outputs):
            ports = f"{count(len(node.inputs), 'input')} but {count(len(node.outputs), 'output')}"
            raise PassFailed(f"it has {ports}", node)
        if node.op == "ReadVariableOp":
            _order_consumers(node, edit)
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


def _waiting_assigns(node: Node, graph: Graph) -> list[Node]:
    if node.op != "ReadVariableOp":
        return []
    return [each for each in graph.control_successors(node) if each.op.startswith("Assign")]


def _is_ordered_read(node: Node, graph: Graph) -> Declined | None:
    for write in _waiting_assigns(node, graph):
        following = {each.id for each in graph.successors(write)}
        if late := next((each for each in graph.consumers(node) if each.id in following), None):
            return _needs_old_value(late, write, graph.producers(node))
    return None


def _order_consumers(read: Node, edit: Rewriter) -> None:
    """Without the copy it is the consumers that read the variable, so the order must hold for them."""
    graph = edit.graph
    writes = _waiting_assigns(read, graph)
    for write in writes:
        wait_for(edit, write, graph.consumers(read))
    for consumer in () if writes else graph.consumers(read):
        wait_for(edit, consumer, graph.control_predecessors(read))


def _holds_old_value(node: Node, graph: Graph) -> Declined | None:
    """Without the copy, a consumer that is meant to come before a write could see the new value."""
    consumers = graph.consumers(node)
    for variable in (each for each in graph.producers(node) if each.op in VARIABLES):
        for write in filter(writes_variable, graph.consumers(variable)):
            later = descendants(graph, graph.successors(write))
            if node.id in later:
                continue
            if late := next((each for each in consumers if each.id in later), None):
                return _needs_old_value(late, write, [variable])
            if node.id in write.control_inputs and write not in _waiting_assigns(node, graph):
                earlier = ancestry(graph, [write])
                if free := [each for each in consumers if each.id not in earlier]:
                    return Declined(f"{write.name} waits for it, but not for {several(free)}", write, met=3)
    return None


def _needs_old_value(late: Node, write: Node, variables: Sequence[Node]) -> Declined:
    reason = f"{late.name} runs after {write.name}, but needs the old value of {several(variables)}"
    return Declined(reason, at=write, met=3)
