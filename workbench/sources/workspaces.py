"""A workspace as a source, and the page's state as a workspace saves it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from passes import Graph
from workbench.documents import workspace
from workbench.documents.saved_state import SavedState, Selection
from workbench.documents.workspace import StoredGraph, Workspace
from workbench.runtime.jobs import report
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import OpenedPath
from workbench.state.address import Address
from workbench.state.keys import Lifetime
from workbench.state.page_state import PageState
from workbench.state.recorded import counts_bookkeeping, read_stage
from workbench.state.source import Guide, LazyStage, Source
from workbench.state.stage import TimelineStage


@dataclass(frozen=True)
class WorkspaceGuide(Guide):
    """Opens a workspace where it was saved."""

    saved: SavedState
    lookup: Lookup

    has_saved_position = True

    def complete(self, source: Source, address: Address) -> Address:
        address = address.changed(tab=None).changed(**_saved_keys(Address(self.saved.keys)))
        pair, selection = self.lookup.resolve_in(source, address).pair, self.saved.selection
        return address.changed(node=selection and selection.find(pair.before, pair.after))


def saved_state(state: PageState) -> SavedState:
    selection = Selection.of(state.selected, state.pair.before, state.pair.after) if state.selected else None
    return SavedState(_saved_keys(state.address), selection)


def _saved_keys(address: Address) -> Mapping[str, str]:
    """The keys that say how to look. An id does not survive a file, so the node is saved by name instead."""
    return address.only(Lifetime.DISPLAY, Lifetime.PREFERENCE, Lifetime.SELECTION).changed(node=None).query


def in_file(opened: OpenedPath, address: Address) -> Source:
    found = opened.document(workspace.read)
    return replace(of_workspace(found, opened.key, address), guide=WorkspaceGuide(found.state, opened.lookup))


def of_workspace(found: Workspace, key: Hashable, address: Address) -> Source:
    first, *later = found.graphs
    bookkeeping = counts_bookkeeping(address if address.position else Address(found.state.keys))
    lazy_stages = (
        LazyStage((number, bookkeeping), stored.label, partial(_stage, stored, bookkeeping))
        for number, stored in enumerate(later)
    )
    return Source(
        key,
        found.title,
        first.load,
        found.pipeline,
        recorded=tuple(lazy_stages),
        input_label=first.label,
    )


def _stage(stored: StoredGraph, bookkeeping: bool, before: Graph) -> TimelineStage:
    report(f"Reading {stored.label}")
    return read_stage(stored.label, stored.label or "This", before, stored.load, bookkeeping=bookkeeping)
