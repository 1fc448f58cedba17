"""Writes an operator graph as an ONNX model. Importing this package imports onnx."""

from passes.files.onnx_writer.one_node import one_node_model

__all__ = ["one_node_model"]
