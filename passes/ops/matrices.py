"""Matrix products."""

import re
from collections import Counter

import numpy as np

from passes.ir import Array, Expr
from passes.ops.dims import axis_in, broadcast, product, shape_of_rank, unknown_dims
from passes.ops.numerics import product_dtype, summable, widened
from passes.ops.registry import Call, Dims, Invalid, Operand, Unsupported, evaluation, shape_rule

_TRANSPOSE_FLAGS = {
    "MatMul": ("transpose_x1", "transpose_x2"),
    "MatMulV2": ("transpose_x1", "transpose_x2"),
    "MatMulV3": ("transpose_x1", "transpose_x2"),
    "GEMM": ("transpose_a", "transpose_b"),
    "BatchMatMul": ("adj_x1", "adj_x2"),
    "BatchMatMulV2": ("adj_x1", "adj_x2"),
    "onnx.Gemm": ("transA", "transB"),
}


def _is_transposed(call: Call, index: int) -> bool:
    return bool(call.attr(_TRANSPOSE_FLAGS[call.op][index], False)) and len(call.shape(index)) > 1


def _factor_shape(call: Call, index: int) -> Dims:
    if call.input(index).shape is None and not call.op.startswith("Batch"):
        return unknown_dims(call, 2)
    if call.op in ("MatMulV3", "GEMM") and len(call.shape(index)) < 2:
        raise Unsupported(f"input {index} is not described as a matrix")
    shape = shape_of_rank(call, index, 1)
    return (*shape[:-2], shape[-1], shape[-2]) if _is_transposed(call, index) else shape


def _factor(call: Call, index: int) -> Array:
    value = call.value(index)
    if index == 0 and call.int_attr("offset_x", 0):
        raise Unsupported("a quantisation offset is not modelled")
    return summable(value)


@shape_rule(*_TRANSPOSE_FLAGS)
def product_shape(call: Call) -> list[Operand]:
    """As in NumPy: leading dims broadcast, and a vector loses the axis that it was lent."""
    left, right = _factor_shape(call, 0), _factor_shape(call, 1)
    call.dims.unify(left[-1], right[-2:][0], "the inner dims of the product")
    columns = right[-1:] if len(right) > 1 else ()
    dtype = call.dtype(2) if call.op == "GEMM" else product_dtype(call)
    return [Operand(dtype, (*broadcast(call, left[:-2], right[:-2]), *left[-2:-1], *columns))]


@evaluation(*_TRANSPOSE_FLAGS)
def matrix_product(call: Call) -> list[Array]:
    left, right = (_factor(call, i).mT if _is_transposed(call, i) else _factor(call, i) for i in (0, 1))
    if call.op == "GEMM":
        alpha, beta = (widened(call.value(index)).reshape(()) for index in (3, 4))
    else:
        alpha, beta = call.attr("alpha", 1), call.attr("beta", 1)
    result = left @ right * alpha
    return [result + beta * widened(call.value(2)) if call.optional(2) else result]


@shape_rule("FullyConnection")
def fully_connected_shape(call: Call) -> list[Operand]:
    """Everything from ``axis`` on is one row. Unlike in Caffe, the result keeps the input's rank."""
    shape, outputs = call.shape(0), call.int_attr("num_output")
    axis = axis_in(len(shape), call.int_attr("axis", 1))
    if (weights := call.input(1).shape) is not None:
        call.dims.unify(product(shape[axis:]) * outputs, product(weights), "the weights needed and given")
    ones = (1,) * (len(shape) - axis - 1)
    row = (*ones, outputs) if call.input(0).format == "NHWC" else (outputs, *ones)
    return [Operand(product_dtype(call), (*shape[:axis], *row))]


@evaluation("FullyConnection")
def fully_connected(call: Call) -> list[Array]:
    outputs, weights = call.int_attr("num_output"), _factor(call, 1)
    matrix = weights.reshape(-1, outputs) if call.attr("transpose", False) else weights.reshape(outputs, -1).T
    result = _factor(call, 0).reshape(-1, len(matrix)) @ matrix
    if call.optional(2):
        result = result + widened(call.value(2)).ravel()
    return [result.reshape(fully_connected_shape(call)[0].shape)]


def _equation(call: Call) -> tuple[list[str], str]:
    """The term of each input and that of the result, with a dot for an ellipsis."""
    equation = call.attr("equation").replace(" ", "").replace("...", ".")
    left, arrow, result = equation.partition("->")
    terms = left.split(",")
    is_well_formed = all(re.fullmatch(r"[a-zA-Z]*(\.[a-zA-Z]*)?", term) for term in (*terms, result))
    if not is_well_formed or len(terms) != len(call.inputs):
        raise Invalid(f"the equation {call.attr('equation')!r} does not fit its {len(call.inputs)} inputs")
    if not arrow:
        uses = Counter(filter(str.isalpha, left))
        result = "." + "".join(sorted(letter for letter in uses if uses[letter] == 1))
    return terms, result


@shape_rule("Einsum")
def einsum_shape(call: Call) -> list[Operand]:
    terms, result = _equation(call)
    sizes: dict[str, Dims] = {".": ()}
    for index, term in enumerate(terms):
        letters = len(term.replace(".", ""))
        dims: list[Expr] = list(shape_of_rank(call, index, letters, None if "." in term else letters))
        spanned = len(dims) - letters
        for letter in term:
            taken = tuple(dims.pop(0) for _ in range(spanned if letter == "." else 1))
            sizes[letter] = broadcast(call, sizes.get(letter, ()), taken)
    if stray := set(result) - set(sizes):
        raise Invalid(f"no input has the axis {min(stray)} of the result")
    return [Operand(call.dtype(0), tuple(dim for letter in result for dim in sizes[letter]))]


@evaluation("Einsum")
def einsum(call: Call) -> list[Array]:
    values = [widened(call.value(index)) for index in range(len(call.inputs))]
    return [np.einsum(call.attr("equation").replace(" ", ""), *values, optimize=True)]
