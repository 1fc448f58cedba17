"""Questions about graphs: how two differ, what became of a node, and whether a pass kept the meaning."""

from passes.analysis.bookkeeping import is_bookkeeping
from passes.analysis.fields import Difference
from passes.analysis.graph_diff import differences
from passes.analysis.searching import search
from passes.analysis.why_here import Verdict, passes_at
from passes.analysis.why_order import Advice, what_would_help

__all__ = [
    "Advice",
    "Difference",
    "Verdict",
    "differences",
    "is_bookkeeping",
    "passes_at",
    "search",
    "what_would_help",
]
