"""Fusion: two kernels that touch the same tensor become one."""
