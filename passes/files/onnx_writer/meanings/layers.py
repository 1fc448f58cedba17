"""Reductions, matrix products and normalisations."""

from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.meanings.shapes import is_empty, shape_of
from passes.files.onnx_writer.meanings.table import writes
from passes.ir import dtypes
from passes.ops.dims import axis_in, only
from passes.ops.onnx_nodes import PREFIX, REDUCTIONS, onnx_name
from passes.ops.registry import Unsupported

_REDUCTIONS = ("ReduceSum", "ReduceProd", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceAll", "ReduceAny")
_OF_TRUTHS = {"ReduceAll": "ReduceMin", "ReduceAny": "ReduceMax"}


@writes(*_REDUCTIONS, *(f"{op}D" for op in _REDUCTIONS), *(PREFIX + op for op in REDUCTIONS))
def reduce(out: Emitter) -> Ref:
    call, op = out.call, onnx_name(out.node.op).removesuffix("D")
    takes_attribute = call.op.endswith("D")
    axes = out.integers(1, "axes") if takes_attribute or out.optional(1) else out.constant([])
    may_be_empty = axes.constant is None or is_empty(axes)
    return out.add(
        _OF_TRUTHS.get(op, op),
        out.input(0),
        axes=None if is_empty(axes) else axes,
        keepdims=int(call.attr("keep_dims", False)),
        noop_with_empty_axes=(may_be_empty and call.attr("noop_with_empty_axes", not takes_attribute))
        or None,
    )


@writes("Cumsum", "CumsumD")
def running_sum(out: Emitter) -> Ref:
    call = out.call
    axis = out.constant(only(call.ints_attr("axis"), "the axis")) if call.op == "CumsumD" else out.scalar(1)
    flags = {name: call.attr(name, None) for name in ("exclusive", "reverse")}
    return out.add_many("CumSum", [out.input(0), axis], 1, flags)[0]


@writes("SoftmaxV2", "LogSoftmaxV2", "onnx.Softmax", "onnx.LogSoftmax")
def softmax(out: Emitter) -> Ref:
    """Before opset 13 it ran over all axes from ``axis`` on, and so do ours that are spelt ``onnx.``."""
    x, op, rank = out.input(0), onnx_name(out.node.op).removesuffix("V2"), out.rank(0)
    if out.node.op.startswith(PREFIX):
        return over_trailing_axes(out, op, out.call.int_attr("axis", 1))
    axes = out.call.ints_attr("axes", -1)
    if len(axes) == 1 and (out.opset >= 13 or (axes == (-1,) and rank is None)):
        return out.add(op, x, axis=axes[0])
    if rank is not None:
        axes = tuple(sorted({axis_in(rank, axis) for axis in axes}))
        if axes == tuple(range(rank - len(axes), rank)):
            return over_trailing_axes(out, op, axes[0])
    if len(axes) == 1:
        out.needs(13)
    shifted = out.add("Sub", x, out.add("ReduceMax", x, axes=axes))
    total = out.add("ReduceSum", powers := out.add("Exp", shifted), axes=axes)
    return (
        out.add("Div", powers, total) if op == "Softmax" else out.add("Sub", shifted, out.add("Log", total))
    )


def over_trailing_axes(out: Emitter, op: str, first: int) -> Ref:
    x = out.input(0)
    if out.opset < 13 or first == -1:
        return out.add(op, x, axis=first)
    rows = out.add(op, out.add("Flatten", x, axis=first), axis=1)
    return out.add("Reshape", rows, shape_of(out, x))


def summable(out: Emitter, index: int) -> Ref:
    if out.call.int_attr("offset_x", 0) or out.input(index).dtype == "int8":
        raise Unsupported("it multiplies quantised values")
    return out.input(index)


@writes("MatMul", "MatMulV2", "MatMulV3", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def matrix_product(out: Emitter) -> Ref:
    prefix = "adj" if out.node.op.startswith("Batch") else "transpose"
    flags = [bool(out.call.attr(f"{prefix}_x{index}", False)) for index in (1, 2)]
    factors, bias = [summable(out, 0), summable(out, 1)], out.optional(2)
    ranks = {out.rank(0), out.rank(1)}
    are_matrices = ranks == {2} or (prefix == "transpose" and ranks <= {2, None})
    if are_matrices and (bias or any(flags)) and not dtypes.describe(factors[0].dtype).is_integer:
        if not bias:
            out.needs(11)
        return out.add("Gemm", *factors, bias, transA=flags[0] or None, transB=flags[1] or None)
    for index, is_transposed in enumerate(flags):
        if is_transposed and (rank := 2 if are_matrices else len(out.call.shape(index))) > 1:
            factors[index] = out.transpose(factors[index], (*range(rank - 2), rank - 1, rank - 2))
    product = out.add("MatMul", *factors)
    return out.add("Add", product, bias) if bias else product


@writes("GEMM")
def scaled_product(out: Emitter) -> Ref:
    """Its two factors are inputs, where ONNX's Gemm has attributes. The result has the addend's dtype."""
    addend = out.input(2)
    left, right = (
        out.transpose(
            out.cast(summable(out, index), addend.dtype), (1, 0) if out.call.attr(flag, False) else ()
        )
        for index, flag in enumerate(("transpose_a", "transpose_b"))
    )
    product = out.add("Mul", out.add("MatMul", left, right), out.scalar(3))
    return out.add("Add", product, out.add("Mul", addend, out.scalar(4)))


@writes("FullyConnection")
def fully_connected(out: Emitter) -> Ref:
    """Everything from ``axis`` on is one row, and the result keeps the input's rank."""
    call, outputs, rank = out.call, out.call.int_attr("num_output"), len(out.call.shape(0))
    axis, is_transposed = axis_in(rank, call.int_attr("axis", 1)), call.attr("transpose", False)
    rows = out.add("Flatten", summable(out, 0), axis=axis)
    weights = out.reshape(summable(out, 1), (-1, outputs) if is_transposed else (outputs, -1))
    bias = out.reshape(out.input(2), [-1]) if out.optional(2) else out.constant(0, rows.dtype)
    result = out.add("Gemm", rows, weights, bias, transB=int(not is_transposed))
    ones = (1,) * (rank - axis - 1)
    row = (*ones, outputs) if call.input(0).format == "NHWC" else (outputs, *ones)
    leading = out.add("Slice", shape_of(out, out.input(0)), starts=(0,), ends=(axis,))
    return out.add("Reshape", result, out.add("Concat", leading, out.constant(row), axis=0))


@writes("LayerNorm")
def layer_norm(out: Emitter) -> list[Ref]:
    """Our third output is the variance, where ONNX's is one over the deviation."""
    epsilon, outputs = out.call.attr("epsilon", 1e-7), out.node.tensors
    attrs = {"axis": out.call.int_attr("begin_norm_axis", 0), "epsilon": epsilon}
    y, *statistics = out.add_many("LayerNormalization", out.inputs, len(outputs), attrs)
    if outputs[0].dtype == out.input(1).dtype:
        # onnxruntime's op of this name, from before ONNX had one, gives the dtype of the scale.
        y = out.cast(y, outputs[0].dtype)
    statistics = [each._replace(dtype="float32") for each in statistics]
    if len(statistics) > 1:
        deviation = out.add("Reciprocal", statistics[1])
        statistics[1] = out.add("Sub", out.add("Mul", deviation, deviation), epsilon)
    return [y, *(out.cast(each, tensor.dtype) for each, tensor in zip(statistics, outputs[1:], strict=True))]


@writes("RmsNorm", "AddRmsNorm")
def root_mean_square(out: Emitter) -> list[Ref]:
    """It runs over as many trailing axes as the scale has. The second output is the factor."""
    scale_input, epsilon = 1 + (out.node.op == "AddRmsNorm"), out.call.attr("epsilon", 1e-6)
    x = out.input(0) if scale_input == 1 else out.add("Add", out.input(0), out.input(1))
    axes = tuple(range(-len(out.call.shape(scale_input)), 0))
    y = out.add("RMSNormalization", x, out.input(scale_input), axis=axes[0], epsilon=epsilon)
    wide = out.cast(x, "float32")
    mean_square = out.add("ReduceMean", out.add("Mul", wide, wide), axes=axes)
    return [y, out.add("Reciprocal", out.add("Sqrt", out.add("Add", mean_square, epsilon))), x]
