"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SUFFIX = ".part"


@contextmanager
def draft(folder: Path, chunks: Iterable[bytes]) -> Iterator[Path]:
    """A hidden file with this content, safely on disk. Unless the block renames it, it is removed."""
    path = folder / f".{secrets.token_hex(8)}{SUFFIX}"
    try:
        with path.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        yield path
    finally:
        with suppress(OSError):
            path.unlink()
