"""Where a graph comes from: an example, an upload, or a file under the paths given at start."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

import passes
from passes import Graph, Stage, examples
from workbench.state.address import Address
from workbench.state.jobs import Job
from workbench.state.uploads import Uploads


@dataclass(frozen=True)
class Slot:
    """A stage that is computed when it is first wanted, from the graph that the one before it left."""

    key: Hashable
    label: str
    compute: Callable[[Graph, Job], Stage]
    group: tuple[passes.Pass, ...] = ()
    """Its passes; none if it was recorded and is only read."""


@dataclass(frozen=True)
class Source:
    key: Hashable
    """Changes whenever the content may have."""
    title: str
    load: Callable[[], Graph]
    pipeline: str = ""
    description: str = ""
    opens_at: str | None = None
    """The pass whose first step is shown first, or if empty the first step of all. None shows the input."""
    recorded: tuple[Slot, ...] = ()
    """Stages that come before the pipeline's."""


class Sources:
    def __init__(self, paths: Sequence[Path], uploads: Uploads) -> None:
        self.paths = tuple(path.resolve() for path in paths)
        self._uploads = uploads

    def start(self) -> Address:
        """What opens when the address names no source."""
        if self.paths and (names := self.file_names()):
            return Address({"open": names[0]})
        return Address({"example": examples.catalogue()[0].name})

    def file_names(self) -> list[str]:
        """What ``?open=`` can name."""
        names: list[str] = []
        for path in self.paths:
            inside = (each.relative_to(path).as_posix() for each in sorted(path.rglob("*")) if each.is_file())
            names += inside if path.is_dir() else [path.name]
        return names

    def find(self, kind: str, name: str) -> Source:
        if kind == "example":
            example = examples.find(name)
            return Source(
                (kind, name),
                example.title,
                example.build,
                example.pipeline,
                example.description,
                example.opens_at,
            )
        if kind == "upload":
            path, title = self._uploads.path(name), name.partition("/")[2] or "Upload"
            return Source((kind, name), title, lambda: passes.read(path.read_bytes(), title))
        path = self._file(name)
        stat = path.stat()
        return Source((path, stat.st_mtime_ns, stat.st_size), name, lambda: passes.load(path))

    def _file(self, name: str) -> Path:
        for path in self.paths:
            if path.name == name and path.is_file():
                return path
            try:
                inside = (path / name).resolve()
                if inside.is_relative_to(path) and inside.is_file():
                    return inside
            except (OSError, ValueError):
                continue
        raise passes.Error(f"There is no file {name!r} under the paths given at start.")
