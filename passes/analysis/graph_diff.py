"""The difference between two graphs."""

from passes.analysis.fields import Comparison, Difference
from passes.ir import Graph, Node


def differences(
    before: Node, after: Node, before_graph: Graph | None = None, after_graph: Graph | None = None
) -> list[Difference]:
    """Every field in which two versions of a node differ, bookkeeping included and flagged."""
    return list(Comparison(before_graph, after_graph).differences(before, after))
