"""Shape rules of ops that only ONNX or onnxruntime has. These ops have no evaluation of ours."""

from passes.ops.onnx_only import (  # noqa: F401
    attention,
    blocked,
    classical,
    formulas,
    sequences,
    standard,
    variants,
)
