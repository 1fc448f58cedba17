"""Lowering: operators become formulas, and the values that are stored become kernels."""
