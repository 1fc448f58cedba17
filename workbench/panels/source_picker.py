"""The menus that open a story, a file or an example, or compare what is open with one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from dash import html

import passes
from passes import examples
from workbench.ui.components import Children, does, empty, menu, menu_item
from workbench.ui.regions import Region
from workbench.state.address import Address
from workbench.resolver import Bench
from workbench.sources.files import story_at
from workbench.sources.opened_path import FILE_KEYS, Shelf
from workbench.state.page_state import View
from workbench.wording import count, shortened

_LISTED = 200
_SHORT_STORY = 3
_IDENTIFYING_KEYS = (*FILE_KEYS, "example", "story", "dump")


@dataclass(frozen=True)
class Entry:
    title: str
    detail: str
    address: Address
    is_stage: bool = False
    """Of a long story. Those are listed last, where they bury nothing."""


def layout(bench: Bench) -> Region:
    """The menus can be long, so a mere step leaves them alone."""
    return Region(
        html.Div(id="source-picker"), partial(render, bench), slow=True, depends_on=partial(_on_offer, bench)
    )


def _on_offer(bench: Bench, view: View) -> object:
    source, versions = view.timeline.source, [shelf.key for shelf in _shelves(bench, view)]
    return source.title, len(source.recorded), _current(bench, view), versions


def _shelves(bench: Bench, view: View) -> list[Shelf]:
    """The paths given at start, and the uploads or other archives that the view draws on."""
    names = [("open", name) for name in bench.paths.by_name]
    source = view.timeline.source
    lookup = bench.lookup
    for address in (view.address, source.alone, *(slot.alone for slot in source.recorded[:1])):
        if address and address.source and (address.source[0] == "upload" or "dump" in address.query):
            names.append(address.source)
    return [Shelf.named(kind, name, lookup) for kind, name in dict.fromkeys(names)]


def _stories(shelf: Shelf) -> Iterator[Entry]:
    for story in shelf.stories:
        if len(story.stages) > 1:
            span = f"{story.stages[0].label} to {story.stages[-1].label}"
            detail = f"{story.role} · {count(len(story.stages), 'stage')}, {span}"
            yield Entry(story.title, detail, shelf.address.changed(story=story.title))


def _files(shelf: Shelf) -> Iterator[Entry]:
    if not shelf.stories:
        yield Entry(shelf.title, "", shelf.address)
    for story in shelf.stories:
        for dump in story.stages:
            detail = f"✕ {dump.problem}" if dump.problem else f"{story.role} · {story.title}"
            yield Entry(
                dump.name, detail, shelf.address.changed(dump=dump.name), len(story.stages) > _SHORT_STORY
            )


def entries(bench: Bench, view: View) -> tuple[list[Entry], list[Entry]]:
    """The stories and the files on offer."""
    stories: list[Entry] = []
    files: list[Entry] = []
    for shelf in _shelves(bench, view):
        try:
            stories += _stories(shelf)
            files += _files(shelf)
        except passes.Error as error:
            files.append(Entry(shelf.title, f"✕ {error}", shelf.address))
    return stories, sorted(files, key=lambda each: each.is_stage)


def _current(bench: Bench, view: View) -> Address:
    """The address of what is open, as the menu writes it."""
    address = Address({key: value for key, value in view.address.query.items() if key in _IDENTIFYING_KEYS})
    if address.source is None or address.source[0] not in FILE_KEYS or "dump" in address.query:
        return address
    shelf = Shelf.named(*address.source, bench.lookup)
    if not shelf.stories:
        return address
    story = story_at(shelf, address)
    if len(story.stages) > 1:
        return address.changed(story=story.title)
    return address.changed(story=None, dump=story.stages[0].name)


def _section(heading: str, listed: list[Entry], action: str, current: Address | None = None) -> Children:
    items = [
        menu_item(each.title, each.detail, does(action, **each.address.query), each.address == current)
        for each in listed[:_LISTED]
    ]
    more = len(listed) - len(items)
    rest = [empty(f"… and {more:,} more. The address /?open=NAME opens any file.")] if more else []
    return [html.H2(heading), *items, *rest] if items else []


def _compare_menu(view: View, files: list[Entry]) -> html.Details:
    source = view.timeline.source
    recorded = [(source.input_label, source.alone), *((slot.label, slot.alone) for slot in source.recorded)]
    is_story = "compare" not in view.address.query and source.input_label
    stages = [Entry(label, "", alone) for label, alone in recorded if alone and is_story]
    listed = {str(each.address) for each in stages}
    browse = html.Button(
        [
            html.B("A file from this computer…"),
            html.Small("It is compared with the graph in the right pane."),
        ],
        id="compare-file",
        className="menu-item",
    )
    items = [
        browse,
        *_section("Stages", stages, "compare"),
        *_section("Files", [each for each in files if str(each.address) not in listed], "compare"),
    ]
    return menu("Compare with…", items, "wide", id="compare-menu")


def render(bench: Bench, view: View) -> Children:
    stories, files = entries(bench, view)
    shown = [
        Entry(each.title, each.description, Address({"example": each.name})) for each in examples.catalogue()
    ]
    current = _current(bench, view)
    items = [
        *_section("Stories", stories, "open", current),
        *_section("Files", [each for each in files if not each.is_stage], "open", current),
        *_section("Examples", shown, "open", current),
        *_section("Stages by themselves", [each for each in files if each.is_stage], "open", current),
    ]
    title = view.timeline.source.title
    label = html.Span(f"{shortened(title, 44)} ▾", title=title)
    return [menu(label, items, "wide", id="source-menu"), _compare_menu(view, files)]
