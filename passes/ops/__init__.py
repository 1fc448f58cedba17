"""What each operator op means. Importing a family enters its ops in the tables."""

from passes.ops import (  # noqa: F401
    aipp,
    attention,
    convolution,
    dump_only,
    elementwise,
    filling,
    indexing,
    joining,
    matrices,
    normalisation,
    onnx_only,
    pooling,
    quantisation,
    reductions,
    reshaping,
    resizing,
    slicing,
    unary,
)
from passes.ops.calls import apply_rule, evaluate, evaluate_in_origin_terms, infer, sized_by
from passes.ops.constants import constant_of
from passes.ops.registry import Call, Invalid, Operand, TooLarge, Unsupported, evaluation, shape_rule

__all__ = [
    "Call", "Invalid", "Operand", "TooLarge", "Unsupported", "apply_rule", "constant_of", "evaluate",
    "evaluate_in_origin_terms", "evaluation", "infer", "shape_rule", "sized_by",
]  # fmt: skip
