"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from passes._support.terminating import unwinding_on_signals

DRAFT_SUFFIX = ".part"


@contextmanager
def draft(folder: Path, chunks: Iterable[bytes], like: Path | None = None) -> Iterator[Path]:
    """A hidden file with this content, safely on disk. Unless the block renames it, it is removed.

    If the file `like` exists, the draft has its mode from the start, so private content is never exposed.
    """
    path = folder / f".{secrets.token_hex(8)}{DRAFT_SUFFIX}"
    with unwinding_on_signals():
        try:
            with path.open("xb") as stream:
                if like and like.exists():
                    shutil.copymode(like, path)
                stream.writelines(chunks)
                stream.flush()
                os.fsync(stream.fileno())
            yield path
        finally:
            with suppress(OSError):
                path.unlink()


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """Write a file, or the one that a link leads to. A file that is replaced keeps its mode."""
    target = Path(os.path.realpath(path))
    with draft(target.parent, chunks, like=target) as written:
        written.replace(target)
