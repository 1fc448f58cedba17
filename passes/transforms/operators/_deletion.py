"""Taking a node out of a graph without losing the order of execution that it imposed."""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from passes._support.wording import count
from passes.engine import PassFailed, Rewriter
from passes.ir import Graph, Node, NodeId
from passes.ops.onnx_nodes import replacement_shape
from passes.ops.structure import GRAPH_INPUTS
from passes.transforms.operators._vocabulary import writes_variable

MAX_BRIDGES = 1000
MAX_BRIDGES_IN_ALL = 50_000
"""In one stage. Each deletion hands on the edges that earlier ones made, so along a chain they pile up."""
BRIDGES_DEPARTURE = (
    f"Once removed nodes have handed on {MAX_BRIDGES_IN_ALL:,} control edges, further ones go through a NoOp "
    "wherever that takes fewer edges."
)

_BRIDGED: WeakKeyDictionary[Rewriter, int] = WeakKeyDictionary()


def isolate_and_delete(
    edit: Rewriter, node: Node, bypass: Sequence[int] = (), *, through_no_op: bool = False
) -> None:
    """Delete a node. The consumers of output k then read what fed input `bypass[k]`.

    Other outputs just lose their edges. Each successor gets a control edge from each predecessor that
    the bypass did not join to it; if those would be very many, they all go through one new NoOp.
    """
    node = edit.graph.node(node)
    _check_bypass(node, bypass)
    predecessors = [each for each in edit.graph.predecessors(node) if each.id != node.id]
    successors = [each for each in edit.graph.successors(node) if each.id != node.id]
    edit.revisit(*predecessors, *successors)
    joined = _rewire(edit, node, bypass)
    bridges = len(predecessors) * len(successors)
    spokes = len(predecessors) + len(successors)
    most = MAX_BRIDGES if _BRIDGED.get(edit, 0) < MAX_BRIDGES_IN_ALL else 0
    if bridges > max(most, spokes) or (through_no_op and bridges):
        name = edit.free_name(f"{node.name}_noop", node.scope)
        waits_for = tuple(each.id for each in predecessors)
        predecessors = [edit.add(name, "NoOp", after=node, control_inputs=waits_for)]
    elif bridges > spokes:
        _BRIDGED[edit] = _BRIDGED.get(edit, 0) + bridges
    earlier, later = ([each.id for each in nodes] for nodes in (predecessors, successors))
    edit.remove(
        node,
        bridges={
            key: [each for each in earlier if each != key and (each, key) not in joined] for key in later
        },
    )


def wait_for(edit: Rewriter, node: Node, predecessors: Iterable[Node]) -> None:
    """Give a node a control edge from each of these that it lacks, in one edit."""
    if added := [each.id for each in predecessors if each.id != node.id]:
        edit.update(
            node, control_inputs=tuple(dict.fromkeys((*edit.graph.node(node).control_inputs, *added)))
        )


def copy_control_successors(edit: Rewriter, old: Node, new: Node) -> None:
    """Whatever waits for `old` now waits for `new` as well."""
    for successor in edit.graph.control_successors(old):
        edit.add_control(new, successor)


def absorb(edit: Rewriter, survivor: Node, twin: Node) -> None:
    """Remove `twin`, and give all of its outgoing edges to `survivor`."""
    for use in edit.graph.uses(twin):
        if source := edit.graph.node(use.node).source(use.input):
            edit.connect(survivor.port(source.output), use.node, use.input)
    copy_control_successors(edit, twin, survivor)
    edit.remove(twin)


def remove_unread(edit: Rewriter, nodes: Iterable[Node]) -> list[Node]:
    """Remove those that nothing depends on, and then their producers likewise. Returns all that went."""
    pending, gone = list(nodes), []
    while pending:
        node = edit.graph.get(pending.pop())
        # `successors` would list every reader of a constant that thousands share.
        is_needed = node and (edit.graph.uses(node) or edit.graph.control_successors(node))
        if node and node.outputs and not is_needed and not _has_a_job(node, edit.graph):
            pending += edit.graph.predecessors(node)
            edit.remove(node)
            gone.append(node)
    return gone


def _has_a_job(node: Node, graph: Graph) -> bool:
    return node.op in GRAPH_INPUTS or writes_variable(node) or replacement_shape(graph, node) is not None


def _check_bypass(node: Node, bypass: Sequence[int]) -> None:
    if len(bypass) > len(node.outputs):
        raise PassFailed(f"cannot bypass {count(len(bypass), 'output')}: it has {len(node.outputs)}", node)
    if missing := [index for index in bypass if index >= len(node.inputs)]:
        raise PassFailed(f"cannot bypass it from input {missing[0]}, which it does not have", node)


def _rewire(edit: Rewriter, node: Node, bypass: Sequence[int]) -> set[tuple[NodeId, NodeId]]:
    """Returns the pairs of nodes that were joined."""
    joined = set()
    for output, index in enumerate(bypass):
        if index >= 0 and (source := node.source(index)):
            for use in edit.graph.uses(node.port(output)):
                edit.connect(source, use.node, use.input)
                joined.add((source.node, use.node))
    return joined
