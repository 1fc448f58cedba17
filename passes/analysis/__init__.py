"""Questions about graphs: how two differ, what became of a node, and whether a pass kept the meaning."""

from passes.analysis.bookkeeping import is_bookkeeping
from passes.analysis.fields import Difference
from passes.analysis.graph_diff import differences
from passes.analysis.searching import search

__all__ = [
    "Difference",
    "differences",
    "is_bookkeeping",
    "search",
]
