"""The page's address. The browser holds nothing else, so a reload, Back or a link restores the page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, urlencode

from passes import Error, did_you_mean
from workbench.state.keys import KEYS, NESTING_KEYS, SOURCE_KINDS, Lifetime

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


@dataclass(frozen=True)
class Address:
    """The query of the page's URL. `KEYS` lists the keys that it can have."""

    query: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, search: str) -> "Address":
        return cls(dict(parse_qsl(search.removeprefix("?"), keep_blank_values=True)))

    @classmethod
    def typed(cls, text: str) -> "Address":
        """As given to a command: the query, or the page's whole URL. An unknown key is an error."""
        address = cls.parse(re.sub(r"^(https?://[^?]*|/)", "", text.strip())).changed(token=None)
        for key in address.query.keys() - KEYS:
            raise Error(f"An address has no key {key!r}.{did_you_mean(key, KEYS)}")
        return address

    def __str__(self) -> str:
        return "?" + urlencode(self.query, safe=",/{}=():")

    @property
    def nested(self) -> str:
        """As the value of a key in another address."""
        return str(self).removeprefix("?")

    @property
    def inner(self) -> dict[str, list["Address"]]:
        """The addresses that this one holds, by their keys."""
        return {
            key: list(map(Address.parse, self.query[key].split("\n")))
            for key in NESTING_KEYS
            if key in self.query
        }

    def get(self, key: str, default: str = "") -> str:
        return self.query.get(key, default)

    def changed(self, /, **changes: object) -> "Address":
        """With these keys set, or removed where the value is None."""
        query = {**self.query, **changes}
        return replace(self, query={key: str(value) for key, value in query.items() if value is not None})

    def only(self, *lifetimes: Lifetime) -> "Address":
        """With just the keys that have one of these lifetimes."""
        return Address({key: value for key, value in self.query.items() if KEYS.get(key) in lifetimes})

    def without(self, *lifetimes: Lifetime) -> "Address":
        """With the keys that have one of these lifetimes removed."""
        return Address({key: value for key, value in self.query.items() if KEYS.get(key) not in lifetimes})

    def with_preferences_of(self, other: "Address") -> "Address":
        """For an address that opens something else, coming from `other`."""
        return self.changed(**other.only(Lifetime.PREFERENCE).query)

    @property
    def source(self) -> tuple[str, str] | None:
        return next(((key, self.query[key]) for key in SOURCE_KINDS if key in self.query), None)

    @property
    def pipeline(self) -> str | None:
        """None leaves it to the source."""
        return self.query.get("p")

    @property
    def position(self) -> Position | None:
        return Position.parse(self.query["at"]) if "at" in self.query else None

    def number(self, key: str) -> int | None:
        return int(self.get(key)) if re.fullmatch(r"[0-9]{1,12}", self.get(key)) else None

    @property
    def as_reference(self) -> "Address":
        """Without the keys that do not help to name a graph, for use inside another address."""
        return self.without(Lifetime.PREFERENCE, Lifetime.SELECTION, Lifetime.FORM)
