"""From operators to kernels: lowering, fusion, lifting and the hand-over to the kernel passes."""
