"""Each op of ours in ONNX's terms, a file per family. Importing a family enters its ops in the table."""

from passes.files.onnx_writer.meanings import elementwise, images, indexing, layers, quantisation, shapes  # noqa: F401
from passes.files.onnx_writer.meanings.table import MEANINGS

__all__ = ["MEANINGS"]
