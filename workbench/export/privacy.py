"""What leaves the machine is drawn from graphs that have been through `passes.for_sharing`."""

from dataclasses import replace
from functools import partial

import passes
from passes import Stage
from workbench.documents.saved_state import SavedState, Selection, view_keys
from workbench.documents.workspace import StoredGraph, Workspace, refuse
from workbench.sources.workspaces import of_workspace
from workbench.state.address import RESULT
from workbench.state.page_state import PageState
from workbench.state.recorded import is_unreadable
from workbench.state.source import Source


def shared_workspace(state: PageState) -> Workspace:
    timeline, pair = state.timeline, state.pair
    source = timeline.source
    recorded = [timeline.stage(index) for index in range(len(source.recorded))]
    first = StoredGraph(source.input_label, partial(passes.for_sharing, timeline.input))
    selection = Selection.of(state.selected, pair.before, pair.after) if state.selected else None
    return Workspace(
        source.title,
        str(timeline.pipeline),
        SavedState(view_keys(state.address.query), selection),
        (first, *map(_stored_graph, filter(None, recorded))),
    )


def _stored_graph(stage: Stage) -> StoredGraph:
    if is_unreadable(stage):
        return StoredGraph(stage.name, partial(refuse, stage.notices[0].message))
    return StoredGraph(stage.name, partial(passes.for_sharing, stage.after))


def shared_source(state: PageState) -> Source:
    """The view's source, with its stages worked out anew so that no step remembers what was left out."""
    source = state.timeline.source
    shared = of_workspace(shared_workspace(state), ("shared", state.timeline.key(RESULT)), state.address)
    return replace(shared, description=source.description, lesson=source.lesson)
