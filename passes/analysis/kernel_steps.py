"""A step of an operator graph as it looks from the kernel that it makes or changes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from passes.engine import Phase, Step
from passes.ir import Graph, Input, Node, NodeChange, NodeId, Port
from passes.ops.kernel.nested import ACCESS, ORIGIN

_FIRST_ID = 10**9
"""A kernel's nodes are numbered from here, so that no id means one node inside and another outside."""


@dataclass(frozen=True, slots=True)
class KernelStep:
    """The kernel before and after, or for a lowering the operators and the kernel that they became."""

    holder: Node
    """The operator node that has the kernel afterwards."""
    before: Graph
    after: Graph
    changes: Mapping[NodeId, NodeChange]
    explanations: Mapping[NodeId, str]
    subject: NodeId | None
    counterparts: Mapping[NodeId, tuple[NodeId, ...]] = field(default_factory=dict)
    """In a lowering: for a node of either side, those of the other that stand for it."""


def kernel_step(step: Step, phase: int | None = None) -> KernelStep | None:
    """None unless the step lowers operators or was taken inside a kernel."""
    if step.inner and step.subject:
        return _inside(
            step.after.node(step.subject), step.inner if phase is None else step.inner.phases[phase]
        )
    made = (each.node for each in step.changes.values() if each.before is None and each.node.replaced)
    holder = next(made, None)
    return _lowering(step, holder) if holder and phase is None else None


def _renumbered(graph: Graph, ids: Mapping[NodeId, NodeId]) -> Graph:
    def new(old: NodeId) -> NodeId:
        return ids.get(old, _FIRST_ID + old)

    nodes = (
        replace(
            node,
            id=new(node.id),
            inputs=tuple(
                Input(source and Port(new(source.node), source.output)) for source, _ in node.inputs
            ),
            control_inputs=tuple(map(new, node.control_inputs)),
        )
        for node in graph.nodes
    )
    return Graph.of(nodes, graph.header)


def _inside(holder: Node, part: Phase) -> KernelStep:
    before, after = _renumbered(part.before, {}), _renumbered(part.after, {})
    changed = (_FIRST_ID + each for each in part.changes)
    return KernelStep(
        holder,
        before,
        after,
        {each: NodeChange(before.get(each), after.get(each)) for each in changed},
        {_FIRST_ID + each: how for each, how in part.explanations.items()},
        _FIRST_ID + part.subject.id if part.subject else None,
    )


def _lowering(step: Step, holder: Node) -> KernelStep:
    """A kernel node that gives the value of an operator, or of an input, takes that one's id."""
    assert holder.kernel is not None
    assert holder.replaced is not None
    operators = [found for each in holder.replaced.nodes if (found := step.before.get(each))]
    before = _excerpt(step.before, operators)
    owners = _owners(holder, operators)
    namesakes = {
        owners[node.id]: node.id
        for node in holder.kernel.nodes
        if node.id in owners and node.op not in ("Data", "Broadcast", "Store", "Output")
        if len(before.node(owners[node.id]).outputs) == 1
    }
    ids = {inner: outer for outer, inner in namesakes.items()}
    after = _renumbered(holder.kernel, ids)
    counterparts: dict[NodeId, list[NodeId]] = defaultdict(list)
    for inner, outer in owners.items():
        counterparts[outer].append(ids.get(inner, _FIRST_ID + inner))
        counterparts[ids.get(inner, _FIRST_ID + inner)].append(outer)
    for node in operators:
        if node.id not in namesakes:
            # A view computes nothing: all that is left of it is how the Loads above it address memory.
            above = (each for source in before.producers(node) for each in counterparts[source.id])
            counterparts[node.id] += [
                each for each in above if each in after and after.node(each).op == "Load"
            ]
    shown = dict.fromkeys(each.id for each in (*after.nodes, *operators))
    explanations = {node.id: node.fields[ACCESS] for node in after.nodes if ACCESS in node.fields}
    stretched = (each for each in explanations if 0 in after.node(each).views[0].strides)
    return KernelStep(
        holder,
        before,
        after,
        {each: NodeChange(before.get(each), after.get(each)) for each in shown},
        explanations,
        next(stretched, next(iter(explanations), None)),
        {each: tuple(dict.fromkeys(others)) for each, others in counterparts.items()},
    )


def _excerpt(graph: Graph, operators: list[Node]) -> Graph:
    """The operators, and without their own inputs the nodes that they read."""
    sources = {each.id: replace(each, inputs=()) for node in operators for each in graph.producers(node)}
    nodes = {**sources, **{each.id: each for each in operators}}
    return Graph.of((replace(each, control_inputs=()) for each in nodes.values()), graph.header)


def _owners(holder: Node, operators: list[Node]) -> dict[NodeId, NodeId]:
    """For each node of the kernel, the operator or the input that it is there for."""
    assert holder.kernel is not None
    by_name = {each.name: each.id for each in operators}
    transposes = [each.id for each in operators if "Transpose" in each.op]
    owners: dict[NodeId, NodeId] = {}
    for node in holder.kernel.nodes:
        source = holder.source(node.attrs["index"]) if node.op == "Data" else node.source()
        if node.op in ("Store", "Output"):
            owners[node.id] = operators[-1].id
        elif node.op == "Transpose" and transposes:
            owners[node.id] = transposes[-1]
        elif node.op == "Data" and source:
            owners[node.id] = source.node
        elif node.op in ("Load", "Broadcast") and source and source.node in owners:
            owners[node.id] = owners[source.node]
        elif node.fields.get(ORIGIN) in by_name:
            owners[node.id] = by_name[node.fields[ORIGIN]]
    return owners
