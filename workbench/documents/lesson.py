"""What a lesson consists of."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

from passes import Graph
from passes._support.errors import within

PORT = re.compile(r"(in|out)(?:put)? ?([0-9]{1,6})", re.IGNORECASE)


@dataclass(frozen=True)
class Setting:
    """A ``key: value`` line."""

    value: str
    place: str
    """The file and the line."""

    def locating_errors(self) -> AbstractContextManager[None]:
        """An error within is reported at this line."""
        return within(self.place)


@dataclass(frozen=True)
class Stop:
    title: str
    settings: Mapping[str, Setting]
    text: tuple[str, ...]
    """Paragraphs."""
    explanation: tuple[str, ...]
    """The paragraphs after the question, which are shown with the answer."""

    @property
    def asks(self) -> bool:
        return "ask" in self.settings

    @property
    def tab(self) -> str | None:
        """Its key, though the lesson may write ``Why not``."""
        return self.settings["tab"].value.lower().replace(" ", "-") if "tab" in self.settings else None

    @property
    def port(self) -> str | None:
        """As the address has it, such as ``in0``."""
        match = PORT.fullmatch(self.settings["port"].value) if "port" in self.settings else None
        return f"{match[1].lower()}{int(match[2])}" if match else None


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    load: Callable[[], Graph]
    pipeline: Setting
    stops: tuple[Stop, ...]
    edition: str
    """Changes with the text."""
