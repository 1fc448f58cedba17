"""Reads an ONNX model into an operator graph. Importing this package imports onnx."""

from passes.files.onnx_model.reader import read, read_text

__all__ = ["read", "read_text"]
