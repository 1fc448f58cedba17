"""Uploaded and edited files, stored by content hash so that an address outlives the server."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

import passes

MAX_BYTES = 4 * 2**30
"""Of the whole folder. Past it, the files that were opened longest ago go."""


def default_folder() -> Path:
    return (
        Path(os.environ.get("PASS_WORKBENCH_CACHE") or platformdirs.user_cache_path("pass-workbench"))
        / "uploads"
    )


class Uploads:
    def __init__(self, folder: Path, max_bytes: int = MAX_BYTES) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def store(self, data: bytes, name: str) -> str:
        """Returns the key: the hash, a slash, and the name to show."""
        digest = hashlib.sha256(data).hexdigest()[:32]
        try:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.NamedTemporaryFile(dir=self._folder, prefix=".", delete=False) as unfinished:
                unfinished.write(data)
            Path(unfinished.name).replace(self._folder / digest)
        except OSError as error:
            raise passes.Error(f"Cannot keep {name} in {self._folder}: {error.strerror}.") from None
        self._trim(keep=digest)
        return f"{digest}/{name}"

    def path(self, key: str) -> Path:
        digest, _, name = key.partition("/")
        path = self._folder / digest
        if not (re.fullmatch(r"[0-9a-f]{32}", digest) and path.is_file()):
            raise passes.Error(f"{name or 'This upload'} is not on this server. Open the file again.")
        with suppress(OSError):
            os.utime(path)
        return path

    def _trim(self, keep: str) -> None:
        with suppress(OSError):
            newest_first = sorted(
                ((path.stat(), path) for path in self._folder.iterdir()), key=lambda each: -each[0].st_mtime
            )
            total = 0
            for stat, path in newest_first:
                total += stat.st_size
                if total > self._max_bytes and path.name != keep:
                    path.unlink(missing_ok=True)
