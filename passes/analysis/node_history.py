"""The life of one node through a series of stages, be they passes or dumps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from passes._support.wording import listed
from passes.analysis.diff.bookkeeping import original_names
from passes.analysis.diff.changes import Change
from passes.analysis.diff.fields import Difference
from passes.analysis.diff.graph_diff import node_differences
from passes.engine import Stage, Step
from passes.ir import Node, NodeChange, NodeId

EventKind = Literal["present", "appeared", "fused", "changed", "rewired", "renamed", "removed"]


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened to a node."""

    kind: EventKind
    stage: int | None
    """An index into the stages; None for the graph that they start from."""
    step: int | None
    """An index into that stage's steps; None where no step marks the node, as when a dump renames it."""
    node: Node
    """As the event left it, or as it last was."""
    text: str
    differences: tuple[Difference, ...] = ()
    related: tuple[Node, ...] = ()
    """What it was made from, or for a removed node, what took its place."""
    original_names: tuple[str, ...] = ()
    """The nodes of the user's model that the compiler records for it, where that is news."""


def history(stages: Sequence[Stage], node_id: NodeId) -> list[Event]:
    """The events of one node, oldest first. Each stage must start from the `after` of the one before.

    Bookkeeping is left out, and so are the steps of a pass that failed.
    """
    events = []
    if stages and (first := stages[0].before.get(node_id)):
        events.append(
            Event("present", None, None, first, "there from the start", (), (), original_names(first))
        )
    for index, stage in enumerate(stages):
        steps = () if stage.failure else stage.steps
        marked = [(number, step) for number, step in enumerate(steps) if node_id in step.changes]
        for number, step in marked:
            events.extend(_events(index, number, step, step.changes[node_id]))
        old, new = stage.before.get(node_id), stage.after.get(node_id)
        if not marked and old and new and old.name != new.name:
            renaming = Difference("name", "name", old.name, new.name)
            events.append(Event("renamed", index, None, new, str(renaming), (renaming,)))
    return events


def _events(stage: int, number: int, step: Step, change: NodeChange) -> Iterator[Event]:
    old, new, node = change.before, change.after, change.node
    if new is None:
        heirs, verb = _heirs(step, change)
        yield Event("removed", stage, number, node, _told("removed", verb, heirs), related=heirs)
        return
    recorded = original_names(new)
    news = () if old and set(recorded) == set(original_names(old)) else recorded
    if old is None:
        sources = _sources(step, change)
        yield Event(
            "appeared", stage, number, new, _told("appeared", "made from", sources), (), sources, news
        )
        return
    found = tuple(
        each for each in node_differences(old, new, step.before, step.after) if not each.bookkeeping
    )
    if isinstance(change, Change) and change.members:
        text = f"fused from {listed([each.name for each in change.members])}"
        yield Event("fused", stage, number, new, text, found, change.members, news)
    elif found:
        kinds = {each.kind for each in found if not each.inherited}
        kind: EventKind = (
            "renamed" if kinds == {"name"} else "rewired" if kinds - {"name"} == {"edge"} else "changed"
        )
        shown = sorted(found, key=lambda each: (each.kind == "attribute", each.port.startswith("input")))
        yield Event(kind, stage, number, new, listed(list(map(str, shown))), found, (), news)


def _told(what: str, verb: str, nodes: tuple[Node, ...]) -> str:
    return f"{what}, {verb} {listed([each.name for each in nodes])}" if nodes else what


def _sources(step: Step, change: NodeChange) -> tuple[Node, ...]:
    """A rewrite is made from its subject and all that it removes. In a diff, only the edges can tell."""
    if isinstance(change, Change):
        uses = step.after.uses(change.node)
        feeders = [step.before.producer(use.node, use.input) for use in uses if use.node in step.before]
        found = [each for each in feeders if each and each not in step.after]
    else:
        subject = step.before.get(step.subject) if step.subject else None
        removed = [each.node for each in step.changes.values() if each.after is None]
        found = [subject, *removed] if subject else removed
    return _distinct(found)


def _heirs(step: Step, change: NodeChange) -> tuple[tuple[Node, ...], str]:
    if isinstance(change, Change) and change.fused_into:
        return (change.fused_into,), "fused into"
    uses = step.before.uses(change.node)
    feeders = [step.after.producer(use.node, use.input) for use in uses if use.node in step.after]
    if heirs := _distinct([each for each in feeders if each]):
        return heirs, "its consumers now read"
    added = [] if isinstance(change, Change) else [each for each in step.changes.values() if not each.before]
    return tuple(each.node for each in added), "replaced by"


def _distinct(nodes: list[Node]) -> tuple[Node, ...]:
    return tuple({node.id: node for node in nodes}.values())
