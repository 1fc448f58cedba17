"""The menus that open a story, a file or an example, or compare what is open with one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from dash import html

import passes
from passes import examples
from passes._support.wording import count
from workbench.resolver import Resolver
from workbench.sources.files import story_at
from workbench.sources.opened_path import FILE_KEYS, OpenedPath
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.ui.components import Children, attributes, does, empty, menu, menu_item
from workbench.ui.regions import Region
from workbench.wording import shortened, told_apart

_LISTED = 200
_SHORT_STORY = 3
_IDENTIFYING_KEYS = (*FILE_KEYS, "example", "story", "dump")


@dataclass(frozen=True)
class MenuEntry:
    title: str
    detail: str
    address: Address
    is_stage: bool = False
    """Whether it is a stage of a long story. Those are listed last, so that they do not bury the rest."""


def component(resolver: Resolver) -> Region:
    """The menus can be long, so a mere step leaves them alone."""
    return Region(
        html.Div(id="source-picker"),
        partial(render, resolver),
        slow=True,
        depends_on=partial(_on_offer, resolver),
    )


def _on_offer(resolver: Resolver, state: PageState) -> object:
    source, versions = state.timeline.source, [opened.key for opened in _opened_paths(resolver, state)]
    return source.title, len(source.recorded), _current(resolver, state), versions


def _opened_paths(resolver: Resolver, state: PageState) -> list[OpenedPath]:
    """The paths given at start, and the uploads or other archives that the open source comes from."""
    names = [("open", name) for name in resolver.paths.by_name]
    source = state.timeline.source
    lookup = resolver.lookup
    for address in (
        state.address,
        source.own_address,
        *(lazy_stage.own_address for lazy_stage in source.recorded[:1]),
    ):
        if address and address.source and (address.source[0] == "upload" or "dump" in address.query):
            names.append(address.source)
    return [OpenedPath.named(kind, name, lookup) for kind, name in dict.fromkeys(names)]


def _stories(opened: OpenedPath) -> Iterator[MenuEntry]:
    for story in opened.stories:
        if len(story.stages) > 1:
            span = f"{story.stages[0].label} to {story.stages[-1].label}"
            detail = f"{story.role} · {count(len(story.stages), 'stage')}, {span}"
            yield MenuEntry(story.title, detail, opened.address.changed(story=story.title))


def _files(opened: OpenedPath) -> Iterator[MenuEntry]:
    if not opened.stories:
        yield MenuEntry(opened.title, "", opened.address)
    for story in opened.stories:
        for dump in story.stages:
            detail = f"✕ {dump.problem}" if dump.problem else f"{story.role} · {story.title}"
            yield MenuEntry(
                dump.name, detail, opened.address.changed(dump=dump.name), len(story.stages) > _SHORT_STORY
            )


def entries(resolver: Resolver, state: PageState) -> tuple[list[MenuEntry], list[MenuEntry]]:
    """The stories and the files on offer."""
    stories: list[MenuEntry] = []
    files: list[MenuEntry] = []
    for opened in _opened_paths(resolver, state):
        try:
            stories += _stories(opened)
            files += _files(opened)
        except passes.Error as error:
            files.append(MenuEntry(opened.title, f"✕ {error}", opened.address))
    return _told_apart(resolver, stories), sorted(
        _told_apart(resolver, files), key=lambda each: each.is_stage
    )


def _told_apart(resolver: Resolver, listed: list[MenuEntry]) -> list[MenuEntry]:
    """Entries of one title also say where they come from."""
    sources = [each.address.source for each in listed if each.address.source]
    origins = {each: OpenedPath.named(*each, resolver.lookup).origin for each in set(sources)}
    titles = told_apart([(each.title, origins[source]) for each, source in zip(listed, sources, strict=True)])
    return [replace(each, title=title) for each, title in zip(listed, titles, strict=True)]


def _current(resolver: Resolver, state: PageState) -> Address:
    """The address of what is open, as the menu writes it."""
    address = Address({key: value for key, value in state.address.query.items() if key in _IDENTIFYING_KEYS})
    if address.source is None or address.source[0] not in FILE_KEYS or "dump" in address.query:
        return address
    opened = OpenedPath.named(*address.source, resolver.lookup)
    if not opened.stories:
        return address
    story = story_at(opened, address)
    if len(story.stages) > 1:
        return address.changed(story=story.title)
    return address.changed(story=None, dump=story.stages[0].name)


def _section(heading: str, listed: list[MenuEntry], action: str, current: Address | None = None) -> Children:
    items = [
        menu_item(each.title, each.detail, does(action, **each.address.query), each.address == current)
        for each in listed[:_LISTED]
    ]
    more = len(listed) - len(items)
    rest = [empty(f"… and {more:,} more. The address /?open=NAME opens any file.")] if more else []
    return [html.H2(heading), *items, *rest] if items else []


def _recent(action: str) -> html.Div:
    """The browser fills this with its own uploads. The server must not show one visitor's to another."""
    return html.Div(className="recent-uploads", **attributes(data_does=action))


def _compare_menu(state: PageState, files: list[MenuEntry]) -> html.Details:
    source = state.timeline.source
    recorded = [
        (source.input_label, source.own_address),
        *((lazy_stage.label, lazy_stage.own_address) for lazy_stage in source.recorded),
    ]
    is_story = "compare" not in state.address.query and source.input_label
    stages = [
        MenuEntry(label, "", own_address) for label, own_address in recorded if own_address and is_story
    ]
    listed = {str(each.address) for each in stages}
    detail = "It is compared with the graph in the right pane."
    items = [
        menu_item("A file from this computer…", detail, {}, id="compare-file"),
        _recent("compare"),
        *_section("Stages", stages, "compare"),
        *_section("Files", [each for each in files if str(each.address) not in listed], "compare"),
    ]
    return menu("Compare with…", items, "wide", id="compare-menu")


def render(resolver: Resolver, state: PageState) -> Children:
    stories, files = entries(resolver, state)
    shown = [
        MenuEntry(each.title, each.description, Address({"example": each.name}))
        for each in examples.catalogue()
    ]
    current = _current(resolver, state)
    items = [
        *_section("Stories", stories, "open", current),
        *_section("Files", [each for each in files if not each.is_stage], "open", current),
        _recent("open"),
        *_section("Examples", shown, "open", current),
        *_section("Stages by themselves", [each for each in files if each.is_stage], "open", current),
    ]
    title = state.timeline.source.title
    label = html.Span(f"{shortened(title, 44)} ▾", title=title)
    return [menu(label, items, "wide", id="source-menu"), _compare_menu(state, files)]
