"""Lessons and workspaces: files that bring their own graph, pipeline and view."""

from collections.abc import Hashable
from functools import partial

from passes import Graph, Stage
from workbench.documents import files as documents
from workbench.documents import workspace
from workbench.documents.workspace import Entry, Workspace
from workbench.documents import lesson_reader as reader
from workbench.lessons import library
from workbench.documents.lesson import Lesson
from workbench.state.address import Address
from workbench.runtime.jobs import report
from workbench.state.recorded import counts_bookkeeping, read_stage
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import Shelf
from workbench.state.source import Slot, Source

_BYTES_PER_NODE = 1000


def shipped_lesson(address: Address, _: Lookup) -> Source:
    return _of_lesson(library.find(address.get("lesson")), address.source)


def in_file(shelf: Shelf, address: Address) -> Source | None:
    """None unless the file is a lesson or a workspace."""
    if (kind := documents.kind_of(shelf.path)) is None:
        return None

    def read() -> Lesson | Workspace:
        with documents.at(shelf.title):
            text = documents.read_text(shelf.path)
        return (reader.read if kind == "lesson" else workspace.read)(text, shelf.title)

    weight = 1 + shelf.path.stat().st_size // _BYTES_PER_NODE
    found = shelf.lookup.cache.get(("document", shelf.key), read, lambda _: weight)
    return (
        _of_lesson(found, shelf.key) if isinstance(found, Lesson) else of_workspace(found, shelf.key, address)
    )


def _of_lesson(lesson: Lesson, key: Hashable) -> Source:
    return Source(key, lesson.title, lesson.load, lesson.pipeline.value, lesson.summary, lesson=lesson)


def of_workspace(found: Workspace, key: Hashable, address: Address) -> Source:
    first, *later = found.entries
    bookkeeping = counts_bookkeeping(address if address.position else Address(found.view.keys))
    slots = (
        Slot((number, bookkeeping), entry.label, partial(_stage, entry, bookkeeping))
        for number, entry in enumerate(later)
    )
    return Source(
        key,
        found.title,
        first.load,
        found.pipeline,
        recorded=tuple(slots),
        input_label=first.label,
        saved_view=found.view,
    )


def _stage(entry: Entry, bookkeeping: bool, before: Graph) -> Stage:
    report(f"Reading {entry.label}")
    return read_stage(entry.label, entry.label or "This", before, entry.load, bookkeeping=bookkeeping)
