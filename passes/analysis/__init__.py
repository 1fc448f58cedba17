"""Questions about graphs: how two differ, what became of a node, and whether a pass kept the meaning."""

from passes.analysis.bookkeeping import is_bookkeeping
from passes.analysis.changes import Change
from passes.analysis.checks import check_input, check_step
from passes.analysis.fields import Difference
from passes.analysis.graph_diff import Diff, node_differences
from passes.analysis.kernel_interpreter.addressing import Addressing
from passes.analysis.node_history import Event, history
from passes.analysis.overview import Conversion, conversions, dynamic_sources, op_counts
from passes.analysis.parting import Parting, where_runs_part
from passes.analysis.searching import search
from passes.analysis.shrinking import shrink
from passes.analysis.summary import Summary
from passes.analysis.why_here import Verdict, passes_at
from passes.analysis.why_order import Advice, what_would_help
from passes.engine import Counterexample, StepCheck

__all__ = [
    "Addressing",
    "Advice",
    "Change",
    "Conversion",
    "Counterexample",
    "Diff",
    "Difference",
    "Event",
    "Parting",
    "StepCheck",
    "Summary",
    "Verdict",
    "check_input",
    "check_step",
    "conversions",
    "dynamic_sources",
    "history",
    "is_bookkeeping",
    "node_differences",
    "op_counts",
    "passes_at",
    "search",
    "shrink",
    "what_would_help",
    "where_runs_part",
]
