"""The paths given at start. Nothing outside them can be named."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import passes
from passes._support.confinement import real_path_in
from workbench.sources.picked import without_side_files
from workbench.sources.versions import Versions


class GivenPaths:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.given = tuple(without_side_files([path.resolve() for path in paths]))
        self.versions = Versions()
        self.by_name: Mapping[str, Path] = {self.name_of(path): path for path in self.given}

    def add(self, path: Path) -> str:
        """Lets one more path be named, and returns its name. The others keep theirs."""
        path = path.resolve()
        name = path.name if self.by_name.get(path.name, path) == path else path.as_posix()
        self.by_name = {**self.by_name, name: path}
        return name

    def name_of(self, path: Path) -> str:
        """The shortest ending that tells a given path from the others, such as ``old/model.onnx``."""
        others = set(self.given) - {path}
        for length in range(1, len(path.parts)):
            if all(other.parts[-length:] != path.parts[-length:] for other in others):
                return "/".join(path.parts[-length:])
        return path.as_posix()

    def find(self, name: str) -> Path:
        """A given path by its name, or something in a given folder, with or without the folder's name."""
        if name in self.by_name:
            return self.by_name[name]
        inner = [
            (root, name.removeprefix(f"{label}/"))
            for label, root in self.by_name.items()
            if name.startswith(f"{label}/")
        ]
        for root, rest in (*inner, *((root, name) for root in self.given)):
            if self.versions.is_deleted(root / rest):
                return root / rest
            try:
                inside = real_path_in(root, rest)
                if inside and (inside.is_file() or inside.is_dir()):
                    return inside
            except (OSError, ValueError):
                continue
        raise passes.Error(f"There is no file {name!r} under the paths given at start.")
