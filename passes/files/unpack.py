"""Reading streams and gzip data within the limits."""

import gzip
import io
import shutil
import zlib
from typing import IO

from passes._support.cancelling import checkpoint
from passes._support.errors import FileError
from passes.files import limits

GZIP_MAGIC = b"\x1f\x8b"
GZIP_WINDOW_BITS = zlib.MAX_WBITS | 16
CHUNK_BYTES = 2**20

_BYTES_KEPT_UNMEASURED = 2**26
"""A longer stream is measured first, so that a refusal takes little memory."""
_MAX_GZIP_LAYERS = 3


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
