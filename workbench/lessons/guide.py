"""A lesson as a source. Its guide is all that the resolver and the exports see of it."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

from workbench.documents.lesson import Lesson
from workbench.lessons import library
from workbench.lessons.stops import current_stop, enter, stop_address
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import OpenedPath
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.state.source import Guide, Source


@dataclass(frozen=True)
class LessonGuide(Guide):
    lesson: Lesson
    lookup: Lookup

    has_stops = True

    def complete(self, source: Source, address: Address) -> Address:
        entered = enter(partial(self.lookup.resolve_in, source), self.lesson, address)
        return entered if "lesson" in address.query else entered.changed(edition=self.lesson.edition)

    def is_outdated(self, address: Address) -> bool:
        return address.get("edition", self.lesson.edition) != self.lesson.edition

    def mentioned(self, address: Address) -> list[str]:
        stop = current_stop(self.lesson, address)
        question = stop.settings["ask"].value if stop.asks else ""
        return re.findall("`([^`]+)`", " ".join((*stop.text, question)))

    def stops(self, source: Source, address: Address) -> list[Address]:
        """A stop that asks a question comes twice: with its After side hidden, and then shown."""
        found = []
        for number, stop in enumerate(self.lesson.stops, 1):
            there = self.complete(source, stop_address(address, number))
            found += [there, there.changed(veil=None)] if stop.asks else [there]
        return found


def lesson_of(state: PageState) -> Lesson | None:
    guide = state.timeline.source.guide
    return guide.lesson if isinstance(guide, LessonGuide) else None


def find(address: Address, lookup: Lookup) -> Source:
    """A lesson that comes with the workbench: ``lesson`` holds its name."""
    name = address.get("lesson")
    return replace(_source(library.find(name), address.source, lookup), flags=("--lesson", name))


def in_file(opened: OpenedPath, _: Address) -> Source:
    return _source(opened.document(library.read), opened.key, opened.lookup)


def _source(lesson: Lesson, key: Hashable, lookup: Lookup) -> Source:
    guide = LessonGuide(lesson, lookup)
    return Source(key, lesson.title, lesson.load, lesson.pipeline.value, lesson.summary, guide=guide)
