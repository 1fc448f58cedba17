"""Questions about graphs: how two differ, what became of a node, and whether a pass kept the meaning."""

from passes.analysis.bookkeeping import is_bookkeeping
from passes.analysis.changes import Change
from passes.analysis.checks import check_input, check_step
from passes.analysis.fields import Difference
from passes.analysis.graph_diff import Diff, diff, differences
from passes.analysis.kernel_interpreter.addressing import Addressing
from passes.analysis.matching import Match
from passes.analysis.node_history import Event, history
from passes.analysis.overview import Conversion, conversions, dynamic_sources, op_counts
from passes.analysis.parting import Parting, first_difference
from passes.analysis.searching import search
from passes.analysis.shrinking import Shrunk, shrink
from passes.analysis.summary import ChangeGroup, Summary
from passes.analysis.why_here import Verdict, passes_at
from passes.analysis.why_order import Advice, what_would_help
from passes.engine import Counterexample, StepCheck

__all__ = [
    "Addressing",
    "Advice",
    "Change",
    "ChangeGroup",
    "Conversion",
    "Counterexample",
    "Diff",
    "Difference",
    "Event",
    "Match",
    "Parting",
    "Shrunk",
    "StepCheck",
    "Summary",
    "Verdict",
    "check_input",
    "check_step",
    "conversions",
    "diff",
    "differences",
    "dynamic_sources",
    "first_difference",
    "history",
    "is_bookkeeping",
    "op_counts",
    "passes_at",
    "search",
    "shrink",
    "what_would_help",
]
