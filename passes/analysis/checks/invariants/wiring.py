"""Names are unique, and edges lead somewhere."""

from collections.abc import Iterable, Iterator

from passes._support.wording import count
from passes.analysis.checks.invariants.breach import Breach, breach
from passes.ir import Graph, Node, NodeChange, Port
from passes.ir.node import touched_inputs

EDGE_RULE = "edges resolve"


def of_node(graph: Graph, node: Node) -> Iterator[Breach]:
    if (namesakes := len(graph.named(node.name, node.scope))) > 1:
        message = f"{namesakes} nodes have this name."
        yield breach("unique names", "error", node, message, (node.scope, node.name))
    if any(each not in graph for each in node.control_inputs):
        yield breach(EDGE_RULE, "error", node, "It waits for a node that is not in the graph.")


def of_edge(graph: Graph, reader: Node, index: int, source: Port) -> Breach | None:
    if (producer := graph.get(source.node)) is None:
        cause = "a node that is not in the graph"
    elif not 0 <= source.output < len(producer.outputs):
        cause = (
            f"output {source.output} of {producer.name}, which has {count(len(producer.outputs), 'output')}"
        )
    elif producer.scope != reader.scope:
        cause = f"{producer.name}, which is in another subgraph"
    else:
        return None
    return breach(
        EDGE_RULE, "error", reader, f"Input {index} reads {cause}.", source, (reader.id, str(index))
    )


def lost_inputs(after: Graph, changes: Iterable[NodeChange]) -> Iterator[Breach]:
    """An input may be left unconnected only on a node that the step has put out of use."""
    for change in changes:
        old, new = change.before, change.after
        if not (old and new) or old.op != new.op:
            continue
        for index in touched_inputs(old, new):
            if not old.source(index) or new.source(index) or index >= len(new.inputs):
                continue
            is_needed = not new.outputs or new.op == "Output" or bool(after.uses(new))
            if is_needed and not ((tensor := new.inputs[index].tensor) and tensor.is_absent):
                yield breach("inputs stay fed", "error", new, f"Nothing feeds input {index} any more.")
