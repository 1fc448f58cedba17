"""The files in a folder, a zip or a tar archive, which is read where it lies."""

import lzma
import os
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from passes._support.cancelling import with_checkpoints
from passes._support.confinement import real_path_in
from passes._support.errors import FileError
from passes.files import limits, refusals, unpack
from passes.files.content import HEAD_BYTES
from passes.files.disk import system_errors
from passes.files.side_files import Folder, PackedFile, PackedFolder

_TAIL_BYTES = 4096
_ARCHIVE_FAULTS = (
    zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error,
    EOFError, OSError, ValueError, RuntimeError, OverflowError,
)  # fmt: skip


@dataclass(frozen=True)
class Member:
    name: str
    """Its path within the folder or archive, with ``/`` between the parts."""
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    folder: Folder | None = None
    """Where its side files are."""
    known_head: bytes = b""
    known_tail: bytes = b""
    """Both are taken while an archive is listed, where going back for them would be slow."""

    def read(self) -> bytes:
        limits.check(self.size, limits.MAX_BYTES, "bytes")
        with self.open() as stream:
            return unpack.read_all(stream)

    def head(self) -> bytes:
        """The start of the content, after gzip."""
        return unpack.gunzip_head(self._raw_head(), HEAD_BYTES)

    def tail(self) -> bytes:
        """The end of the content, after gzip."""
        if self._raw_head().startswith(unpack.GZIP_MAGIC):
            return unpack.gunzip(self.read())[-_TAIL_BYTES:]
        if self.known_tail:
            return self.known_tail
        with self.open() as stream:
            return _read_tail(stream, self.size)

    def _raw_head(self) -> bytes:
        if self.known_head:
            return self.known_head
        with self.open() as stream:
            return stream.read(HEAD_BYTES)


def _read_tail(stream: IO[bytes], size: int) -> bytes:
    stream.seek(max(size - _TAIL_BYTES, 0))
    return stream.read(_TAIL_BYTES)


def members(path: Path) -> list[Member]:
    """A file that is no archive is its own only member."""
    found, unpacked = [], 0
    with system_errors(path):
        is_folder = path.is_dir()
        for member in with_checkpoints(_in_folder(path) if is_folder else _in_file(path)):
            found.append(member)
            unpacked += 0 if is_folder else member.size
            limits.check(len(found), limits.MAX_FILES, "files")
            limits.check(unpacked, limits.MAX_ARCHIVE_BYTES, "bytes after unpacking")
    packed = {each.name: PackedFile(each.size, each.open) for each in found}
    return [
        each if each.folder else replace(each, folder=PackedFolder(each.name.rpartition("/")[0], packed))
        for each in found
        if not any(map(_is_hidden, each.name.split("/")))
    ]


def is_archive(path: Path) -> bool:
    """A pipe is none, since looking would use up its start."""
    if not path.is_file():
        return False
    with path.open("rb") as stream, suppress(FileError):
        return _lister(unpack.gunzip_head(stream.read(HEAD_BYTES), HEAD_BYTES)) is not None
    return False


def _is_hidden(part: str) -> bool:
    return (part.startswith(".") and part != "..") or part == "__MACOSX"


def _in_folder(root: Path) -> Iterator[Member]:
    next(root.iterdir(), None)  # os.walk would pass over an unreadable root in silence
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
        for path in (Path(folder, name) for name in names):
            size = path.stat().st_size if os.path.isfile(path) else 0  # noqa: PTH113 (Path's own can raise)
            yield Member(
                path.relative_to(root).as_posix(), size, partial(_open_file, path, root), path.parent
            )


@contextmanager
def _open_file(path: Path, root: Path | None = None) -> Iterator[IO[bytes]]:
    with system_errors(path):
        real = real_path_in(root, path.relative_to(root)) if root else path
        if real is None:
            raise FileError("This is a link that leads out of the folder.")
        if real.exists() and not real.is_file():
            raise FileError("This is not an ordinary file.")
        with real.open("rb") as stream:
            yield stream


def _in_file(path: Path) -> Iterator[Member]:
    itself = Member(path.name.lstrip("."), path.stat().st_size, partial(_open_file, path), path.parent)
    head = itself.head()
    if refusals.is_pytorch(head):
        raise FileError(refusals.PYTORCH)
    yield from lister(path) if (lister := _lister(head)) else [itself]


def _lister(head: bytes) -> Callable[[Path], Iterator[Member]] | None:
    """For the kind of archive that starts so."""
    if head.startswith(b"PK") and refusals.is_archive(head):
        return _in_zip
    return _in_tar if refusals.is_archive(head) or head.startswith((b"BZh", b"\xfd7zXZ")) else None


def _in_zip(path: Path) -> Iterator[Member]:
    with _archive_errors(), zipfile.ZipFile(path) as archive:
        for info in archive.infolist():
            if info.filename.endswith("/"):
                continue
            member = _archive_member(info.filename, info.file_size, partial(_open_in_zip, path, info))
            # A bad member is reported when it is opened by itself.
            with suppress(*_ARCHIVE_FAULTS), archive.open(info) as stream:
                if not _escapes(member.name):
                    member = replace(member, known_head=stream.read(HEAD_BYTES))
            yield member


@contextmanager
def _open_in_zip(path: Path, info: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if info.flag_bits & 1:
        raise FileError("The archive is protected by a password. Unpack it first.")
    with _archive_errors(), zipfile.ZipFile(path) as archive, archive.open(info) as stream:
        yield stream


def _in_tar(path: Path) -> Iterator[Member]:
    with _archive_errors(), tarfile.open(path) as archive:
        for info in archive:
            limits.check(info.offset_data + info.size, limits.MAX_ARCHIVE_BYTES, "bytes after unpacking")
            if info.isdir():
                continue
            member = _archive_member(info.name, info.size, partial(_open_in_tar, path, info))
            if info.isfile() and not _escapes(member.name) and (stream := archive.extractfile(info)):
                head = stream.read(HEAD_BYTES)
                tail = _read_tail(stream, info.size) if info.size > len(head) + _TAIL_BYTES else b""
                member = replace(member, known_head=head, known_tail=tail or head + stream.read())
            yield member


@contextmanager
def _open_in_tar(path: Path, info: tarfile.TarInfo) -> Iterator[IO[bytes]]:
    with _archive_errors(), tarfile.open(path) as archive:
        stream = archive.extractfile(info) if info.isfile() else None
        if stream is None:
            raise FileError("This is a link or a device, not an ordinary file.")
        yield stream


def _archive_member(name: str, size: int, open: Callable[[], AbstractContextManager[IO[bytes]]]) -> Member:
    # Windows' own archiver writes backslashes.
    name = PurePosixPath(name.replace("\\", "/")).as_posix()
    return Member(name, size, _refuse_escape if _escapes(name) else open)


def _escapes(name: str) -> bool:
    return name.startswith("/") or ".." in name.split("/")


def _refuse_escape() -> AbstractContextManager[IO[bytes]]:
    raise FileError("Its name leads out of the archive.")


@contextmanager
def _archive_errors() -> Iterator[None]:
    try:
        yield
    except _ARCHIVE_FAULTS as error:
        cause = str(error).partition("\n")[0].rstrip(".:") or "it ends too early"
        raise FileError(f"The archive is cut off or damaged: {cause}.") from None
