"""Running graphs on values: one interpreter for operator graphs, and one for kernels."""
