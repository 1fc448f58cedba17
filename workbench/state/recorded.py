"""Stages that no pass made: a graph from a file, matched against the graph before it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import passes
from passes import Finding, Graph, analysis
from passes._support.wording import count
from workbench.state.address import Address
from workbench.state.stage import TimelineStage


@dataclass(frozen=True, eq=False)
class RecordedStage(TimelineStage):
    """It has at most one step, whose phases are the groups of like changes."""

    @property
    def is_unreadable(self) -> bool:
        return self.summary is None

    @property
    def own_step(self) -> int | None:
        return 0 if self.steps else None

    @property
    def loaded_graph(self) -> Graph | None:
        return None if self.after is self.before else self.after

    def headline(self, label: str) -> tuple[str, str]:
        if self.steps:
            return super().headline(label)
        return "Cannot be read" if self.is_unreadable else "No difference", self.verdict

    def caption(self, reason: str, tally: str) -> str:
        """The reason counts the changes already."""
        return reason

    def where(self, step: int | None, phase: int | None) -> str:
        if phase is None:
            return self.name
        return f"{self.name} · group {phase + 1:,} of {len(self.steps[0].phases):,}"

    def fusion_of(self, node_id: int) -> analysis.Change | None:
        change = self.steps[0].changes.get(node_id) if self.steps else None
        if not isinstance(change, analysis.Change):
            return None
        if change.fused_into:
            return self.fusion_of(change.fused_into.id)
        return change if change.members else None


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
    """One step with a phase for each group of changes, or no step if the graphs are equal."""
    found = passes.diff(before, after, bookkeeping=bookkeeping)
    stage = found.as_stage(label)
    guessed = frozenset(each.before.id for each in found.matches if each.guess)
    verdict = _verdict(found, len(guessed), bookkeeping)
    steps = tuple(
        replace(
            step,
            reason=f"{step.reason}. {verdict}" if step.reason else verdict,
            phases=tuple(
                replace(phase, reason=_group_reason(len(phase.changes), len(guessed & phase.changes.keys())))
                for phase in step.phases
            ),
        )
        for step in stage.steps
    )
    return RecordedStage(
        label,
        before,
        stage.after,
        steps,
        summary=found.summary,
        guessed=guessed,
        verdict=verdict,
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
    if not found.differs:
        aside = "names and list order" if bookkeeping else "names, list order and bookkeeping"
        return f"The graphs are equal, {aside} aside."
    guessing = f", {guesses:,} of them by a guess" if guesses else ""
    return (
        f"Matched {len(found.matches):,} of {count(len(found.before), 'node')}{guessing}. "
        "The n and p keys walk from change to change."
    )


def _group_reason(nodes: int, guesses: int) -> str:
    guessing = f", {guesses:,} of them matched by a guess" if guesses else ""
    return f"This group marks {count(nodes, 'node')}{guessing}."
