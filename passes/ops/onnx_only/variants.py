"""Quantized, fused and blocked variants of plain ops. Each has the shape that its plain op gives."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from passes.ops.dims import axis_in, shape_of_rank
from passes.ops.onnx_nodes import dtype_name
from passes.ops.onnx_only.borrowing import microsoft, nchwc, shape_as
from passes.ops.registry import Call, Operand, shape_rule


class _Variant(NamedTuple):
    plain: str
    inputs: tuple[int, ...] = (0,)
    dtype: int | str = 0
    """The result's dtype, or the input that has it."""


_SAME = _Variant("Identity")
_VARIANTS: dict[tuple[str, ...], _Variant] = {
    microsoft(
        "Gelu", "FastGelu", "BiasGelu", "QuickGelu", "ScaledSiLU", "BiasAdd", "BiasSoftmax", "GroupNorm",
        "GatedRMSNorm", "RotaryEmbedding", "MRotaryEmbedding", "LongformerAttention", "MoE", "QMoE", "Trilu",
        "Inverse", "QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax", "QOrderedGelu",
        "QOrderedLayerNormalization", "QOrderedLongformerAttention", "BranchwiseRMSNorm", "GatedAdd",
        "HyperConnectionPostMix", "SampleOp",
    ): _SAME,
    tuple(f"onnx.{name}" for name in (
        "Affine", "ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh", "MemcpyFromHost",
        "MemcpyToHost", "MeanVarianceNormalization",
    )): _SAME,
    microsoft("DequantizeLinear"): _Variant("Identity", dtype=1),
    microsoft("QuantizeWithOrder"): _Variant("Identity", dtype="int8"),
    ("onnx.BitShift", "onnx.StringConcat"): _Variant("Add", (0, 1)),
    microsoft("ComplexMul", "ComplexMulConj"): _Variant("Add", (0, 1)),
    microsoft("MulInteger"): _Variant("Add", (0, 2), "int32"),
    microsoft("QOrderedMatMul"): _Variant("BatchMatMulV2", (0, 2)),
    microsoft("QLinearAdd", "QLinearMul"): _Variant("Add", (0, 3)),
    microsoft("QLinearWhere"): _Variant("SelectV2", (0, 1, 4), dtype=1),
    ("onnx.MatMulInteger", *microsoft("MatMulInteger16")): _Variant("BatchMatMulV2", (0, 1), "int32"),
    ("onnx.QLinearMatMul",): _Variant("BatchMatMulV2", (0, 3), dtype=7),
    microsoft("MatMulIntegerToFloat"): _Variant("BatchMatMulV2", (0, 1), dtype=2),
    microsoft("DynamicQuantizeMatMul", "GemmFastGelu"): _Variant("BatchMatMulV2", (0, 1)),
    microsoft("FusedGemm"): _Variant("onnx.Gemm", (0, 1)),
    (
        "onnx.DeformConv", *microsoft("FusedConv", "NhwcConv", "NhwcFusedConv"), *nchwc("Conv"),
    ): _Variant("onnx.Conv", (0, 1)),
    ("onnx.ConvInteger",): _Variant("onnx.Conv", (0, 1), "int32"),
    ("onnx.QLinearConv", *microsoft("QLinearConv")): _Variant("onnx.Conv", (0, 3), dtype=7),
    (
        "onnx.LpPool", *microsoft("QLinearAveragePool", "NhwcMaxPool", "MaxpoolWithMask"),
        *nchwc("MaxPool", "AveragePool"),
    ): _Variant("onnx.MaxPool"),
    (
        *microsoft("QLinearGlobalAveragePool"), *nchwc("GlobalAveragePool", "GlobalMaxPool"),
    ): _Variant("GlobalAveragePool"),
    microsoft("GatherND"): _Variant("GatherNd", (0, 1)),
    microsoft("TorchEmbedding"): _Variant("Gather", (0, 1)),
    microsoft("ExpandDims"): _Variant("ExpandDims", (0, 1)),
    microsoft("Pad"): _Variant("onnx.Pad", (0, 1)),
    ("onnx.DynamicSlice",): _Variant("StridedSliceV2", (0, 1, 2, 3)),
}  # fmt: skip


def _variant_shape(variant: _Variant, call: Call) -> list[Operand]:
    dtype = variant.dtype if isinstance(variant.dtype, str) else call.dtype(variant.dtype)
    if not (call.attr("channels_last", 0) or ".Nhwc" in call.op) or variant is _SAME:
        return [Operand(dtype, shape_as(call, variant.plain, variant.inputs))]
    inputs: list[int | Operand] = [_channels_first(call, 0), *variant.inputs[1:]]
    if call.op.endswith(".NhwcConv"):
        inputs[1] = _channels_first(call, 1)
    batch, channels, *image = shape_as(call, variant.plain, inputs) or ()
    return [Operand(dtype, (batch, *image, channels))]


def _channels_first(call: Call, index: int) -> Operand:
    first, *image, channels = shape_of_rank(call, index, 3)
    return replace(call.input(index), shape=(first, channels, *image))


for _ops, _variant in _VARIANTS.items():
    shape_rule(*_ops)(partial(_variant_shape, _variant))


@shape_rule("onnx.DynamicQuantizeLinear")
def dynamic_quantisation_shape(call: Call) -> list[Operand]:
    return [Operand("uint8", call.input(0).shape), Operand("float32", ()), Operand("uint8", ())]


@shape_rule(*microsoft("QuantizeLinear"))
def quantisation_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(2) if call.optional(2) else "uint8", call.input(0).shape)]


@shape_rule(*microsoft("QGemm"))
def quantised_gemm_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(8) if call.optional(8) else "float32", shape_as(call, "onnx.Gemm", (0, 3)))]


@shape_rule(*microsoft("QLinearConcat"))
def quantised_concat_shape(call: Call) -> list[Operand]:
    """After the result's scale and zero point, each part comes with its own."""
    parts = range(2, len(call.inputs), 3)
    return [Operand(call.dtype(1), shape_as(call, "ConcatD", parts, concat_dim=call.int_attr("axis")))]


@shape_rule(*microsoft("MatMulNBits", "MatMulBnb4"))
def packed_product_shape(call: Call) -> list[Operand]:
    """The weights are packed, so attributes give their dims."""
    inner, columns = call.int_attr("K"), call.int_attr("N")
    weights = Operand(call.dtype(0), (inner, columns) if call.int_attr("transB", 1) else (columns, inner))
    return [Operand(call.dtype(0), shape_as(call, "BatchMatMulV2", (0, weights)))]


@shape_rule(*microsoft("GatherBlockQuantized"))
def packed_gather_shape(call: Call) -> list[Operand]:
    """In uint8, each element of the table packs several along the last axis."""
    *outer, last = shape_of_rank(call, 0, 1)
    packed = 8 // call.int_attr("bits", 4) if call.dtype(0) == "uint8" else 1
    table = Operand(call.dtype(2), (*outer, last * packed))
    return [Operand(call.dtype(2), shape_as(call, "GatherV2D", (table, 1), axis=call.attr("gather_axis", 0)))]


def _factor(call: Call, index: int) -> Operand:
    """``transBatch`` moves the first axis to just before the last, and then ``trans`` swaps those two."""
    shape, letter = call.shape(index), "AB"[index]
    if call.int_attr(f"transBatch{letter}", 0) and len(shape) > 2:
        shape = (*shape[1:-1], shape[0], shape[-1])
    if call.int_attr(f"trans{letter}", 0) and len(shape) > 1:
        shape = (*shape[:-2], shape[-1], shape[-2])
    return Operand(call.dtype(index), shape)


@shape_rule(*microsoft("FusedMatMul", "FusedMatMulActivation", "TransposeMatMul"))
def fused_product_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), shape_as(call, "BatchMatMulV2", (_factor(call, 0), _factor(call, 1))))]


@shape_rule("onnx.SimplifiedLayerNormalization")
def simplified_norm_shape(call: Call) -> list[Operand]:
    shape = call.shape(0)
    axis = axis_in(len(shape), call.int_attr("axis", -1))
    return [Operand(call.dtype(1), shape), Operand("float32", (*shape[:axis], *[1] * (len(shape) - axis)))]


@shape_rule(*microsoft("MatMulFpQ4"))
def four_bit_product_shape(call: Call) -> list[Operand]:
    weights = Operand(call.dtype(0), call.sizes(2))
    return [Operand(call.dtype(0), shape_as(call, "BatchMatMulV2", (0, weights)))]


@shape_rule(*microsoft("GemmFloat8"))
def eight_bit_gemm_shape(call: Call) -> list[Operand]:
    return [Operand(dtype_name(call.int_attr("dtype", 1)), shape_as(call, "onnx.Gemm", (0, 1)))]


@shape_rule(*microsoft("GatherPacked"))
def packed_rows_shape(call: Call) -> list[Operand]:
    return [Operand(dtype_name(call.int_attr("output_dtype", 1)), (*call.shape(1), call.int_attr("K")))]


@shape_rule(*microsoft("DequantizeWithOrder"))
def ordered_dequantisation_shape(call: Call) -> list[Operand]:
    return [Operand(dtype_name(call.int_attr("to")), call.input(0).shape)]


@shape_rule(*microsoft("QLinearReduceMean", "ReduceSumInteger"))
def integer_reduction_shape(call: Call) -> list[Operand]:
    is_sum, is_signed = call.op.endswith("Integer"), call.dtype(0) == "int8"
    dtype = ("int32" if is_signed else "uint32") if is_sum else call.dtype(0)
    return [Operand(dtype, shape_as(call, "ReduceSumD", (0,), keep_dims=call.attr("keepdims", 1)))]


@shape_rule(*microsoft("ConvTransposeWithDynamicPads"))
def dynamic_pads_shape(call: Call) -> list[Operand]:
    shape = shape_as(call, "onnx.ConvTranspose", (0, 1)) or ()
    rank = len(shape) - 2
    pads = call.sizes(2) if call.optional(2) else (0,) * 2 * rank
    image = (dim - pads[axis] - pads[rank + axis] for axis, dim in enumerate(shape[2:]))
    return [Operand(call.dtype(0), (*shape[:2], *image))]


@shape_rule(*microsoft("Range"))
def range_shape(call: Call) -> list[Operand]:
    step = call.optional(2) or Operand(call.dtype(0), (), np.ones((), int))
    return [Operand(call.dtype(0), shape_as(call, "Range", (0, 1, step)))]
