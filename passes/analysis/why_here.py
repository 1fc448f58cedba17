"""Which passes apply at a node, and why the others do not. Each answer comes from running the pass."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from passes._support.errors import PipelineError
from passes.engine import NodePass, Pass, Pipeline, Registry, Stage, Step, run_stage
from passes.engine.options import configure
from passes.engine.outcomes import SourceLine
from passes.engine.running import run_at
from passes.ir import Graph, Level, Node, NodeRef
from passes.plugins import registry

WHOLE_GRAPH_LIMIT = 1000
_ORDER = ("applies", "fails", "declines")


@dataclass(frozen=True, slots=True)
class Verdict:
    """What one pass makes of one node."""

    configured: Pass
    """A node pass has `at` set to the node."""
    outcome: Literal["applies", "fails", "declines"]
    message: str
    """The title of the step, the cause of the failure, or the condition that does not hold."""
    source: SourceLine | None = None
    met: int = 0
    """Of a pass that declines: how many conditions held."""
    step: Step | None = field(default=None, repr=False, compare=False)
    """Of a pass that applies: what it would do."""

    @property
    def pass_name(self) -> str:
        return self.configured.name

    @property
    def whole_graph(self) -> bool:
        """Whether the pass cannot be held to one node, so that `pipeline` may change others too."""
        return not isinstance(self.configured, NodePass)

    @property
    def pipeline(self) -> str:
        """The text that applies this rewrite."""
        return str(Pipeline(((self.configured,),)))


def passes_at(
    graph: Graph,
    node: NodeRef | str,
    *,
    known: Registry | None = None,
    whole_graph_limit: int = WHOLE_GRAPH_LIMIT,
) -> list[Verdict]:
    """The verdict of each pass that needs no option and looks at this node.

    Those that apply come first, and the nearest misses next. A node pass is run on this node alone.
    Any other has to run on the whole graph, and is asked only up to `whole_graph_limit` nodes.
    """
    node = graph.node(node)
    verdicts = []
    for each in option_free(known or registry(), graph.level):
        if isinstance(each, NodePass):
            held = replace(each, at=node.name)
            verdicts.append(_verdict(held, run_at(graph, held, node), node))
        elif len(graph) <= whole_graph_limit:
            verdicts.append(_verdict(each, run_stage(graph, (each,)), node))
    return sorted(filter(None, verdicts), key=lambda each: (_ORDER.index(each.outcome), -each.met))


def option_free(known: Registry, level: Level) -> list[Pass]:
    """The passes of a level that can run with their defaults."""
    found = []
    for kind in known.passes:
        if kind.level == level:
            with suppress(PipelineError):
                found.append(configure(kind, {}))
    return found


def sites(step: Step) -> list[Node]:
    """Where a step fired: at its subject, or lacking one, at every node that it changed."""
    return [step.subject] if step.subject else [change.node for change in step.changes.values()]


def _verdict(configured: Pass, stage: Stage, node: Node) -> Verdict | None:
    step = next((step for step in stage.steps if any(site.id == node.id for site in sites(step))), None)
    if stage.failure and (step or stage.failure.node_id == node.id):
        return Verdict(configured, "fails", stage.failure.cause)
    if step:
        return Verdict(configured, "applies", step.title, step.source, step=step)
    why = next((each.why for each in stage.refusals if each.node.id == node.id), None)
    return Verdict(configured, "declines", why.reason, why.source, why.met) if why else None
