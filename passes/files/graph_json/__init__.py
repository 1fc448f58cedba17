"""Graph JSON: the project's own format, lossless and fit to write by hand."""

from passes.files.graph_json.reader import from_document, is_graph
from passes.files.graph_json.writer import write

__all__ = ["from_document", "is_graph", "write"]
