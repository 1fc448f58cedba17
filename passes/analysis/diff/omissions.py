"""What a graph's kind of file leaves out. A value that is missing for that reason is no difference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from passes.ir import DTypeCode, Graph, Tagged, dtypes


@dataclass(frozen=True, slots=True)
class Omissions:
    exotic: bool = False
    """Dtype, byte and nested attributes, and who calls a subgraph: no ``ge_onnx`` dump has them."""
    text: bool = False
    """Text attributes, which a ``ge_onnx`` dump has only if it has constant data too."""
    everything: bool = False
    """All but names, ops and edges, as in a ``ge_onnx`` dump of the lowest level."""

    @classmethod
    def of(cls, graph: Graph | None) -> "Omissions":
        """It goes by what is absent from the whole graph.

        A mark from the reader would not do: no dump states its level, and a copy that is saved as
        ``ge_proto`` text lacks just as much.
        """
        if not graph or graph.level == "kernel" or graph.header.attrs or graph.header.fields:
            return cls()
        nodes = graph.nodes
        if not any("id" in node.fields for node in nodes):
            is_bare = any(node.outputs for node in nodes) and not any(
                node.attrs or any(each.dtype != dtypes.UNDEFINED for each in node.outputs) for node in nodes
            )
            return cls(is_bare, is_bare, is_bare)
        values = [value for node in nodes for value in node.attrs.values()]
        if any("has_out_attr" in node.fields for node in nodes) or any(map(_is_exotic, values)):
            return cls()
        return cls(exotic=True, text=not any(map(_is_text, values)))

    def drops(self, value: Any) -> bool:
        """Whether this kind of file would not hold an attribute with this value."""
        return self.everything or (self.exotic and _is_exotic(value)) or (self.text and _is_text(value))


def _is_exotic(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_is_exotic, value))
    return isinstance(value, DTypeCode | Tagged | Mapping | bytes)


def _is_text(value: Any) -> bool:
    return any(map(_is_text, value)) if isinstance(value, tuple | list) else isinstance(value, str)
