"""The kinds of graph file. They are told apart by content, because people rename files."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from passes.errors import FileError
from passes.files import graph_json, limits, refusals, unpack
from passes.files.ge import atc_json, om, onnx_text, schema, torchair_text
from passes.files.ge.reader import read_model
from passes.files.kernel import text_dump
from passes.files.kernel.proto_reader import read_kernel
from passes.files.place import within
from passes.files.protobuf import Message, parse
from passes.files.source import Source
from passes.ir import Graph
from passes.ir.bulk import bulk_work


class Kind(NamedTuple):
    matches: Callable[[Source], object]
    read: Callable[[Source], Graph]


def _model(to_model: Callable[[Source], Message]) -> Callable[[Source], Graph]:
    """The reader of a dialect of ModelDef."""
    return lambda source: read_model(to_model(source), source.folder)


def _is_air(source: Source) -> bool:
    """A ModelDef opens with its name, a version or its first graph."""
    return not source.head and source.data.startswith((b"\x0a", b"\x10", b"\x1a", b"\x3a"))


def _is_onnx(source: Source) -> bool:
    """An ONNX model opens with a number, its IR version. A ModelDef has a string in that field."""
    return not source.head and source.data.startswith(b"\x08")


def _is_atc_json(source: Source) -> bool:
    return source.has_key("graph") and isinstance(source.json["graph"], list)


def _read_onnx(source: Source) -> Graph:
    from passes.files import onnx_model  # importing onnx is slow

    return onnx_model.read(source.data, source.name, source.folder)


def _read_onnx_text(source: Source) -> Graph:
    from passes.files import onnx_model

    return onnx_model.read_text(source.text, source.name, source.folder)


def _read_envelope(source: Source) -> Graph:
    """The JSON in which the front end hands a graph or a kernel to the kernel compiler."""
    message = parse(str(source.json["compute_graph"]))
    if "asc_node" in message:
        return read_kernel(message)
    return read_model(message if "graph" in message else Message.of(graph=message))


def _read_kernel_dump(source: Source) -> Graph:
    return read_kernel(text_dump.to_kernel(source.text))


def _is_ge_onnx(source: Source) -> bool:
    return onnx_text.is_ge_onnx(source.message)


KINDS = (
    Kind(lambda s: s.data.startswith(om.MAGIC), _model(lambda s: om.to_model(s.data))),
    Kind(_is_air, _model(lambda s: schema.decode_model(s.data))),
    Kind(_is_onnx, _read_onnx),
    Kind(_is_atc_json, _model(lambda s: atc_json.to_model(s.json))),
    Kind(lambda s: s.has_key("compute_graph"), _read_envelope),
    Kind(lambda s: graph_json.is_graph(s.json), lambda s: graph_json.from_document(s.json)),
    Kind(lambda s: text_dump.START.match(s.head), _read_kernel_dump),
    Kind(lambda s: s.has_field("asc_node", "asc_graph_attr"), lambda s: read_kernel(s.message)),
    Kind(_is_ge_onnx, _model(lambda s: onnx_text.to_model(s.message))),
    Kind(lambda s: s.has_field("ir_version", "opset_import"), _read_onnx_text),
    Kind(lambda s: s.has_field("graph"), _model(lambda s: s.message)),
    Kind(lambda s: s.has_field("op"), _model(lambda s: Message.of(graph=s.message))),
    Kind(lambda s: s.has_field("node"), _model(lambda s: torchair_text.to_model(s.message))),
)
"""The first that matches reads the file."""


@bulk_work
def from_bytes(data: bytes, name: str, folder: Path | None = None) -> Graph:
    """The graph in a file's bytes, gzipped or not.

    ``name`` is for messages. ``folder`` is where weights kept in side files are looked for.
    """
    with within(name):
        limits.check(len(data), limits.MAX_BYTES, "bytes")
        try:
            source = Source(unpack.gunzip(data), name, folder)
            for kind in KINDS:
                if kind.matches(source):
                    return kind.read(source)
        except MemoryError:
            raise FileError("There is not enough memory to read it.") from None
        raise FileError(refusals.explain(source))
