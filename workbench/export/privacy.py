"""What leaves the machine is drawn from graphs that have been through `passes.for_sharing`."""

from dataclasses import replace
from functools import partial

import passes
from passes import Stage
from workbench.documents.workspace import Entry, Workspace, refuse
from workbench.state.address import RESULT
from workbench.state.recorded import is_unreadable
from workbench.documents.saved_state import SavedView, Selection, view_keys
from workbench.state.source import Source
from workbench.sources.workspaces import of_workspace
from workbench.state.page_state import View


def shared_workspace(view: View) -> Workspace:
    timeline, moment = view.timeline, view.moment
    source = timeline.source
    recorded = [timeline.stage(index) for index in range(len(source.recorded))]
    first = Entry(source.input_label, partial(passes.for_sharing, timeline.input))
    selection = Selection.of(view.selected, moment.before, moment.after) if view.selected else None
    return Workspace(
        source.title,
        str(timeline.pipeline),
        SavedView(view_keys(view.address.query), selection),
        (first, *map(_entry, filter(None, recorded))),
    )


def _entry(stage: Stage) -> Entry:
    if is_unreadable(stage):
        return Entry(stage.name, partial(refuse, stage.notices[0].message))
    return Entry(stage.name, partial(passes.for_sharing, stage.after))


def shared_source(view: View) -> Source:
    """The view's source, with its stages worked out anew so that no step remembers what was left out."""
    source = view.timeline.source
    shared = of_workspace(shared_workspace(view), ("shared", view.timeline.key(RESULT)), view.address)
    return replace(shared, description=source.description, lesson=source.lesson)
