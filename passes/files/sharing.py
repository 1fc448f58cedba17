"""A graph without the parts that can give away paths, and so account names, on its author's machine."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from passes._support.cancelling import with_checkpoints
from passes.ir import Editor, Graph, Input, Node, Tagged, Tensor
from passes.ops.onnx_nodes import RECORD

_OPTIONS = frozenset(("GraphOptions", "SessionOptions", "GlobalOptions", "atc_cmdline"))
_ROOTS = r"/(?:home|root|Users|usr|opt|tmp|var|mnt|srv|data|work|workspace)\d*/"
_PATH = re.compile(rf"(?<![\w.]){_ROOTS}|\b[A-Za-z]:[\\/]\w")
# Nodes from ONNX are named like paths: /data/Conv.
_NODE_NAMES = re.compile(r"_datadump_.*|(src|dst|input|subgraph)_name|input|output")


def for_sharing(graph: Graph) -> Graph:
    """The graph without option blocks, binaries such as compiled kernels, and text that holds a path.

    Node ids, names, shapes and the values of constants stay.
    """
    edit, header = Editor(graph), graph.header
    edit.update_header(
        attrs=_clean(header.attrs),
        fields=_clean(header.fields),
        subgraphs={name: _clean(attrs) for name, attrs in header.subgraphs.items()},
    )
    for node in with_checkpoints(graph.nodes):
        if changes := _changes(node):
            edit.update(node, **changes)
    return edit.graph


def _changes(node: Node) -> dict[str, Any]:
    cleaned = {
        "attrs": _clean(node.attrs),
        "fields": _clean(node.fields),
        "inputs": tuple(Input(source, own and _clean_tensor(own)) for source, own in node.inputs),
        "outputs": tuple(_clean_tensor(each) for each in node.tensors),
        "kernel": None if node.kernel is None else for_sharing(node.kernel),
    }
    return {name: value for name, value in cleaned.items() if value != getattr(node, name)}


def _clean_tensor(tensor: Tensor) -> Tensor:
    """It serves for a kernel's views too, which have attributes in the same way."""
    attrs = _clean(tensor.attrs)
    return tensor if attrs == tensor.attrs else replace(tensor, attrs=attrs)


def _clean(attrs: Mapping[str, Any]) -> dict[str, Any]:
    cleaned = {}
    for key, value in attrs.items():
        if key in _OPTIONS:
            continue
        if key == RECORD and isinstance(value, Mapping):
            cleaned[key] = _clean_record(value)
        elif isinstance(value, Mapping):
            cleaned[key] = _clean(value)
        elif _NODE_NAMES.fullmatch(key) or not _is_private(value):
            cleaned[key] = value
    return cleaned


def _clean_record(value: Any) -> Any:
    """What an ONNX file said. Its bytes are packed types and functions, and its names are no paths."""
    if isinstance(value, tuple):
        return tuple(_clean_record(each) for each in value if not _is_private_note(each))
    if not isinstance(value, Mapping):
        return value
    return {
        key: _clean_record(each)
        for key, each in value.items()
        if not (_is_private(each) if key == "doc_string" else _is_private_note(each))
    }


def _is_private_note(value: Any) -> bool:
    if isinstance(value, bytes):
        # The length that comes before a packed string can look like a letter.
        return bool(re.search(rf"{_ROOTS}|[A-Za-z]:\\\w", value.decode("latin-1")))
    return isinstance(value, Mapping) and "key" in value and _is_private(value.get("value"))


def _is_private(value: Any) -> bool:
    match value:
        case bytes():
            return True
        case str():
            return bool(_PATH.search(value))
        case Tagged():
            return _is_private(value.value)
        case Mapping():
            return _clean(value) != value
        case tuple():
            return any(map(_is_private, value))
    return False
