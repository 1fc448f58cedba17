"""The lessons that come with the workbench. A new file in shipped/ is found by itself."""

from functools import cache
from pathlib import Path

import passes
from passes import did_you_mean
from workbench.documents import files as documents
from workbench.documents import lesson_reader
from workbench.documents.lesson import Lesson
from workbench.lessons.queries import parse_query

_FOLDER = Path(__file__).with_name("shipped")


def read(text: str, name: str) -> Lesson:
    """A lesson whose questions the engine knows how to answer. `name` is for messages."""
    lesson = lesson_reader.read(text, name)
    for stop in lesson.stops:
        if query := stop.settings.get("answer"):
            with query.locating_errors():
                parse_query(query.value)
    return lesson


@cache
def shipped() -> dict[str, Lesson]:
    """By name. The number that a file's name starts with only gives the order."""
    return {
        path.stem.partition("-")[2]: read(documents.read_text(path), path.name)
        for path in sorted(_FOLDER.glob("*.md"))
    }


def find(name: str) -> Lesson:
    if name not in shipped():
        raise passes.Error(f"There is no lesson {name!r}.{did_you_mean(name, shipped())}")
    return shipped()[name]
