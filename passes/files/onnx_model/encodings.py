"""The ways in which the onnx package writes a model: binary, protobuf text, JSON and ONNX's own text."""

import re
from itertools import accumulate
from typing import Any

import onnx
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, NodeProto, helper

from passes._support.cancelling import with_checkpoints
from passes._support.errors import FileError
from passes.files import limits
from passes.files.onnx_model import scopes
from passes.files.onnx_model.reader import graph_of
from passes.files.onnx_model.values import domain_name, text
from passes.files.side_files import Folder
from passes.ir import Graph
from passes.ops.onnx_nodes import schema_of

_USUAL_OPSET, _USUAL_IR_VERSION = 18, 10
_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"|#[^\n]*+|([({])|([)}])', re.DOTALL)
_PARSER_FAULT = re.compile(r"\(line: (\d+) column: (\d+)\)\].*\n(.+)", re.DOTALL)


def read(data: bytes, name: str, folder: Folder | None = None) -> Graph:
    try:
        model = ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise FileError("The ONNX model is cut short or damaged.") from None
    return graph_of(model, name, folder)


def read_text(content: str, name: str, folder: Folder | None = None) -> Graph:
    """Protobuf's text format."""
    lines = with_checkpoints(content.split("\n"))
    try:
        model = text_format.ParseLines(lines, ModelProto(), allow_unknown_field=True)
    except (text_format.ParseError, ValueError) as error:
        raise FileError(f"This is not a valid ONNX model in text: {str(error)[:200]}") from None
    return graph_of(model, name, folder)


def read_json(document: Any, name: str, folder: Folder | None = None) -> Graph:
    try:
        model = json_format.ParseDict(document, ModelProto(), ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError, ValueError) as error:
        cause = re.sub(r"Failed to parse (\w+) field", r"\1", str(error)).rstrip(".")
        raise FileError(f"This is not a valid ONNX model in JSON: {cause[:200]}.") from None
    return graph_of(model, name, folder)


def read_syntax(content: str, name: str, folder: Folder | None = None) -> Graph:
    """ONNX's own textual syntax."""
    # The parser recurses in C++, where too much nesting would end the process.
    steps = (bool(each[1]) - bool(each[2]) for each in _BRACKET.finditer(content))
    limits.check(max(accumulate(steps), default=0), limits.MAX_NESTING, "levels of nesting")
    try:
        model = onnx.parser.parse_model(content)
    except (onnx.parser.ParseError, DecodeError, ValueError, IndexError) as error:
        said = text(error.args[0]) if error.args and isinstance(error.args[0], str | bytes) else ""
        if found := _PARSER_FAULT.search(said):
            raise FileError(f"Line {found[1]}, column {found[2]}: {found[3][:200]}") from None
        raise FileError(f"This is not a valid model in ONNX's text syntax: {said[:200]}") from None
    return graph_of(model, name, folder)


def read_bare_graph(data: bytes, name: str, folder: Folder | None = None) -> Graph:
    """A graph that was saved without its model does not say which opset it is of, so that is guessed."""
    try:
        graph = GraphProto.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise FileError("The ONNX graph is cut short or damaged.") from None
    if not graph.output:
        raise FileError("This starts like an ONNX graph, but has no outputs. It may be cut short.")
    nodes = [each for each in scopes.every_node(graph.node) if not domain_name(each.domain)]
    candidates = sorted(range(1, onnx.defs.onnx_opset_version() + 1), key=lambda at: abs(at - _USUAL_OPSET))
    opset = min(candidates, key=lambda at: sum(not _fits(each, at) for each in with_checkpoints(nodes)))
    doubt = f"A graph without its model names no opset. This one is read as opset {opset}."
    imports = [helper.make_opsetid("", opset)]
    ir_version = max(helper.find_min_ir_version_for(imports), _USUAL_IR_VERSION)
    return graph_of(
        ModelProto(ir_version=ir_version, graph=graph, opset_import=imports), name, folder, [doubt]
    )


def _fits(node: NodeProto, opset: int) -> bool:
    schema: Any = schema_of(text(node.op_type), opset)
    if schema is None or schema.deprecated:
        return False
    has_attributes = all(each.name in schema.attributes for each in node.attribute)
    return has_attributes and schema.min_input <= len(node.input) <= schema.max_input
