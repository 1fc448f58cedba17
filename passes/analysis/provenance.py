"""What a node's file says of it: its op there, and the module and the source line that it came from."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from passes.ir import Node
from passes.ops.onnx_nodes import PREFIX, onnx_name, record_of

_FRAME = re.compile(r'File "([^"\n]*)", line (\d{1,9}), in [^\n]*(?:\n {4}([^\n]*))?')
_NO_MODULE = "_empty_nn_module_stack"
"""What the exporter writes for an operation that it added itself."""


class SourceLine(NamedTuple):
    file: str
    line: int
    code: str


def file_op(node: Node) -> str:
    """``MatMul`` for a node that was read from ONNX as a ``BatchMatMulV2``. Otherwise the node's own op."""
    if node.op.startswith(PREFIX):
        return onnx_name(node.op)
    record = record_of(node)
    # A pass may have given the node another op since.
    return str(record["op"]) if "op" in record and record.get("read_as") == node.op else node.op


def scoped_name(node: Node) -> str:
    """Its name with its name scopes. PyTorch's newer exporter gives those in the metadata instead."""
    if "/" in node.name or not (listed := _metadata(node, "pkg.torch.onnx.name_scopes")):
        return node.name
    # A list of module paths, each the whole path from the root, and last the name of the operation.
    modules = [each for each in re.findall(r"'([^']*)'", listed)[:-1] if not each.startswith(_NO_MODULE)]
    return "/".join([*filter(None, re.split(r"\.(?!\d)", modules[-1] if modules else "")), node.name])


def source_lines(node: Node) -> list[SourceLine]:
    """The calls that made the node, outermost first. Empty unless the exporter recorded them."""
    trace = _metadata(node, "pkg.torch.onnx.stack_trace")
    return [SourceLine(file, int(line), code.strip()) for file, line, code in _FRAME.findall(trace)]


def _metadata(node: Node, key: str) -> str:
    notes = record_of(node).get("notes")
    entries = notes.get("metadata_props") if isinstance(notes, Mapping) else None
    for each in entries if isinstance(entries, tuple | list) else ():
        if isinstance(each, Mapping) and each.get("key") == key:
            return str(each.get("value", ""))
    return ""
