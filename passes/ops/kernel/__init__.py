"""What kernel ops mean: their classes and compute types, their attributes, and their values in NumPy."""

from passes.ops.kernel.attributes import leading_number, offset_of
from passes.ops.kernel.classes import (
    BUFFERS,
    CONSTANT_SOURCES,
    IO_BUFFERS,
    KERNEL_INPUTS,
    compute_type,
)

__all__ = [
    "BUFFERS", "CONSTANT_SOURCES", "IO_BUFFERS", "KERNEL_INPUTS", "compute_type", "leading_number",
    "offset_of",
]  # fmt: skip
