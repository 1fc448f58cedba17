"""A reference interpreter for kernel graphs. Loads and Stores really address memory through their strides.

sizes = dict.fromkeys(size_symbols(graph), 3)
inputs = {name: np.ones(each.length, each.dtype) for name, each in input_buffers(graph, sizes).items()}
outputs = run(graph, sizes, inputs)
"""

from passes.evaluation.kernels.binding import size_symbols
from passes.evaluation.kernels.errors import CannotEvaluate, InconsistentGraph, KernelError
from passes.evaluation.kernels.interpreter import run, trace
from passes.evaluation.kernels.memory import ELEMENT_LIMIT, InputBuffer, input_buffers

__all__ = [
    "ELEMENT_LIMIT", "CannotEvaluate", "InconsistentGraph", "InputBuffer", "KernelError", "input_buffers",
    "run", "size_symbols", "trace",
]  # fmt: skip
