"""Reads an ONNX model into an operator graph. Importing this package imports onnx."""

from passes.files.onnx_model.encodings import read, read_bare_graph, read_json, read_syntax, read_text

__all__ = ["read", "read_bare_graph", "read_json", "read_syntax", "read_text"]
