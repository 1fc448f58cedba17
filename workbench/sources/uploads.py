"""Uploaded and edited files, stored by content hash so that an address outlives the server."""

import hashlib
import io
import os
import re
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

import platformdirs

import passes
from passes._support import atomic

MAX_FILE_BYTES = 2 * 10**9
MAX_FOLDER_BYTES = 4 * 10**9
"""Past it, the files that were opened longest ago go."""

_DIGEST = re.compile(r"[0-9a-f]{32}")
_CHUNK_BYTES = 2**20
_BLOCK_BYTES = 4096
"""What even the smallest file takes on disk."""
_LONGEST_NAME = 255
_ABANDONED_SECONDS = 3600


class TooLarge(passes.Error):
    def __init__(self, limit: int) -> None:
        super().__init__(
            f"An upload may have up to {limit:,} bytes. Gzip the file, or name it on the command line."
        )


def default_folder() -> Path:
    return (
        Path(os.environ.get("PASS_WORKBENCH_CACHE") or platformdirs.user_cache_path("pass-workbench"))
        / "uploads"
    )


def name_of(key: str) -> str:
    """The name of a folder ends with a slash."""
    return key.partition("/")[2]


class Uploads:
    def __init__(
        self, folder: Path, max_folder_bytes: int = MAX_FOLDER_BYTES, max_file_bytes: int = MAX_FILE_BYTES
    ) -> None:
        self.max_file_bytes = max_file_bytes
        self._folder = folder
        self._max_folder_bytes = max_folder_bytes

    def store(self, content: bytes | IO[bytes], name: str) -> str:
        """Returns the key: the hash, a slash, and the name to show. The file appears whole or not at all."""
        stream, hashed = io.BytesIO(content) if isinstance(content, bytes) else content, hashlib.sha256()
        try:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with atomic.draft(self._folder, self._chunks(stream, hashed.update)) as written:
                digest = hashed.hexdigest()[:32]
                self._publish(written, self._folder / digest)
        except OSError as error:
            raise self._cannot_keep(name, error) from None
        self._trim(keep=digest)
        return f"{digest}/{name[-_LONGEST_NAME:]}"

    def store_packed(self, keys: Mapping[str, str], name: str) -> str:
        """Stores an archive of earlier uploads, which `keys` holds under their paths in it."""
        try:
            with tempfile.TemporaryFile(dir=self._folder) as file:
                with zipfile.ZipFile(file, "w") as archive:
                    for inner, key in sorted(keys.items()):
                        # A bare ZipInfo has a fixed date, so the same files always give the same key.
                        with (
                            self.path(key).open("rb") as source,
                            archive.open(zipfile.ZipInfo(inner), "w", force_zip64=True) as target,
                        ):
                            shutil.copyfileobj(source, target)
                file.seek(0)
                return self.store(file, name)
        except OSError as error:
            raise self._cannot_keep(name, error) from None

    def _cannot_keep(self, name: str, error: OSError) -> passes.Error:
        return passes.Error(f"Cannot keep {name} in {self._folder}: {error.strerror}.")

    def path(self, key: str) -> Path:
        digest, _, name = key.partition("/")
        path = self._folder / digest
        if not (_DIGEST.fullmatch(digest) and path.is_file()):
            raise passes.Error(f"{name or 'This upload'} is not on this server. Open the file again.")
        with suppress(OSError):
            os.utime(path)
        return path

    def _chunks(self, stream: IO[bytes], take_note: Callable[[bytes], None]) -> Iterator[bytes]:
        total = 0
        while chunk := stream.read(_CHUNK_BYTES):
            total += len(chunk)
            if total > self.max_file_bytes:
                raise TooLarge(self.max_file_bytes)
            take_note(chunk)
            yield chunk

    @staticmethod
    def _publish(draft: Path, path: Path) -> None:
        # Windows cannot replace a file that another visitor is reading, and its content is the same.
        if path.exists():
            os.utime(path)
        else:
            draft.replace(path)

    def _trim(self, keep: str) -> None:
        total = 0
        for path, stat in sorted(self._files(), key=lambda each: -each[1].st_mtime_ns):
            if _DIGEST.fullmatch(path.name):
                total += max(stat.st_size, _BLOCK_BYTES)
                goes = total > self._max_folder_bytes and path.name != keep
            else:
                goes = path.suffix == atomic.DRAFT_SUFFIX and time.time() - stat.st_mtime > _ABANDONED_SECONDS
            if goes:
                with suppress(OSError):
                    path.unlink()

    def _files(self) -> Iterator[tuple[Path, os.stat_result]]:
        for path in self._folder.glob("*"):
            with suppress(OSError):  # another visitor's upload may just have removed it
                yield path, path.stat()
