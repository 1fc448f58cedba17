"""The editor that a pass works with: it also cuts the edits into steps and phases, and takes findings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from passes._support.cancelling import checkpoint
from passes.engine.outcomes import Declined, Failure, Finding, Refusal, Severity, SourceLine, calling_line
from passes.engine.steps import Phase, Stage, Step
from passes.ir import NO_ATTRS, ROOT, Editor, Graph, Node, NodeChange, NodeId
from passes.ir.history import Snapshot, net_changes
from passes.ir.records import identical

Progress = Callable[[int], None]
"""Told the number of steps so far, at each node visited. It may raise `Cancelled`."""


class _Span:
    """The edits and remarks since a step or a phase began."""

    def __init__(self, graph: Graph, start: Snapshot, first_edit: int) -> None:
        self.graph = graph
        self.start = start
        self.first_edit = first_edit
        self.explanations: dict[NodeId, str] = {}


class Rewriter(Editor):
    """Edit first, then close what was done with `phase` or `step`. A node pass's step is closed for it."""

    _step: _Span
    _phase: _Span

    def __init__(self, graph: Graph, progress: Progress | None = None) -> None:
        super().__init__(graph)
        self.pass_name = ""
        self.subject: Node | None = None
        self._original = graph
        self._progress = progress
        self._steps: list[Step] = []
        self._notices: dict[Finding, None] = {}
        self._refusals: dict[tuple[str, NodeId], Refusal] = {}
        self._requests: list[tuple[NodeId, bool]] = []
        self._begin_step(Snapshot(graph))

    def visit(self, node: Node | None) -> None:
        """Say which node is being worked on. Steps and failures are attributed to it."""
        checkpoint()
        self.subject = node
        if self._progress:
            self._progress(len(self._steps))

    def phase(self, title: str, reason: str = "") -> None:
        """Close a phase: the graph as it is now is worth seeing, even if nothing changed."""
        span, end = self._phase, self._snapshot()
        changes, explanations = self._changes(span), span.explanations or NO_ATTRS
        self._phases.append(
            Phase(title, reason, changes, explanations, self.subject, calling_line(), span.start, end)
        )
        self._phase = _Span(self.graph, end, len(self._log))

    def step(self, title: str, reason: str = "", *, source: SourceLine | None = None) -> bool:
        """Close a step, and tell whether there was one: edits that came to nothing make none."""
        changes = self._changes(self._step)
        if not changes and identical(self._step.graph.header, self.graph.header):
            self.discard()
            return False
        self._close_step(title, reason, changes, source or calling_line())
        return True

    def discard(self) -> None:
        """Undo the edits since the last step. Findings stay, as the pass's own."""
        if self._log or self._phases or self._findings or self._step.explanations:
            self._notices.update(dict.fromkeys(self._findings))
            self.graph = self._step.graph
            self._begin_step(self._step.start)

    def sort(self, nodes: Sequence[Node]) -> None:
        """Between two steps, list the nodes in this order. No node changes, so it is no step itself."""
        self.relist(nodes)
        self._begin_step(self._snapshot())

    def adopt(self, steps: Iterable[Step]) -> None:
        """Between two steps, take some that were made elsewhere. The first must start from this graph."""
        for step in steps:
            self._steps.append(replace(step, pass_name=self.pass_name))
        self.discard()
        self.graph = self._steps[-1].after if self._steps else self.graph
        self._begin_step(Snapshot(self.graph))

    def explain(self, node: Node, how: str) -> None:
        """Say in a few words how this node's new description came about."""
        self._step.explanations[node.id] = self._phase.explanations[node.id] = how

    def report(self, severity: Severity, node: Node | None, message: str) -> None:
        """Attach a finding to the open step, or to the pass if no step comes of it."""
        if severity not in get_args(Severity):
            raise ValueError(f"a finding is an 'error', a 'warning' or a 'note', not {severity!r}")
        self._findings.append(
            Finding(severity, node.name if node else None, message, node.id if node else None)
        )

    def decline(self, node: Node, why: Declined) -> None:
        """Record why a node was left alone. A node pass returns its `Declined` instead."""
        checkpoint()
        self._refusals[self.pass_name, node.id] = Refusal(self.pass_name, node, why)

    def withdraw_refusals(self, nodes: Iterable[Node]) -> None:
        """Why these nodes were declined is no news, since a later rewrite has taken them in."""
        for node in nodes:
            self._refusals.pop((self.pass_name, node.id), None)

    def revisit(self, *nodes: Node, immediately: bool = False) -> None:
        """Ask the walk of a node pass to look at these nodes again."""
        self._requests += [(node.id, immediately) for node in nodes]

    def take_requests(self) -> list[tuple[NodeId, bool]]:
        requests, self._requests = self._requests, []
        return requests

    def finish(self, name: str, failure: Failure | None = None) -> Stage:
        if failure and (self._log or self._phases):
            self._close_step(
                "Unfinished step", f"The pass stopped here: {failure.cause}", self._changes(self._step), None
            )
        self.step(name)
        refusals = sorted(self._refusals.values(), key=_nearness, reverse=True)
        after = self._original if failure else self.graph
        return Stage(
            name, self._original, after, tuple(self._steps), tuple(self._notices), tuple(refusals), failure
        )

    def _scope(self) -> str:
        return self.subject.scope if self.subject else ROOT

    def _begin_step(self, start: Snapshot) -> None:
        self._log.clear()
        self._step = _Span(self.graph, start, 0)
        self._phase = _Span(self.graph, start, 0)
        self._phases: list[Phase] = []
        self._findings: list[Finding] = []

    def _close_step(
        self, title: str, reason: str, changes: Mapping[NodeId, NodeChange], source: SourceLine | None
    ) -> None:
        span, end = self._step, self._snapshot()
        step = Step(
            title,
            reason,
            changes,
            span.explanations or NO_ATTRS,
            self.subject,
            source,
            span.start,
            end,
            self.pass_name,
            tuple(self._phases),
            tuple(dict.fromkeys(self._findings)),
        )
        self._steps.append(step)
        if self.subject:
            self._refusals.pop((self.pass_name, self.subject.id), None)
        self._begin_step(end)

    def _snapshot(self) -> Snapshot:
        edits = self._log[self._phase.first_edit :]
        return Snapshot(self.graph, self._phase.start, edits) if edits else self._phase.start

    def _changes(self, span: _Span) -> Mapping[NodeId, NodeChange]:
        return net_changes(span.graph, self._log[span.first_edit :]) or NO_ATTRS


def _nearness(refusal: Refusal) -> tuple[int, int]:
    # Among equals, a condition further down the source was reached by passing those above it.
    why = refusal.why
    return why.met, why.source.line if why.source else 0
