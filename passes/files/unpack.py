"""From a file's bytes to its content: gzip, byte-order marks, UTF-16 and line ends."""

import codecs
import gzip
import io
import re
import shutil
import zlib
from typing import IO

from passes.cancelling import checkpoint
from passes.errors import FileError
from passes.files import limits

GZIP_MAGIC = b"\x1f\x8b"
GZIP_WINDOW_BITS = zlib.MAX_WBITS | 16
CHUNK_BYTES = 2**20

_BYTES_KEPT_UNMEASURED = 2**26
"""A longer stream is measured first, so that a refusal takes little memory."""
_MAX_GZIP_LAYERS = 3
_OPENING_FENCE = re.compile(r"\s*+```\w*+ *+\n")
# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_all(stream: IO[bytes] | gzip.GzipFile, packed: IO[bytes] | None = None) -> bytes:
    """Everything in a stream whose stated size cannot be trusted. `packed` is what it is unpacked from."""
    content, size, can_reread = io.BytesIO(), 0, stream.seekable()
    while chunk := stream.read(CHUNK_BYTES):
        checkpoint()
        size += len(chunk)
        limits.check(size, limits.MAX_BYTES, "bytes after unpacking")
        if packed and size > max(limits.BYTES_AT_ANY_RATIO, limits.MAX_GZIP_RATIO * packed.tell()):
            raise FileError(
                f"It unpacks to more than {limits.MAX_GZIP_RATIO} times its size, which is the limit. "
                "If it is a real model, unpack it first."
            )
        if size <= _BYTES_KEPT_UNMEASURED or not can_reread:
            content.write(chunk)
    if content.tell() < size:
        stream.seek(content.tell())
        shutil.copyfileobj(stream, content)
    return content.getvalue()


def gunzip(data: bytes) -> bytes:
    """The content of gzip data. Other data comes back as it is."""
    for _ in range(_MAX_GZIP_LAYERS):
        if not data.startswith(GZIP_MAGIC):
            break
        try:
            packed = io.BytesIO(data)
            data = read_all(gzip.GzipFile(fileobj=packed), packed)
        except EOFError:
            raise FileError(f"The gzip data is cut off after {len(data):,} bytes.") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise FileError(f"The gzip data is damaged: {error}.") from None
    return data


def gunzip_head(head: bytes, size: int) -> bytes:
    """Up to ``size`` bytes of content from the first bytes of a file that may be gzipped."""
    if not head.startswith(GZIP_MAGIC):
        return head[:size]
    try:
        return zlib.decompressobj(wbits=GZIP_WINDOW_BITS).decompress(head, size)
    except zlib.error as error:
        raise FileError(f"The gzip data is damaged: {error}.") from None


def decode(data: bytes) -> str:
    """Text with ``\\n`` for every line end and no byte-order mark."""
    encoding = _encoding(data)
    try:
        return _tidy(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise FileError(
            f"Line {line}: byte {error.start:,} is not valid {encoding.upper()}. "
            "If the file is whole, save it as UTF-8."
        ) from None


def decode_head(head: bytes) -> str:
    """Like `decode`, for bytes that may stop in mid-character or not be text at all."""
    return _tidy(head.decode(_encoding(head), "replace"))


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each opening ASCII character.
    even, odd = data[0:8:2], data[1:8:2]
    if len(data) >= 8 and all(even) and not any(odd):
        return "utf-16-le"
    if len(data) >= 8 and all(odd) and not any(even):
        return "utf-16-be"
    return "utf-8"


def _tidy(text: str) -> str:
    # A DOS end-of-file mark is what `copy` leaves behind on Windows.
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if fence := _OPENING_FENCE.match(text):
        # Text copied from a Markdown page. Its line numbers stay as they were.
        return "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    return text
