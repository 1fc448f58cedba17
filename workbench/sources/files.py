"""A file under the paths given at start, or an upload. A folder or an archive opens as one of its stories.

Within those, ``story`` names a story and ``dump`` a single file. ``until`` ends a story at that stage, so
that the pipeline starts from there.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import passes
from passes import Dump, Graph, Story
from passes._support.wording import count
from workbench.runtime.jobs import report
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import OpenedPath
from workbench.state.address import Address
from workbench.state.recorded import counts_bookkeeping, read_stage
from workbench.state.source import LazyStage, Source
from workbench.state.stage import TimelineStage


def find(
    documents: Mapping[str, Callable[[OpenedPath, Address], Source]], address: Address, lookup: Lookup
) -> Source:
    """`documents` has the function that opens each kind of document."""
    assert address.source is not None
    opened = OpenedPath.named(*address.source, lookup)
    dump = None
    if opened.document_kind:
        source = documents[opened.document_kind](opened, address)
    elif not opened.stories:
        source = Source(opened.key, opened.title, opened.load)
    elif "dump" in address.query:
        dump = opened.dump(address.get("dump"))
        source = Source(opened.key_of(dump), dump.name, partial(opened.load, dump))
    else:
        story = story_at(opened, address)
        source, dump = _story(opened, story, address), story.stages[0]
    title = f"{source.title} (deleted)" if opened.is_deleted(dump) else source.title
    return replace(source, title=title, origin=opened.origin)


def story_at(opened: OpenedPath, address: Address) -> Story:
    """Unless the address names one, the first that is not known to be unreadable."""
    if "story" not in address.query:
        readable = (each for each in opened.stories if not all(dump.problem for dump in each.stages))
        return next(readable, opened.stories[0])
    return opened.story(address.get("story"))


def _story(opened: OpenedPath, story: Story, address: Address) -> Source:
    first = _first_readable(opened, story)
    later = [dump for dump in story.stages if dump is not first]
    bookkeeping = counts_bookkeeping(address)
    lazy_stages = [
        LazyStage(
            f"{opened.key_of(dump)} {dump.label} {bookkeeping}",
            dump.label,
            partial(_read_stage, opened, dump, f"{number:,} of {len(story.stages):,}", bookkeeping),
            own_address=opened.address.changed(dump=dump.name),
            problem=dump.problem,
        )
        for number, dump in enumerate(later[: address.number("until")], 2)
    ]
    description, advice = _introduction(opened, story, bool(lazy_stages))
    return Source(
        opened.key_of(first),
        story.title if later else first.name,
        partial(opened.load, first),
        description=description,
        advice=advice,
        recorded=tuple(lazy_stages),
        input_label=first.label if later else "",
        own_address=opened.address.changed(dump=first.name),
    )


def _introduction(opened: OpenedPath, story: Story, goes_on: bool) -> tuple[str, str]:
    """The description, and the advice."""
    if goes_on:
        return f"The first of {count(len(story.stages), 'dump')}.", "The → key goes to the next that differs."
    if others := len(opened.stories) - 1:
        return f"{opened.title} holds {count(others, 'other graph')}.", "See the menu at the top."
    return "", ""


def _first_readable(opened: OpenedPath, story: Story) -> Dump:
    """A story starts from its first dump that opens. If none does, the first one's error is the story's."""

    def search() -> int:
        for index, dump in enumerate(story.stages):
            report(f"Reading {dump.name}")
            try:
                opened.lookup.graph(opened.key_of(dump), partial(opened.load, dump))
            except passes.Error:
                continue
            return index
        return 0

    key = ("first readable", *map(opened.key_of, story.stages))
    return story.stages[opened.lookup.cache.get(key, search, lambda _: len(key))]


def _read_stage(
    opened: OpenedPath, dump: Dump, place: str, bookkeeping: bool, before: Graph
) -> TimelineStage:
    report(f"Reading stage {place}: {dump.label}")
    return read_stage(dump.label, dump.name, before, partial(opened.load, dump), bookkeeping=bookkeeping)
