"""The names that ``passes`` offers."""

from passes._support.cancelling import Cancelled, cancellable
from passes._support.errors import Error
from passes._support.wording import did_you_mean
from passes.analysis.diff.graph_diff import diff
from passes.analysis.onnx_tools import onnx_pass
from passes.api import parse_pipeline, run
from passes.engine import (
    Applied,
    Declined,
    Failure,
    Finding,
    NodePass,
    Ops,
    Option,
    Outcome,
    Pass,
    PassFailed,
    PassSource,
    PatternPart,
    PatternPass,
    Phase,
    Pipeline,
    Preset,
    Refusal,
    Registry,
    Rewriter,
    Run,
    Stage,
    Step,
    Term,
    Value,
    option,
    options_of,
    run_stage,
    source_of,
)
from passes.evaluation import evaluate
from passes.evaluation.archives import load_inputs, save_inputs
from passes.files import Dump, Story, for_sharing, from_bytes, load, save, stories, to_bytes
from passes.formats.storage import storage_shape
from passes.ir import Axis, Constant, Expr, Graph, Node, NodeChange, Port, Tensor, View
from passes.ir.builders import KernelBuilder, OperatorBuilder
from passes.ir.expressions import parse as parse_expression
from passes.ir.expressions import provably_equal
from passes.ir.expressions import substitute as substitute_symbols
from passes.ir.expressions import to_text as expression_text
from passes.ops import Operand
from passes.ops.custom import Op
from passes.ops.signatures import signature_text as op_signature
from passes.plugins import PluginError, Plugins, load_plugins, registry
from passes.transforms.kernels.pass_utils import PassUtils

__all__ = [
    "Applied",
    "Axis",
    "Cancelled",
    "Constant",
    "Declined",
    "Dump",
    "Error",
    "Expr",
    "Failure",
    "Finding",
    "Graph",
    "KernelBuilder",
    "Node",
    "NodeChange",
    "NodePass",
    "Op",
    "Operand",
    "OperatorBuilder",
    "Ops",
    "Option",
    "Outcome",
    "Pass",
    "PassFailed",
    "PassSource",
    "PassUtils",
    "PatternPart",
    "PatternPass",
    "Phase",
    "Pipeline",
    "PluginError",
    "Plugins",
    "Port",
    "Preset",
    "Refusal",
    "Registry",
    "Rewriter",
    "Run",
    "Stage",
    "Step",
    "Story",
    "Tensor",
    "Term",
    "Value",
    "View",
    "cancellable",
    "did_you_mean",
    "diff",
    "evaluate",
    "expression_text",
    "for_sharing",
    "from_bytes",
    "load",
    "load_inputs",
    "load_plugins",
    "onnx_pass",
    "op_signature",
    "option",
    "options_of",
    "parse_expression",
    "parse_pipeline",
    "provably_equal",
    "registry",
    "run",
    "run_stage",
    "save",
    "save_inputs",
    "source_of",
    "storage_shape",
    "stories",
    "substitute_symbols",
    "to_bytes",
]
