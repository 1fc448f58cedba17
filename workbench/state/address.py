"""The address of a view. It is all that the browser holds, so a reload, Back or a link restores the view."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, urlencode

INPUT, RESULT = -1, -2


@dataclass(frozen=True, slots=True)
class Position:
    """A place in a run. Without a step it is the whole pass; without a phase, the whole step."""

    stage: int = INPUT
    step: int | None = None
    phase: int | None = None

    def __str__(self) -> str:
        if self.stage < 0:
            return "input" if self.stage == INPUT else "result"
        return ".".join(str(each + 1) for each in (self.stage, self.step, self.phase) if each is not None)

    @classmethod
    def parse(cls, text: str) -> "Position":
        """``input``, ``result``, or pass, step and phase counted from 1, as in ``4.1.2``."""
        if re.fullmatch(r"[1-9][0-9]{0,8}(\.[1-9][0-9]{0,8}){0,2}", text):
            return cls(*(int(each) - 1 for each in text.split(".")))
        return cls(RESULT if text == "result" else INPUT)


SOURCE_KEYS = ("example", "open", "upload", "compare", "inside", "pipelines", "lesson")
"""The keys that name a source. `sources.kinds` has the function that finds each."""
VEIL = "veil"
"""The key that hides the After side while a lesson waits for a prediction."""


@dataclass(frozen=True)
class Address:
    """The query of the page's URL. Panels may keep their own keys in it."""

    query: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, search: str) -> "Address":
        return cls(dict(parse_qsl(search.removeprefix("?"), keep_blank_values=True)))

    def __str__(self) -> str:
        return "?" + urlencode(self.query, safe=",/{}=():")

    @property
    def nested(self) -> str:
        """As the value of a key in another address."""
        return str(self).removeprefix("?")

    def get(self, key: str, default: str = "") -> str:
        return self.query.get(key, default)

    def changed(self, **changes: object) -> "Address":
        """With these keys set, or removed where the value is None."""
        query = {**self.query, **changes}
        return replace(self, query={key: str(value) for key, value in query.items() if value is not None})

    @property
    def source(self) -> tuple[str, str] | None:
        return next(((key, self.query[key]) for key in SOURCE_KEYS if key in self.query), None)

    @property
    def pipeline(self) -> str | None:
        """None leaves it to the source."""
        return self.query.get("p")

    @property
    def position(self) -> Position | None:
        return Position.parse(self.query["at"]) if "at" in self.query else None

    def number(self, key: str) -> int | None:
        return int(self.get(key)) if re.fullmatch(r"[0-9]{1,12}", self.get(key)) else None
