"""Stages that no pass made: a graph from a file, matched against the graph before it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import passes
from passes import Finding, Graph, NodeChange, Step, analysis
from passes._support.wording import count
from workbench.state.address import Address
from workbench.state.source import LazyStage
from workbench.state.stage import TimelineStage


@dataclass(frozen=True, eq=False)
class RecordedStage(TimelineStage):
    """Its steps are the replacements that the diff found."""

    title: str = ""
    """The diff's headline."""
    whole: tuple[Step, ...] = field(default=(), repr=False)
    """All of the diff as one step, with a phase for each group of changes. Empty if there is no change."""

    @property
    def is_unreadable(self) -> bool:
        return self.summary is None

    @property
    def opens_whole(self) -> bool:
        return bool(self.steps)

    @property
    def loaded_graph(self) -> Graph | None:
        return None if self.after is self.before else self.after

    @property
    def changes(self) -> Mapping[int, NodeChange]:
        return self.whole[0].changes if self.whole else {}

    @property
    def explanations(self) -> Mapping[int, str]:
        return self.whole[0].explanations if self.whole else {}

    def headline(self, label: str) -> tuple[str, str]:
        return "Cannot be read" if self.is_unreadable else self.title, self.verdict

    def caption(self, reason: str, tally: str) -> str:
        """The title or the reason counts the changes already."""
        return reason

    def where(self, step: int | None, phase: int | None) -> str:
        return self.name if step is None else super().where(step, phase)

    def fusion_of(self, node_id: int) -> analysis.Change | None:
        if not isinstance(change := self.changes.get(node_id), analysis.Change):
            return None
        if change.fused_into:
            return self.fusion_of(change.fused_into.id)
        return change if change.members else None


def in_one_step(lazy_stage: LazyStage) -> LazyStage:
    """The same stage, with all of its difference as a single step."""

    def compute(graph: Graph) -> TimelineStage:
        stage = lazy_stage.compute(graph)
        return replace(stage, steps=stage.whole) if isinstance(stage, RecordedStage) else stage

    return replace(lazy_stage, key=(lazy_stage.key, "in one step"), compute=compute)


def counts_bookkeeping(address: Address) -> bool:
    return address.get("diff") == "all"


def check_comparable(name: str, before: Graph, after: Graph) -> None:
    """The panels and the pipeline take all the graphs of a timeline to be of one level."""
    if before.level != after.level:
        kinds = {"operator": "an operator graph", "kernel": "a kernel graph"}
        raise passes.Error(
            f"{name} is {kinds[after.level]}, and cannot be compared with {kinds[before.level]}."
        )


def compare(label: str, before: Graph, after: Graph, *, bookkeeping: bool) -> RecordedStage:
    """It has no step if the graphs are equal."""
    found = passes.diff(before, after, bookkeeping=bookkeeping)
    stage = found.as_steps(label)
    guessed = frozenset(each.before.id for each in found.matches if each.guess)
    return RecordedStage(
        label,
        before,
        stage.after,
        stage.steps,
        summary=found.summary,
        guessed=guessed,
        verdict=_verdict(found, len(guessed), bookkeeping),
        not_compared=len(found.not_compared),
        title=found.headline[0].upper() + found.headline[1:],
        whole=found.as_stage(label).steps,
    )


def read_stage(
    label: str, name: str, before: Graph, load: Callable[[], Graph], *, bookkeeping: bool
) -> RecordedStage:
    """A bad file is no failure: the graph before it carries on, so that the later files still open."""
    try:
        after = load()
        check_comparable(name, before, after)
    except passes.Error as error:
        verdict = "This file cannot be read. The next one is compared with the last that could."
        return RecordedStage(
            label, before, before, notices=(Finding("error", None, str(error)),), verdict=verdict
        )
    return compare(label, before, after, bookkeeping=bookkeeping)


def _verdict(found: analysis.Diff, guesses: int, bookkeeping: bool) -> str:
    names = found.not_compared
    unread = f"Not compared, since a file lacks the values: {count(len(names), 'constant')}." if names else ""
    if not found.differs:
        aside = "names and list order" if bookkeeping else "names, list order and bookkeeping"
        return (
            f"{unread} All else is the same, {aside} aside."
            if unread
            else f"The graphs are equal, {aside} aside."
        )
    own = "; ".join(map(str, found.graph_differences))
    guessing = f", {guesses:,} of them by a guess" if guesses else ""
    parts = (
        own and f"{own}.",
        f"Matched {len(found.matches):,} of {count(len(found.before), 'node')}{guessing}.",
        unread,
    )
    return " ".join(filter(None, parts))
