"""The difference between two graphs as steps, like those of a pass."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from passes._support.cancelling import with_checkpoints
from passes.analysis.diff.changes import Change
from passes.analysis.diff.fields import Difference
from passes.analysis.diff.steps.applying import Mixture
from passes.analysis.diff.steps.evidence import Evidence
from passes.analysis.diff.steps.grouping import replacements
from passes.analysis.diff.steps.wording import Told, tell
from passes.engine import Step
from passes.ir import Graph, NodeId, Port
from passes.ir.graph import Edit, NodeEdit
from passes.ir.history import Snapshot
from passes.ir.node import port_text
from passes.ir.records import updated


def steps_between(
    before: Graph,
    after: Graph,
    changes: Mapping[NodeId, Change],
    graph_differences: Sequence[Difference],
    explanations: Mapping[NodeId, str],
) -> Iterator[Step]:
    """`after` has the ids of `before`. The last step ends in it, and so also brings what is no change."""
    start = Snapshot(before)

    def step(told: Told, marked: Mapping[NodeId, Change], end: Snapshot) -> Step:
        explained = {each: explanations[each] for each in marked if each in explanations}
        return Step(
            told.title, told.reason, marked, explained, told.subject, None, start, end, kind=told.title
        )

    header = Told("The graph itself changes", "; ".join(map(str, graph_differences)) + ".", None)
    if graph_differences and (not changes or "kernel" in (before.level, after.level)):
        # Every view refers to the axis table, so no mixture of the two graphs makes sense.
        yield step(header, changes, Snapshot(after))
        return
    if not changes:
        return
    evidence = Evidence(before, after)
    mixture = Mixture(evidence)
    if graph_differences:
        edit = updated(before.header, guards=after.header.guards, hints=after.header.hints)
        mixture.graph = before.edited(edit)
        yield step(header, {}, end := Snapshot(mixture.graph, start, [edit]))
        start = end
    position = {node.id: at for side in (evidence.old, evidence.new) for at, node in enumerate(side.order)}
    due = replacements(evidence, changes)
    # A cycle of nodes that nothing else reads belongs to no replacement, and comes or goes last.
    for replacement in with_checkpoints(due or [None]):
        graph = mixture.graph
        edits = mixture.apply(replacement) if replacement else []
        touched, end = _touched(edits), Snapshot(mixture.graph, start, edits)
        if not due or replacement is due[-1]:
            touched |= {each for each in changes if (each in mixture.graph) != (each in after)}
            mixture.graph, end = after, Snapshot(after)
        found = (
            _change(each, graph, mixture.graph, changes) for each in sorted(touched, key=position.__getitem__)
        )
        marked = {each.node.id: each for each in found if each}
        if marked or mixture.graph is after:
            yield step(tell(list(marked.values()), graph, mixture.graph), marked, end)
            start = end
        else:
            mixture.graph = graph


def _touched(edits: Sequence[Edit]) -> set[NodeId]:
    return {edit.id for edit in edits if isinstance(edit, NodeEdit)}


def _change(key: NodeId, before: Graph, after: Graph, changes: Mapping[NodeId, Change]) -> Change | None:
    """The part of a node's change that one step makes."""
    old, new, whole = before.get(key), after.get(key), changes.get(key)
    if not (old and new):
        return replace(whole, before=old, after=new) if whole and (old or new) else None
    if whole and whole.after is new and old is not new and (whole.mark == "changed" or whole.before is old):
        return replace(whole, before=old)
    rewired = [
        Difference("edge", "source", _source_text(before, was), _source_text(after, now), f"input {at}")
        for at, ((was, _), (now, _)) in enumerate(zip(old.inputs, new.inputs, strict=False))
        if was != now
    ]
    return Change(old, new, tuple(rewired)) if rewired else None


def _source_text(graph: Graph, port: Port | None) -> str | None:
    return None if port is None else port_text(graph.node(port.node).name, port.output)
