"""Symbolic shapes and values. Importing a family enters its kernels in the table."""

from passes.ops.symbolic import arithmetic, measuring, moving, reduce_prod, reshaping, strided_slice  # noqa: F401
from passes.ops.symbolic.answers import Answer, Answerer, static_answer
from passes.ops.symbolic.kernel import KERNELS, Working
from passes.ops.symbolic.solver import HintSolver

__all__ = ["KERNELS", "Answer", "Answerer", "HintSolver", "Working", "static_answer"]
