"""A file, a folder or an archive that an address names, and the stories in it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import passes
from passes import Dump, Story
from passes._support.errors import within
from passes._support.lazy import cached_property
from workbench.documents.files import read_text
from workbench.runtime.jobs import report
from workbench.sources.lookup import Lookup
from workbench.state.address import Address

FILE_KEYS = ("open", "upload")
_BYTES_PER_NODE = 1000
_Document = TypeVar("_Document")


@dataclass(frozen=True)
class OpenedPath:
    address: Address
    title: str
    path: Path
    lookup: Lookup

    @classmethod
    def named(cls, kind: str, name: str, lookup: Lookup) -> "OpenedPath":
        """`kind` is one of `FILE_KEYS`."""
        if kind == "upload":
            title = name.partition("/")[2] or "Upload"
            return cls(Address({kind: name}), title, lookup.uploads.path(name), lookup)
        return cls(Address({kind: name}), name, lookup.paths.find(name), lookup)

    @cached_property
    def key(self) -> str:
        """An upload is named by its content. A folder's key changes as files come and go at its top."""
        return self.address.get("upload") or _version(self.path)

    def key_of(self, dump: Dump) -> str:
        return _version(self.path / dump.name) if self._is_folder else f"{self.key}/{dump.name}"

    @cached_property
    def stories(self) -> list[Story]:
        """Empty for a plain file. A folder is walked once, and again only when its key changes."""
        found = self.lookup.cache.get(("stories", self.key), self._list, _cost)
        if isinstance(found, str):
            raise passes.Error(found)
        return found

    def document(self, read: Callable[[str, str], _Document]) -> _Document:
        """What `read` makes of the file's text and its title. Each version of the file is read once."""

        def compute() -> _Document:
            with within(self.title):
                text = read_text(self.path)
            return read(text, self.title)

        cost = 1 + self.path.stat().st_size // _BYTES_PER_NODE
        return self.lookup.cache.get(("document", self.key), compute, lambda _: cost)

    @cached_property
    def _is_folder(self) -> bool:
        return self.path.is_dir()

    def _list(self) -> list[Story] | str:
        """The stories, or the error's text. An error takes as long to find, so it is cached too."""
        report(f"Looking through {self.title}")
        try:
            found = passes.stories(self.path)
        except passes.Error as error:
            return str(error).replace(str(self.path), self.title)
        names = [dump.name for story in found for dump in story.stages]
        return [] if not self._is_folder and names == [self.path.name.lstrip(".")] else found


def _version(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return str(path)
    return f"{path} {stat.st_mtime_ns} {stat.st_size}"


def _cost(found: list[Story] | str) -> int:
    return 1 if isinstance(found, str) else 1 + sum(len(story.stages) for story in found)
