"""Lessons and workspaces: files that bring their own graph, pipeline and view."""

from collections.abc import Hashable
from functools import partial

from passes import Graph, Stage
from workbench.documents import files as documents
from workbench.documents import lesson_reader as reader
from workbench.documents import workspace
from workbench.documents.lesson import Lesson
from workbench.documents.workspace import StoredGraph, Workspace
from workbench.lessons import library
from workbench.runtime.jobs import report
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import OpenedPath
from workbench.state.address import Address
from workbench.state.recorded import counts_bookkeeping, read_stage
from workbench.state.source import LazyStage, Source

_BYTES_PER_NODE = 1000


def shipped_lesson(address: Address, _: Lookup) -> Source:
    return _of_lesson(library.find(address.get("lesson")), address.source)


def in_file(opened: OpenedPath, address: Address) -> Source | None:
    """None unless the file is a lesson or a workspace."""
    if (kind := documents.kind_of(opened.path)) is None:
        return None

    def read() -> Lesson | Workspace:
        with documents.at(opened.title):
            text = documents.read_text(opened.path)
        return (reader.read if kind == "lesson" else workspace.read)(text, opened.title)

    cost = 1 + opened.path.stat().st_size // _BYTES_PER_NODE
    found = opened.lookup.cache.get(("document", opened.key), read, lambda _: cost)
    return (
        _of_lesson(found, opened.key)
        if isinstance(found, Lesson)
        else of_workspace(found, opened.key, address)
    )


def _of_lesson(lesson: Lesson, key: Hashable) -> Source:
    return Source(key, lesson.title, lesson.load, lesson.pipeline.value, lesson.summary, lesson=lesson)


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
        saved_state=found.state,
    )


def _stage(stored: StoredGraph, bookkeeping: bool, before: Graph) -> Stage:
    report(f"Reading {stored.label}")
    return read_stage(stored.label, stored.label or "This", before, stored.load, bookkeeping=bookkeeping)
