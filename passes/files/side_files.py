"""The files in which a model keeps its weights. They lie in its folder, on disk or within an archive."""

import os
import posixpath
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from passes._support.cancelling import checkpoint, with_checkpoints
from passes._support.confinement import real_path_in
from passes._support.errors import FileError, within
from passes._support.watching import announce_side_file
from passes.files.unpack import CHUNK_BYTES

_OUTSIDE = "lies outside the model's folder"
_ON_DISK: weakref.WeakSet["_OnDisk"] = weakref.WeakSet()
_LOCK = threading.Lock()


class PackedFile(NamedTuple):
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True, eq=False)
class PackedFolder:
    name: str
    files: Mapping[str, PackedFile]
    """All of the archive's, by their paths in it."""


Folder = Path | PackedFolder


class SideFile:
    """A file of weights as it was when the model was read. Only one without a `fault` can be read."""

    def __init__(self, location: str, size: int = 0, fault: str = "") -> None:
        self.location, self.size, self.fault = location, size, fault

    def holds(self, offset: int, size: int) -> bool:
        return not self.fault and 0 <= offset <= self.size - size

    def read(self, offset: int, size: int) -> bytes:
        checkpoint()
        try:
            return self._read(offset, size)
        except OSError as error:
            raise FileError(f"The weights in {self.location!r} cannot be read: {error.strerror}.") from None

    def _read(self, offset: int, size: int) -> bytes:
        raise FileError(f"The side file {self.location!r} {self.fault}.")


def find(folder: Folder | None, location: str, model: str = "") -> SideFile:
    """`model` is the name of the file that refers to it."""
    if folder is None:
        return SideFile(location, fault="did not come with the model")
    if isinstance(folder, PackedFolder):
        inner = posixpath.normpath(location)
        if inner.startswith(("/", "../")):
            return SideFile(location, fault=_OUTSIDE)
        packed = folder.files.get(posixpath.join(folder.name, inner))
        return _InArchive(location, packed) if packed else SideFile(location, fault="is missing")
    announce_side_file(folder / location)
    try:
        if (path := real_path_in(folder, location)) and path.is_file():
            return _OnDisk(location, path, model)
        fault = "is not an ordinary file" if path else _OUTSIDE
    except FileNotFoundError:
        fault = "is missing"
    except (OSError, ValueError, RuntimeError):
        fault = "cannot be read"
    return SideFile(location, fault=fault)


class _OnDisk(SideFile):
    def __init__(self, location: str, path: Path, model: str) -> None:
        with path.open("rb") as stream:
            self._version = _version(stream)
        super().__init__(location, self._version[0])
        self.path, self.model = path, model
        self.held: IO[bytes] | None = None
        with _LOCK:
            _ON_DISK.add(self)

    def _read(self, offset: int, size: int) -> bytes:
        with _LOCK, nullcontext(self.held) if self.held else self.path.open("rb") as stream:
            if _version(stream) != self._version:
                raise FileError(f"The weights in {self.location!r} have changed since the model was opened.")
            stream.seek(offset)
            return stream.read(size)


def _version(stream: IO[bytes]) -> tuple[int, int]:
    status = os.fstat(stream.fileno())
    return status.st_size, status.st_mtime_ns


def models_in(path: Path) -> set[str]:
    """The file names of the open models that read their weights from there."""
    with _LOCK:
        return {each.model for each in _ON_DISK if each.path == path and not each.held}


def keep_readable(path: Path) -> None:
    """Before the file is replaced: graphs that were read from it go on reading what it holds now."""
    with _LOCK:
        for each in _ON_DISK:
            if each.path == path and not each.held:
                each.held = path.open("rb")
                weakref.finalize(each, each.held.close)


class _InArchive(SideFile):
    """A seek in compressed data starts over, so a file of many tensors is unpacked to a temporary one."""

    def __init__(self, location: str, packed: PackedFile) -> None:
        super().__init__(location, packed.size)
        self._packed = packed
        self._unpacked: IO[bytes] | None = None
        self._lock = threading.Lock()

    def _read(self, offset: int, size: int) -> bytes:
        if size == self.size:
            return b"".join(self._chunks())
        with self._lock:
            if self._unpacked is None:
                file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
                weakref.finalize(self, file.close)
                file.writelines(with_checkpoints(self._chunks()))
                self._unpacked = file
            self._unpacked.seek(offset)
            return self._unpacked.read(size)

    def _chunks(self) -> Iterator[bytes]:
        with within(self.location), self._packed.open() as stream:
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk
