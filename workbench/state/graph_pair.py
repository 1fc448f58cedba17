"""What the two panes compare at one position of a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from passes import Failure, Finding, Graph, Node, NodeChange, Phase, Step
from passes._support.wording import count
from workbench.state.address import INPUT, RESULT, Position
from workbench.state.stage import TimelineStage, net_changes
from workbench.state.timeline import Timeline

Side = Literal["before", "after"]
SIDES: tuple[Side, Side] = ("before", "after")


@dataclass(frozen=True)
class GraphPair:
    title: str
    reason: str
    before: Graph
    after: Graph
    changes: Mapping[int, NodeChange] = field(default_factory=dict)
    explanations: Mapping[int, str] = field(default_factory=dict)
    subject: int | None = None
    """The node that the rewrite started from."""
    findings: Sequence[Finding] = ()
    failure: Failure | None = None
    stage: TimelineStage | None = None
    step: Step | None = None
    """Also set at each of its phases."""
    holder: Node | None = None
    """If the panes show a kernel of the run's graph: the node that holds it."""
    counterparts: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """Where operators stand beside their kernel: what each node is on the other side."""
    advice: str = ""
    """What to do next in the page. Exports leave it out."""

    def named(self, name: str) -> Node:
        """On the Before side, or else on the After side. An unknown name raises `passes.Error`."""
        return (self.before if self.before.named(name) else self.after).node(name)

    @property
    def summary(self) -> str:
        """The reason, and what changed unless that says so already."""
        if self.counterparts:
            return self.reason
        if self.stage:
            return self.stage.caption(self.reason, self._tally)
        return f"{self.reason} {self._tally}".strip()

    @property
    def _tally(self) -> str:
        """``3 nodes added, 1 changed.``"""
        marks = Counter(change.mark for change in self.changes.values())
        parts = [(marks[mark], mark) for mark in ("added", "removed", "changed", "rewired") if marks[mark]]
        words = [
            f"{number:,} {mark}" if index else f"{count(number, 'node')} {mark}"
            for index, (number, mark) in enumerate(parts)
        ]
        return f"{', '.join(words)}." if words else ""


def pair_at(timeline: Timeline, position: Position) -> GraphPair:
    """`position` must be one that the timeline has."""
    if position.stage == INPUT:
        advice = (
            "Step through the passes with the → key."
            if timeline.lazy_stages
            else "Add a pass on the left to see what it does."
        )
        source = timeline.source
        advice = source.advice if source.description else advice
        return GraphPair(
            source.input_title, source.description, timeline.input, timeline.input, advice=advice
        )
    if position.step is None:
        key = ("pair", timeline.key(position.stage), position.stage)
        whole = _whole_run if position.stage == RESULT else _whole_stage
        return timeline.cache.get(
            key, lambda: whole(timeline, position.stage), lambda pair: 1 + len(pair.changes)
        )
    stage = timeline.stage(position.stage)
    assert stage is not None
    step = stage.steps[position.step]
    part: Phase = step if position.phase is None else step.phases[position.phase]
    subject = part.subject.id if part.subject else None
    # What the pass says outside of any step would go unseen by someone who only steps.
    findings = (*step.findings, *(stage.notices if step is stage.steps[-1] else ()))
    return GraphPair(
        part.title,
        part.reason,
        part.before,
        part.after,
        part.changes,
        part.explanations,
        subject,
        findings,
        stage.failure,
        stage,
        step,
    )


def without_outcome(pair: GraphPair) -> GraphPair:
    """The pair with its outcome taken out, so that no panel can give it away."""
    reason = "The After side stays hidden until you answer."
    return GraphPair(
        "What happens next?", reason, pair.before, pair.before, stage=pair.stage, holder=pair.holder
    )


def _whole_run(timeline: Timeline, _: int) -> GraphPair:
    stages = timeline.stages()
    steps = [step for stage in stages for step in stage.steps]
    findings = [finding for stage in stages for finding in stage.findings]
    changes = net_changes(timeline.input, timeline.result, steps)
    reason = f"The input beside the end of the run, after {count(len(steps), 'step')}."
    return GraphPair("Result", reason, timeline.input, timeline.result, changes, findings=findings)


def _whole_stage(timeline: Timeline, index: int) -> GraphPair:
    stage = timeline.stage(index)
    assert stage is not None
    title, reason = stage.headline(timeline.lazy_stages[index].label)
    subject = stage.failure.node_id if stage.failure else None
    return GraphPair(
        title,
        reason,
        stage.before,
        stage.after,
        stage.changes,
        stage.explanations,
        subject,
        stage.findings,
        stage.failure,
        stage,
        advice=f"The → key goes through {count(len(stage.steps), 'step')}." if stage.opens_whole else "",
    )
