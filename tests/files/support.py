"""What the tests of the readers share."""

import struct
from dataclasses import replace
from pathlib import Path

import pytest
from google.protobuf import text_format

import passes
from passes import files
from passes.files.ge.schema import model_class

FIXTURES = Path(__file__).parent / "fixtures"


def fixture(name):
    return (FIXTURES / name).read_bytes()


def read(content, name="file"):
    return passes.from_bytes(content.encode() if isinstance(content, str) else content, name)


def refusal(content, name="file"):
    with pytest.raises(passes.Error) as caught:
        read(content, name)
    return str(caught.value)


def through(graph, ending):
    return read(files.to_bytes(graph, f"copy{ending}"))


def contents(graph):
    """A graph as something that compares by value."""
    nodes = [
        replace(node, kernel=None if node.kernel is None else contents(node.kernel)) for node in graph.nodes
    ]
    return graph.header, nodes


def as_air(text):
    return text_format.Parse(text, model_class()()).SerializeToString()


def as_om(parts, wide=True):
    """A compiled model of these (type, bytes) parts."""
    table, offset = struct.pack("<Q" if wide else "<I", len(parts)), 0
    for kind, content in parts:
        table += struct.pack("<QQQ" if wide else "<III", kind, offset, len(content))
        offset += len(content)
    header = bytearray(b"IMOD".ljust(256, b"\0"))
    struct.pack_into("<I", header, 4, len(header))
    struct.pack_into("<I", header, 184 if wide else 76, len(table) + offset)
    return bytes(header) + table + b"".join(content for _, content in parts)
