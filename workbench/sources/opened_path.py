"""A file, a folder or an archive that an address names, and the stories in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import passes
from passes import Dump, Graph, Story
from passes._support.errors import within
from passes._support.lazy import cached_property
from workbench.documents.files import kind_of, read_text
from workbench.runtime.jobs import report
from workbench.sources.lookup import Lookup
from workbench.sources.uploads import name_of
from workbench.state.address import Address
from workbench.wording import byte_size

FILE_KEYS = ("open", "upload")
_BYTES_PER_NODE = 1000
_HASH_DIGITS = 6
_Document = TypeVar("_Document")
_Part = TypeVar("_Part", Dump, Story)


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
            title = name_of(name) or "Upload"
            return cls(Address({kind: name}), title, lookup.uploads.path(name), lookup)
        return cls(Address({kind: name}), name, lookup.paths.find(name), lookup)

    @property
    def is_upload(self) -> bool:
        return "upload" in self.address.query

    @property
    def origin(self) -> tuple[str, str, str]:
        """What may tell it from another of the same name, the plainest first."""
        if not self.is_upload:
            return self.title, self.title, self.title
        return self.title, byte_size(self.path.stat().st_size), f"#{self.path.name[:_HASH_DIGITS]}"

    @cached_property
    def key(self) -> str:
        """Changes with the content."""
        return self.address.get("upload") or self.lookup.paths.versions.of(self.path)

    def key_of(self, dump: Dump) -> str:
        if self.is_folder:
            return self.lookup.paths.versions.of(self.path / dump.name)
        return f"{self.key}/{dump.name}"

    def is_deleted(self, dump: Dump | None = None) -> bool:
        return self.lookup.paths.versions.is_deleted(self._file_of(dump))

    def load(self, dump: Dump | None = None) -> Graph:
        """The graph in a plain file, or in one dump of a folder or an archive."""
        if self.is_upload:
            return dump.load() if dump else passes.from_bytes(self.path.read_bytes(), self.title)
        read = dump.load if dump else partial(passes.load, self.path)
        return self.lookup.paths.versions.load(self._file_of(dump), read)

    @cached_property
    def document_kind(self) -> str | None:
        """A lesson or a workspace, if it is either."""
        return self.lookup.cache.get(("document kind", self.key), partial(kind_of, self.path), lambda _: 1)

    @cached_property
    def stories(self) -> list[Story]:
        """Empty for a plain file. A folder is listed once, and again only when its key changes."""
        cache = self.lookup.cache
        found = cache.get(("stories", self.key), self._list, _cost)
        if not isinstance(found, str):
            cache.put(("last stories", self.path), found, _cost(found))
            return found
        # A folder that is emptied for the next compile stays open until that writes its first dump.
        if self.is_folder and (last := cache.peek(("last stories", self.path))):
            return list(last)
        raise passes.Error(found)

    @property
    def dumps(self) -> list[Dump]:
        return [dump for story in self.stories for dump in story.stages]

    @property
    def is_one_graph(self) -> bool:
        """A graph file, or a folder or an archive with just one, such as a model with its side files."""
        return not self.document_kind and len(self.dumps) <= 1

    def dump(self, name: str) -> Dump:
        return self._remembered("graph file", name, [each for each in self.dumps if each.name == name])

    def story(self, title: str) -> Story:
        """A title gains its folder's name when dumps appear in a second one, so the files count too."""
        same = [each for each in self.stories if each.title == title]
        if not same:
            files = {dump.name for dump in self._remembered("story", title, same).stages}
            same = [each for each in self.stories if each.stages[0].name in files]
        return self._remembered("story", title, same)

    def document(self, read: Callable[[str, str], _Document]) -> _Document:
        """What `read` makes of the file's text and its title. Each version of the file is read once."""

        def compute() -> _Document:
            with within(self.title):
                text = read_text(self.path)
            return read(text, self.title)

        cost = 1 + self.path.stat().st_size // _BYTES_PER_NODE
        return self.lookup.cache.get(("document", self.key), compute, lambda _: cost)

    @cached_property
    def is_folder(self) -> bool:
        return self.lookup.paths.versions.is_folder(self.path)

    def _file_of(self, dump: Dump | None) -> Path:
        return self.path / dump.name if dump and self.is_folder else self.path

    def _remembered(self, what: str, name: str, found: list[_Part]) -> _Part:
        """The first that was found. What has been deleted since it was opened stays open."""
        key = ("last seen", self.path, what, name)
        if found:
            self.lookup.cache.put(key, found[0], 1)
        last: _Part | None = found[0] if found else self.lookup.cache.peek(key)
        if last is None:
            raise passes.Error(f"{self.title} has no {what} {name!r}.")
        return last

    def _list(self) -> list[Story] | str:
        """The stories, or the error's text. An error takes as long to find, so it is cached too."""
        report(f"Looking through {self.title}")
        try:
            found = passes.stories(self.path)
        except passes.Error as error:
            return str(error).replace(str(self.path), self.title)
        names = [dump.name for story in found for dump in story.stages]
        return [] if not self.is_folder and names == [self.path.name.lstrip(".")] else found


def _cost(found: list[Story] | str) -> int:
    return 1 if isinstance(found, str) else 1 + sum(len(story.stages) for story in found)
