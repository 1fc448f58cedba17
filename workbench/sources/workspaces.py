"""A workspace as a source, and the page's state as a workspace saves it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from passes import Error, Graph
from workbench.documents import workspace
from workbench.documents.saved_state import SavedState, Selection
from workbench.documents.workspace import StoredGraph, Workspace
from workbench.runtime.jobs import report
from workbench.sources.kernels import inside
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import OpenedPath
from workbench.state.address import Address
from workbench.state.keys import Lifetime
from workbench.state.page_state import PageState, Resolve
from workbench.state.recorded import counts_bookkeeping, read_stage
from workbench.state.source import Guide, LazyStage, Source
from workbench.state.stage import TimelineStage


@dataclass(frozen=True)
class WorkspaceGuide(Guide):
    """Opens a workspace where it was saved."""

    saved: Workspace
    lookup: Lookup

    has_saved_position = True

    def complete(self, source: Source, address: Address) -> Address:
        outer = _restored(self.saved.state, address, partial(self.lookup.resolve_in, source))
        if (kernel := self.saved.kernel) is None or "node" not in outer.query:
            return outer
        entered = inside(outer, outer.get("node")).changed(p=kernel.pipeline)
        return _restored(kernel.state, entered, self.lookup.resolve)


def _restored(saved: SavedState, address: Address, resolve: Resolve) -> Address:
    address = address.changed(tab=None).changed(**_saved_keys(Address(saved.keys)))
    pair, selection = resolve(address).pair, saved.selection
    return address.changed(node=selection and selection.find(pair.before, pair.after))


def saved_state(state: PageState) -> SavedState:
    selection = Selection.of(state.selected, state.pair.before, state.pair.after) if state.selected else None
    return SavedState(_saved_keys(state.address), selection)


def _saved_keys(address: Address) -> Mapping[str, str]:
    """The keys that say how to look. An id does not survive a file, so the node is saved by name instead."""
    return address.only(Lifetime.DISPLAY, Lifetime.PREFERENCE, Lifetime.SELECTION).changed(node=None).query


def in_file(opened: OpenedPath, address: Address) -> Source:
    """As in a story, ``until`` ends it early, and ``dump`` names one graph, here by its number from 1."""
    found = opened.document(workspace.read)
    if "dump" in address.query:
        return _one_graph(found, opened, address)
    source = replace(of_workspace(found, opened.key, address), guide=WorkspaceGuide(found, opened.lookup))
    if not source.recorded:
        return source
    recorded = [
        replace(lazy_stage, own_address=opened.address.changed(dump=number))
        for number, lazy_stage in enumerate(source.recorded[: address.number("until")], 2)
    ]
    return replace(source, recorded=tuple(recorded), own_address=opened.address.changed(dump=1))


def _one_graph(found: Workspace, opened: OpenedPath, address: Address) -> Source:
    number = address.number("dump") or 0
    if not 1 <= number <= len(found.graphs):
        raise Error(f"{opened.title} has no graph {address.get('dump')!r}. They are numbered from 1.")
    stored = found.graphs[number - 1]
    return Source(
        opened.key if number == 1 else (opened.key, number), stored.label or found.title, stored.load
    )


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
