"""Quantized, fused and blocked variants of plain ops. Each has the shape that its plain op gives."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from passes.ops.dims import axis_in, ceil_divide, floor_divide, shape_of_rank
from passes.ops.onnx_only.borrowing import microsoft, nchwc, shape_as
from passes.ops.registry import Call, Operand, shape_rule

BLOCK_SIZE = "_block_size"
"""On a ReorderInput: how many channels a block holds. The reader works it out, as the file does not say."""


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
        "Inverse", "QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax",
    ): _SAME,
    tuple(f"onnx.{name}" for name in (
        "Affine", "ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh", "MemcpyFromHost",
        "MemcpyToHost", "MeanVarianceNormalization",
    )): _SAME,
    microsoft("DequantizeLinear"): _Variant("Identity", dtype=1),
    microsoft("QLinearAdd", "QLinearMul"): _Variant("Add", (0, 3)),
    microsoft("QLinearWhere"): _Variant("SelectV2", (0, 1, 4), dtype=1),
    ("onnx.MatMulInteger", *microsoft("MatMulInteger16")): _Variant("BatchMatMulV2", (0, 1), "int32"),
    ("onnx.QLinearMatMul",): _Variant("BatchMatMulV2", (0, 3), dtype=7),
    microsoft("MatMulIntegerToFloat"): _Variant("BatchMatMulV2", (0, 1), dtype=2),
    microsoft("DynamicQuantizeMatMul", "GemmFastGelu"): _Variant("BatchMatMulV2", (0, 1)),
    microsoft("FusedGemm"): _Variant("onnx.Gemm", (0, 1)),
    ("onnx.DeformConv", *microsoft("FusedConv"), *nchwc("Conv")): _Variant("onnx.Conv", (0, 1)),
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
    if not (call.attr("channels_last", 0) or call.op.endswith("NhwcMaxPool")) or variant is _SAME:
        return [Operand(dtype, shape_as(call, variant.plain, variant.inputs))]
    batch, *image, channels = shape_of_rank(call, 0, 3)
    x = replace(call.input(0), shape=(batch, channels, *image))
    batch, channels, *image = shape_as(call, variant.plain, (x, *variant.inputs[1:])) or ()
    return [Operand(dtype, (batch, *image, channels))]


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


@shape_rule(*microsoft("SkipLayerNormalization", "SkipSimplifiedLayerNormalization"))
def skip_norm_shape(call: Call) -> list[Operand]:
    """The result, two statistics, and the sum before it was normalised."""
    result = Operand(call.dtype(0), shape_of_rank(call, 0, 2, 3))
    statistic = Operand("float32", (*call.shape(0)[:-1], 1))
    return [result, statistic, statistic, result]


@shape_rule("onnx.SimplifiedLayerNormalization")
def simplified_norm_shape(call: Call) -> list[Operand]:
    shape = call.shape(0)
    axis = axis_in(len(shape), call.int_attr("axis", -1))
    return [Operand(call.dtype(1), shape), Operand("float32", (*shape[:axis], *[1] * (len(shape) - axis)))]


@shape_rule(*microsoft("EmbedLayerNormalization", "QEmbedLayerNormalization"))
def embedding_shape(call: Call) -> list[Operand]:
    """The result, the length of each row of the mask, and the sum before it was normalised."""
    (batch, tokens), (_, hidden) = shape_of_rank(call, 0, 2, 2), shape_of_rank(call, 2, 2, 2)
    result = Operand("float32" if ".QEmbed" in call.op else call.dtype(2), (batch, tokens, hidden))
    return [result, Operand("int32", (batch,)), result]


@shape_rule(*microsoft("SkipGroupNorm", "BiasDropout"))
def twice_the_input_shape(call: Call) -> list[Operand]:
    second = "bool" if call.op.endswith("Dropout") else call.dtype(0)
    return [Operand(dtype, call.input(0).shape) for dtype in (call.dtype(0), second)]


@shape_rule(*microsoft("BiasSplitGelu"))
def split_gelu_shape(call: Call) -> list[Operand]:
    *outer, hidden = shape_of_rank(call, 0, 1)
    return [Operand(call.dtype(0), (*outer, floor_divide(hidden, 2)))]


@shape_rule(*nchwc("ReorderInput"))
def blocking_shape(call: Call) -> list[Operand]:
    """onnxruntime counts the channels that pad the last block as part of the shape."""
    shape = shape_of_rank(call, 0, 4, 4)
    batch, channels, *image = (shape[0], shape[3], *shape[1:3]) if call.attr("channels_last", 0) else shape
    block = call.int_attr(BLOCK_SIZE, 0)
    padded = ceil_divide(channels, block) * block if block else call.dims.unknown()
    return [Operand(call.dtype(0), (batch, padded, *image))]


@shape_rule(*nchwc("ReorderOutput"))
def unblocking_shape(call: Call) -> list[Operand]:
    (batch, _, *image), channels = shape_of_rank(call, 0, 4, 4), call.int_attr("channels")
    is_last = call.attr("channels_last", 0)
    return [Operand(call.dtype(0), (batch, *image, channels) if is_last else (batch, channels, *image))]


@shape_rule(*nchwc("Upsample"))
def blocked_upsample_shape(call: Call) -> list[Operand]:
    pairs = zip(shape_of_rank(call, 0, 4, 4), call.ints_attr("scales"), strict=True)
    return [Operand(call.dtype(0), tuple(dim * scale for dim, scale in pairs))]
