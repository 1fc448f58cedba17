"""The classes that kernel ops fall into. Files often leave them unset, so they follow from the op alone."""

KERNEL_INPUTS = frozenset({"Data", "ScalarData"})
IO_BUFFERS = KERNEL_INPUTS | {"Scalar", "Output"}
BUFFERS = IO_BUFFERS | {"Workspace", "IndexExpr"}
"""Ops that name memory or a value and compute nothing. They need neither a schedule nor a view."""
CONSTANT_SOURCES = frozenset({"Scalar", "ScalarData", "IndexExpr", "Constant"})

_OPS_BY_COMPUTE_TYPE = {
    "load": ("Load",),
    "store": ("Store",),
    "broadcast": ("Broadcast",),
    "transpose": ("Transpose",),
    "concat": ("Concat",),
    "split": ("Split",),
    "gather": ("Gather",),
    "reduce": ("Sum", "Mean", "Max", "Min", "Prod", "Any", "All", "ArgMax"),
    "cube": tuple(
        op + suffix
        for op in ("MatMul", "BatchMatMul", "Conv2D")
        for suffix in ("", "Bias", "Offset", "OffsetBias")
    ),
    "elementwise": (
        "Abs", "Neg", "Exp", "Ln", "Sqrt", "Rsqrt", "Reciprocal", "Erf", "Sign", "Tanh", "Sigmoid", "Relu",
        "Gelu", "LogicalNot", "Cast", "Isnan", "IsInf", "IsFinite", "LeakyRelu", "Nop", "Pad", "RemovePad",
        "Ub2ub", "Add", "Sub", "Mul", "Div", "TrueDiv", "FloorDiv", "Remainder", "Pow", "Minimum", "Maximum",
        "BitwiseAnd", "Axpy", "Eq", "Ne", "Gt", "Ge", "Lt", "Le", "LogicalAnd", "LogicalOr", "Select",
        "Where", "ClipByValue", "MaskedFill",
    ),
    "none": tuple(BUFFERS),
}  # fmt: skip
_COMPUTE_TYPES = {op: kind for kind, ops in _OPS_BY_COMPUTE_TYPE.items() for op in ops}


def compute_type(op: str) -> str | None:
    """``load``, ``reduce``, ``elementwise`` and so on; ``none`` for a buffer, and None for an unknown op."""
    return _COMPUTE_TYPES.get(op)
