"""Lessons and workspaces as text. Like graphs, they are told by their content and not by their name."""

import gzip
import re
import zlib
from pathlib import Path
from typing import Literal

import passes
from passes._support import json_text
from passes._support.text import decode, decode_head

MAX_BYTES = 512 * 2**20
_HEAD_BYTES = 16_384
_GZIP_MAGIC = b"\x1f\x8b"
_BINARY = re.compile(r"[^\x00-\x08]{0,200}[\x00-\x08]")

# One that lacks its version line is known by its graph or its stops, and the reader says what it lacks.
_LESSON = re.compile(
    r"^[^\S\n]*(lesson\s*:|(example\s*:|```).*^##\s|##\s.*^(pass|select|ask)\s*:)",
    re.MULTILINE | re.IGNORECASE | re.DOTALL,
)


def kind_of(path: Path) -> Literal["lesson", "workspace"] | None:
    """None for any other file, and for one that cannot be read: the graph readers will say why."""
    try:
        head = _read(path, _HEAD_BYTES)
    except passes.Error:
        return None
    text = decode_head(head)
    if json_text.START.match(text):
        # Deeper keys do not count: the compiler's ops have a "workspace" too.
        return "workspace" if {"workspace", "graphs"}.intersection(json_text.top_keys(text)) else None
    return "lesson" if _LESSON.search(text) and not _BINARY.match(text) else None


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, gzipped or not, with any line ends, and without a Markdown fence around it."""
    data = _read(path, MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise passes.Error(f"It is larger than {MAX_BYTES // 2**20} MB, which is the limit.")
    return decode(data)


def _read(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as stream:
            return (gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == _GZIP_MAGIC else stream).read(
                limit
            )
    except (OSError, EOFError, zlib.error) as error:
        raise passes.Error(f"Cannot read it: {getattr(error, 'strerror', None) or error}.") from None
