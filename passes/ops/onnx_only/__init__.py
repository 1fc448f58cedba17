"""Shape rules of ops that only ONNX or onnxruntime has. These ops have no evaluation of ours."""

from passes.ops.onnx_only import attention, classical, sequences, standard, variants  # noqa: F401
