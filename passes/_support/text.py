"""The text in a file's bytes."""

import json
import re

from passes._support.errors import FileError

_OPENING_FENCE = re.compile(r"\s*+`{3,}+\w*+[^\S\n]*+\n")


def decode(data: bytes) -> str:
    """UTF-8, -16 or -32 as text, with ``\\n`` for every line end, and without a Markdown fence around it."""
    try:
        return _tidy(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        byte = len(data) - len(error.object) + error.start
        encoding = re.sub("-[LB]E$", "", error.encoding.upper())
        raise FileError(
            f"Line {line}: byte {byte:,} is not valid {encoding}. If the file is whole, save it as UTF-8."
        ) from None


def decode_head(head: bytes) -> str:
    """Like `decode`, for bytes that may stop in mid-character or not be text at all."""
    return _tidy(head.decode(json.detect_encoding(head), "replace"))


def _tidy(text: str) -> str:
    # A DOS end-of-file mark is what `copy` leaves behind on Windows.
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if fence := _OPENING_FENCE.match(text):
        # Blank lines take the place of the fence, so that line numbers stay as they were.
        return "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().rstrip("`")
    return text
