"""A file under the paths given at start, or an upload. A folder or an archive opens as one of its stories.

Within those, ``story`` names a story and ``dump`` a single file. ``until`` ends a story at that stage, so
that the pipeline starts from there.
"""

from functools import partial

import passes
from passes import Dump, Graph, Stage, Story
from workbench.state.address import Address
from workbench.runtime.jobs import report
from workbench.state.recorded import counts_bookkeeping, read_stage
from workbench.sources import workspaces as documents
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import Shelf
from workbench.state.source import Slot, Source
from workbench.wording import count


def find(address: Address, lookup: Lookup) -> Source:
    assert address.source is not None
    shelf = Shelf.named(*address.source, lookup)
    if document := documents.in_file(shelf, address):
        return document
    if not shelf.stories:
        return Source(shelf.key, shelf.title, partial(_read_file, shelf))
    if "dump" in address.query:
        dump = _dump(shelf, address.get("dump"))
        return Source(shelf.key_of(dump), dump.name, dump.load)
    return _story(shelf, story_at(shelf, address), address)


def story_at(shelf: Shelf, address: Address) -> Story:
    """Unless the address names one, the first that is not known to be unreadable."""
    if "story" not in address.query:
        readable = (each for each in shelf.stories if not all(dump.problem for dump in each.stages))
        return next(readable, shelf.stories[0])
    for story in shelf.stories:
        if story.title == address.get("story"):
            return story
    raise passes.Error(f"{shelf.title} has no story {address.get('story')!r}.")


def _read_file(shelf: Shelf) -> Graph:
    if "upload" in shelf.address.query:
        return passes.from_bytes(shelf.path.read_bytes(), shelf.title)
    return passes.load(shelf.path)


def _dump(shelf: Shelf, name: str) -> Dump:
    for story in shelf.stories:
        for dump in story.stages:
            if dump.name == name:
                return dump
    raise passes.Error(f"{shelf.title} has no graph file {name!r}.")


def _story(shelf: Shelf, story: Story, address: Address) -> Source:
    first = _first_readable(shelf, story)
    later = [dump for dump in story.stages if dump is not first]
    bookkeeping = counts_bookkeeping(address)
    slots = [
        Slot(
            f"{shelf.key_of(dump)} {dump.label} {bookkeeping}",
            dump.label,
            partial(_read_stage, dump, f"{number:,} of {len(story.stages):,}", bookkeeping),
            alone=shelf.address.changed(dump=dump.name),
            problem=dump.problem,
        )
        for number, dump in enumerate(later[: address.number("until")], 2)
    ]
    return Source(
        shelf.key_of(first),
        story.title if later else first.name,
        first.load,
        description=_advice(shelf, story, bool(slots)),
        recorded=tuple(slots),
        input_label=first.label if later else "",
        alone=shelf.address.changed(dump=first.name),
    )


def _advice(shelf: Shelf, story: Story, goes_on: bool) -> str:
    if goes_on:
        return f"The first of {count(len(story.stages), 'dump')}. The → key goes to the next that differs."
    others = len(shelf.stories) - 1
    return f"{shelf.title} holds {count(others, 'other graph')}, in the menu at the top." if others else ""


def _first_readable(shelf: Shelf, story: Story) -> Dump:
    """A story starts from its first dump that opens. If none does, the first one's error is the story's."""

    def search() -> int:
        for index, dump in enumerate(story.stages):
            report(f"Reading {dump.name}")
            try:
                shelf.lookup.graph(shelf.key_of(dump), dump.load)
            except passes.Error:
                continue
            return index
        return 0

    key = ("first readable", *map(shelf.key_of, story.stages))
    return story.stages[shelf.lookup.cache.get(key, search, lambda _: len(key))]


def _read_stage(dump: Dump, place: str, bookkeeping: bool, before: Graph) -> Stage:
    report(f"Reading stage {place}: {dump.label}")
    return read_stage(dump.label, dump.name, before, dump.load, bookkeeping=bookkeeping)
