"""The kinds of graph file. They are told apart by content, because people rename files."""

import re
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from passes._support.errors import FileError, within
from passes.files import graph_json, limits, refusals, unpack
from passes.files.content import ONNX_TEXT_START, FileContent
from passes.files.ge import atc_json, om, onnx_text, schema, torchair_text
from passes.files.ge.reader import read_model
from passes.files.kernel import script, text_dump
from passes.files.kernel.proto_reader import read_kernel
from passes.files.protobuf import Message, parse
from passes.files.side_files import Folder
from passes.ir import Graph
from passes.ir.bulk import bulk_work


class Kind(NamedTuple):
    matches: Callable[[FileContent], object]
    read: Callable[[FileContent], Graph]


def _model(to_model: Callable[[FileContent], Message]) -> Callable[[FileContent], Graph]:
    """The reader of a dialect of ModelDef."""
    return lambda content: read_model(to_model(content), content.folder)


def _is_air(content: FileContent) -> bool:
    """A ModelDef opens with its name, a version or its first graph."""
    return not content.head and content.data.startswith((b"\x0a", b"\x10", b"\x1a", b"\x3a"))


def _is_onnx(content: FileContent) -> bool:
    """An ONNX model opens with a number, its IR version. A ModelDef has a string in that field."""
    return not content.head and content.data.startswith(b"\x08")


def _is_onnx_graph(content: FileContent) -> bool:
    """It opens with a node, and that with a tensor's name. A ModelDef has plain text there."""
    return not content.head and bool(re.match(rb"\n(?!\0)[\x80-\xff]{0,4}[\0-\x7f][\n\x12]", content.data))


def _is_onnx_json(content: FileContent) -> bool:
    return any(map(content.has_key, ("ir_version", "irVersion", "opset_import", "opsetImport")))


def _is_atc_json(content: FileContent) -> bool:
    return content.has_key("graph") and isinstance(content.json["graph"], list)


def _onnx() -> ModuleType:
    from passes.files import onnx_model  # importing onnx is slow

    return onnx_model


def _read_envelope(content: FileContent) -> Graph:
    """The JSON in which the front end hands a graph or a kernel to the kernel compiler."""
    message = parse(str(content.json["compute_graph"]))
    if "asc_node" in message:
        return read_kernel(message)
    return read_model(message if "graph" in message else Message.of(graph=message))


def _read_kernel_dump(content: FileContent) -> Graph:
    return read_kernel(text_dump.to_kernel(content.text))


def _is_ge_onnx(content: FileContent) -> bool:
    return onnx_text.is_ge_onnx(content.message)


KINDS = (
    Kind(lambda c: c.data.startswith(om.MAGIC), _model(lambda c: om.to_model(c.data))),
    Kind(_is_onnx_graph, lambda c: _onnx().read_bare_graph(c.data, c.name, c.folder)),
    Kind(_is_air, _model(lambda c: schema.decode_model(c.data))),
    Kind(_is_onnx, lambda c: _onnx().read(c.data, c.name, c.folder)),
    Kind(lambda c: ONNX_TEXT_START.match(c.head), lambda c: _onnx().read_syntax(c.text, c.name, c.folder)),
    Kind(_is_onnx_json, lambda c: _onnx().read_json(c.json, c.name, c.folder)),
    Kind(_is_atc_json, _model(lambda c: atc_json.to_model(c.json))),
    Kind(lambda c: c.has_key("compute_graph"), _read_envelope),
    Kind(lambda c: graph_json.is_graph(c.json), lambda c: graph_json.from_document(c.json)),
    Kind(lambda c: text_dump.START.match(c.head), _read_kernel_dump),
    Kind(lambda c: script.MARK.search(c.head), lambda c: script.read_script(c.text)),
    Kind(lambda c: c.has_field("asc_node", "asc_graph_attr"), lambda c: read_kernel(c.message)),
    Kind(_is_ge_onnx, _model(lambda c: onnx_text.to_model(c.message))),
    Kind(
        lambda c: c.has_field("ir_version", "opset_import"),
        lambda c: _onnx().read_text(c.text, c.name, c.folder),
    ),
    Kind(lambda c: c.has_field("graph"), _model(lambda c: c.message)),
    Kind(lambda c: c.has_field("op"), _model(lambda c: Message.of(graph=c.message))),
    Kind(lambda c: c.has_field("node"), _model(lambda c: torchair_text.to_model(c.message))),
)
"""The first that matches reads the file."""


@bulk_work
def from_bytes(data: bytes, name: str, folder: Folder | None = None) -> Graph:
    """The graph in a file's bytes, gzipped or not.

    ``name`` is for messages. ``folder`` is where weights kept in side files are looked for.
    """
    with within(name):
        limits.check(len(data), limits.MAX_BYTES, "bytes")
        try:
            content = FileContent(unpack.gunzip(data), name, folder)
            for kind in KINDS:
                if kind.matches(content):
                    return kind.read(content)
        except MemoryError:
            raise FileError("There is not enough memory to read it.") from None
        raise FileError(refusals.explain(content))
