"""Questions about graphs: how two differ, what became of a node, and whether a pass kept the meaning."""

from passes.analysis.checks import Checker, check_input, check_step
from passes.analysis.checks.comparison import TensorComparison, ValueComparison
from passes.analysis.checks.comparison.pairing import TensorPair, pair_tensors
from passes.analysis.diff.bookkeeping import is_bookkeeping
from passes.analysis.diff.changes import Change
from passes.analysis.diff.fields import Difference
from passes.analysis.diff.graph_diff import Diff, node_differences
from passes.analysis.diff.summary import Summary
from passes.analysis.excerpts import Excerpt, cut_out
from passes.analysis.inferred_shapes import InferredShapes, InferredTensor
from passes.analysis.kernel_steps import KernelStep, kernel_step
from passes.analysis.node_history import Event, history
from passes.analysis.overview import Conversion, conversions, dynamic_sources, op_counts
from passes.analysis.parting import Parting, where_runs_part
from passes.analysis.provenance import SourceLine, file_op, scoped_name, source_lines
from passes.analysis.searching import search
from passes.analysis.shrinking import shrink
from passes.analysis.why_here import Verdict, passes_at
from passes.analysis.why_order import Advice, what_would_help
from passes.engine import Counterexample, StepCheck
from passes.evaluation.kernels.addressing import Addressing

__all__ = [
    "Addressing",
    "Advice",
    "Change",
    "Checker",
    "Conversion",
    "Counterexample",
    "Diff",
    "Difference",
    "Event",
    "Excerpt",
    "InferredShapes",
    "InferredTensor",
    "KernelStep",
    "Parting",
    "SourceLine",
    "StepCheck",
    "Summary",
    "TensorComparison",
    "TensorPair",
    "ValueComparison",
    "Verdict",
    "check_input",
    "check_step",
    "conversions",
    "cut_out",
    "dynamic_sources",
    "file_op",
    "history",
    "is_bookkeeping",
    "kernel_step",
    "node_differences",
    "op_counts",
    "pair_tensors",
    "passes_at",
    "scoped_name",
    "search",
    "shrink",
    "source_lines",
    "what_would_help",
    "where_runs_part",
]
