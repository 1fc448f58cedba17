"""The pass engine: load a graph, run passes on it one rewrite at a time, and look at every step.

The public names are those listed here and in `passes.analysis`, `passes.examples` and `passes.formats`.
"""

from passes.api import parse_pipeline, registry, run
from passes.engine import (
    Applied,
    Cancelled,
    Declined,
    Failure,
    Finding,
    NodePass,
    Option,
    Outcome,
    Pass,
    PassFailed,
    Phase,
    Pipeline,
    Preset,
    Refusal,
    Registry,
    Rewriter,
    Run,
    Stage,
    Step,
    option,
    options_of,
    run_stage,
)
from passes.errors import Error
from passes.files import load, read, save
from passes.formats import storage_shape
from passes.ir import Axis, Constant, Expr, Graph, Node, NodeChange, Port, Tensor, View
from passes.ir.builders import KernelBuilder, OperatorBuilder
from passes.ir.expressions import to_text as expression_text

__all__ = [
    "Applied",
    "Axis",
    "Cancelled",
    "Constant",
    "Declined",
    "Error",
    "Expr",
    "Failure",
    "Finding",
    "Graph",
    "KernelBuilder",
    "Node",
    "NodeChange",
    "NodePass",
    "OperatorBuilder",
    "Option",
    "Outcome",
    "Pass",
    "PassFailed",
    "Phase",
    "Pipeline",
    "Port",
    "Preset",
    "Refusal",
    "Registry",
    "Rewriter",
    "Run",
    "Stage",
    "Step",
    "Tensor",
    "View",
    "expression_text",
    "load",
    "option",
    "options_of",
    "parse_pipeline",
    "read",
    "registry",
    "run",
    "run_stage",
    "save",
    "storage_shape",
]
