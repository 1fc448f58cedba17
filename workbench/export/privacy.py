"""What leaves the machine is drawn from graphs that have been through `passes.for_sharing`."""

from dataclasses import replace
from functools import partial

import passes
from workbench.documents.workspace import KernelView, StoredGraph, Workspace, refuse
from workbench.sources.workspaces import of_workspace, saved_state
from workbench.state.address import RESULT
from workbench.state.page_state import PageState, Resolve
from workbench.state.source import Source
from workbench.state.stage import TimelineStage


def shared_workspace(state: PageState, resolve: Resolve) -> Workspace:
    """From inside a kernel it holds the graph around too, so that the way out is still there."""
    if (outer := state.address.inner.get("inside")) is None:
        return _workspace(state)
    kernel = KernelView(str(state.timeline.pipeline), saved_state(state))
    return replace(_workspace(resolve(outer[0])), kernel=kernel)


def _workspace(state: PageState) -> Workspace:
    timeline = state.timeline
    source = timeline.source
    recorded = [timeline.stage(index) for index in range(len(source.recorded))]
    first = StoredGraph(source.input_label, partial(passes.for_sharing, timeline.input))

    return Workspace(
        source.title,
        str(timeline.pipeline),
        saved_state(state),
        (first, *map(_stored_graph, filter(None, recorded))),
    )


def _stored_graph(stage: TimelineStage) -> StoredGraph:
    if stage.is_unreadable:
        return StoredGraph(stage.name, partial(refuse, stage.notices[0].message))
    return StoredGraph(stage.name, partial(passes.for_sharing, stage.after))


def shared_source(state: PageState) -> Source:
    """The source with its stages computed anew, so that no step still holds what was left out.

    If nothing is left out, it keeps its key, and so the stages, layouts and verdicts that are at hand.
    """
    timeline = state.timeline
    source = timeline.source
    is_whole = not source.recorded and passes.for_sharing(timeline.input) is timeline.input
    key = source.key if is_whole else ("shared", timeline.key(RESULT))
    shared = of_workspace(_workspace(state), key, state.address)
    return replace(shared, description=source.description, guide=source.guide, flags=source.flags)
