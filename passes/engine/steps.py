"""What a run is made of: stages (one for each pass), steps and phases."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from passes.engine.outcomes import Failure, Finding, Refusal, SourceLine
from passes.ir import Graph, Node, NodeChange, NodeId
from passes.ir.history import Snapshot


@dataclass(frozen=True, slots=True, eq=False)
class Phase:
    """A half-done state within a step that is worth seeing."""

    title: str
    reason: str
    changes: Mapping[NodeId, NodeChange] = field(repr=False)
    explanations: Mapping[NodeId, str] = field(repr=False)
    """How a node's new description came about, in a few words."""
    subject: Node | None = field(repr=False)
    """The node that the rewrite started from."""
    source: SourceLine | None = field(repr=False)
    _before: Snapshot = field(repr=False)
    _after: Snapshot = field(repr=False)

    @property
    def before(self) -> Graph:
        return self._before.graph

    @property
    def after(self) -> Graph:
        return self._after.graph


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Step(Phase):
    """One rewrite."""

    pass_name: str = ""
    phases: tuple[Phase, ...] = field(default=(), repr=False)
    findings: tuple[Finding, ...] = field(default=(), repr=False)
    inner: "Step | None" = field(default=None, repr=False)
    """If it was taken inside the kernel of `subject`: the same step, as one of that kernel."""
    kind: str = field(default="", repr=False)
    """A title that like steps share, free of names. Without one, the steps of one `source` are alike."""


@dataclass(frozen=True, slots=True, eq=False)
class Stage:
    """All that one pass did, or one group of passes that share a walk."""

    name: str
    before: Graph
    after: Graph
    """The same as `before` if the pass failed."""
    steps: tuple[Step, ...] = field(default=(), repr=False)
    """If the pass failed, those that it got through; the last may be unfinished."""
    notices: tuple[Finding, ...] = ()
    """The findings that belong to no step."""
    refusals: tuple[Refusal, ...] = field(default=(), repr=False)
    """Nearest misses first."""
    failure: Failure | None = None

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for step in self.steps for finding in step.findings), *self.notices]
