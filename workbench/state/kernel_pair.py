"""A step that makes or changes a kernel opens that kernel, unless a node outside it is selected."""

from dataclasses import replace

from passes import Axis, Node, analysis
from workbench.runtime.cache import Cache
from workbench.state.graph_pair import GraphPair


def opened(pair: GraphPair, phase: int | None, selected: int | None, cache: Cache) -> GraphPair:
    # Background tasks know a graph by its identity, so the same one must come back.
    key = ("kernel step", pair.step, phase)
    inside: analysis.KernelStep | None = cache.peek(key)
    if inside is None:
        if pair.step is None or (inside := analysis.kernel_step(pair.step, phase)) is None:
            return pair
        cache.put(key, inside, len(inside.before) + len(inside.after))
    if selected is not None and selected not in inside.before and selected not in inside.after:
        return pair
    reason = pair.reason
    # What a lowering says of each Load stands beside that Load.
    for text in inside.explanations.values() if inside.counterparts else ():
        reason = reason.replace(f" {text}", "")
    return replace(
        pair,
        reason=reason,
        before=inside.before,
        after=inside.after,
        changes=inside.changes,
        explanations=inside.explanations,
        subject=inside.subject,
        holder=inside.holder,
        counterparts=inside.counterparts,
    )


def kernel_versions(pair: GraphPair) -> list[Node]:
    """Every version of the nodes that this pass shows in the open kernel, so that they share one layout."""
    assert pair.holder is not None
    steps = (step for step in (pair.stage.steps if pair.stage else ()) if pair.holder.id in step.changes)
    own = (step for step in steps if step.inner or step.changes[pair.holder.id].before is None)
    parts = (analysis.kernel_step(step, phase) for step in own for phase in (None, *range(len(step.phases))))
    return [node for part in parts if part for graph in (part.before, part.after) for node in graph.nodes]


def kernel_axes(pair: GraphPair) -> tuple[Axis, ...]:
    """Those that the open kernel has when this pass is done."""
    holder = pair.holder and pair.stage and pair.stage.after.get(pair.holder.id)
    return holder.kernel.axes if holder and holder.kernel is not None else ()
