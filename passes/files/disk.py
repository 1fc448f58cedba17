"""Writing graphs to paths, and what the system says about a path."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from passes._support.atomic import write_whole
from passes._support.cancelling import with_checkpoints
from passes._support.errors import FileError, within
from passes._support.wording import did_you_mean
from passes.files import graph_json, limits, protobuf, unpack
from passes.files.ge.writer import write_model
from passes.files.kernel.proto_writer import write_kernel
from passes.ir import Graph
from passes.ir.bulk import bulk_work

_COPIES_OF_TEXT = 4
"""How many a writer holds at its peak."""


def user_path(path: str | os.PathLike[str]) -> Path:
    if "\0" in os.fspath(path):
        raise FileError(f"{os.fspath(path)!r} cannot be the name of a file.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own fails on a name such as ~lock.json)


def _protobuf_text(graph: Graph) -> bytes:
    return protobuf.render(write_kernel(graph) if graph.level == "kernel" else write_model(graph)).encode()


def _onnx(graph: Graph) -> bytes:
    from passes.files import onnx_writer  # importing onnx is slow

    return onnx_writer.to_bytes(graph)


_WRITERS: dict[str, Callable[[Graph], bytes]] = {
    ".json": lambda graph: graph_json.write(graph).encode(),
    ".txt": _protobuf_text,
    ".onnx": _onnx,
}


@bulk_work
def to_bytes(graph: Graph, name: str) -> bytes:
    """The content of a file of this name: Graph JSON for ``.json``, the compiler's text for ``.txt``, and
    a model that holds all its weights for ``.onnx``. A further ``.gz`` compresses it.
    """
    writer = _WRITERS.get(Path(name.lower().removesuffix(".gz")).suffix)
    if writer is None:
        raise FileError(
            "The name must end in .json (Graph JSON), .txt (ge_proto) or .onnx, and then perhaps .gz."
        )
    try:
        if writer is not _onnx:
            _require_room_as_text(graph)
        data = writer(graph)
    except UnicodeEncodeError as error:
        raise FileError(
            f"{error.object[:40]!r} is not valid Unicode. Save the graph as Graph JSON."
        ) from None
    return _gzipped(data) if name.lower().endswith(".gz") else data


def _require_room_as_text(graph: Graph) -> None:
    """Text holds every weight, and is made in memory. So a large model is refused before any is read."""
    size = graph.constant_bytes * 4 // 3
    advice = "Save it as .onnx, which keeps them in a side file."
    weights = f"As text, the weights take {size // 2**20:,} MiB or more"
    if size > limits.MAX_BYTES:
        raise FileError(f"{weights}, and a file may have {limits.MAX_BYTES // 2**20:,}. {advice}")
    try:
        np.empty(
            size * _COPIES_OF_TEXT, np.uint8
        )  # Untouched, it costs nothing, but the system may refuse it.
    except MemoryError:
        raise FileError(f"{weights}, and there is not enough memory to write that. {advice}") from None


def _gzipped(data: bytes) -> bytes:
    packer = zlib.compressobj(wbits=unpack.GZIP_WINDOW_BITS)
    starts = with_checkpoints(range(0, len(data), unpack.CHUNK_BYTES))
    return b"".join([packer.compress(data[at : at + unpack.CHUNK_BYTES]) for at in starts]) + packer.flush()


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Write a graph as `to_bytes` gives it. The file appears whole or not at all.

    The weights of an ONNX model go to a side file if they are large, or came from one.
    """
    if user_path(path).suffix.lower() != ".onnx":
        save_file(path, partial(to_bytes, graph))
        return
    from passes.files import onnx_writer

    with _writing(path) as target:
        onnx_writer.save(graph, target)


def save_file(path: str | os.PathLike[str], content: Callable[[str], bytes]) -> None:
    """Write what `content` gives for the file's name, whole or not at all."""
    with _writing(path) as target:
        write_whole(target, [content(target.name)])


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[Path]:
    path = user_path(path)
    with within(str(path)), system_errors(path):
        if path.is_dir():
            raise FileError("This is a folder. Name a file in it.")
        try:
            yield path
        except MemoryError:
            raise FileError("There is not enough memory to write it.") from None


@contextmanager
def system_errors(path: Path) -> Iterator[None]:
    """Put what the operating system says about a path into a FileError."""
    try:
        yield
    except FileNotFoundError:
        if not path.parent.is_dir():
            raise FileError(f"There is no folder {str(path.parent)!r}.") from None
        names: list[str] = []
        with suppress(OSError):
            names = [each.name for each in path.parent.iterdir()]
        raise FileError(f"There is no such file.{did_you_mean(path.name, names)}") from None
    except OSError as error:
        raise FileError(f"{error.strerror or error}.") from None
