"""Writes an operator graph as an ONNX model. Importing this package imports onnx."""

from passes.files.onnx_writer.one_node import one_node_model
from passes.files.onnx_writer.output import save, to_bytes

__all__ = ["one_node_model", "save", "to_bytes"]
