"""The names of each op's inputs and attributes, and the attributes' defaults."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from passes.ir import NO_ATTRS, Node
from passes.ops.onnx_nodes import PREFIX, REDUCTIONS, onnx_name, schema_of

REQUIRED: Any = ...
"""In the place of the default of an attribute that has none."""


@dataclass(frozen=True, slots=True)
class Signature:
    inputs: tuple[str, ...]
    """A name ends in ``?`` if the input is optional, and in ``*`` if it stands for any number."""
    attrs: Mapping[str, Any] = NO_ATTRS
    outputs: tuple[str, ...] = ("y",)

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: value for name, value in self.attrs.items() if value is not REQUIRED}

    def __str__(self) -> str:
        """``x1, x2, bias?; transpose_x1=False, ...``."""
        attrs = (
            name if value is REQUIRED else f"{name}={_default_text(value)}"
            for name, value in self.attrs.items()
        )
        return "; ".join(filter(None, (", ".join(self.inputs), ", ".join(attrs))))


def _default_text(value: Any) -> str:
    return repr(float(f"{value:.7g}") if isinstance(value, float) else value)


SIGNATURES: dict[str, Signature] = {}


def defaults_of(op: str) -> dict[str, Any]:
    """Empty for an op without a signature."""
    return SIGNATURES[op].defaults if op in SIGNATURES else {}


def attribute(node: Node, name: str) -> Any:
    """The attribute, or the op's default where the file leaves it out. None if there is neither."""
    return node.attrs[name] if name in node.attrs else defaults_of(node.op).get(name)


def signature_text(op: str) -> str:
    """The op's inputs, then its attributes with their defaults. Empty if they are not known."""
    if op in SIGNATURES:
        return str(SIGNATURES[op])
    name = onnx_name(op)
    if op != PREFIX + name or name in REDUCTIONS or not (schema := schema_of(name)):
        return str(SIGNATURES["ReduceSum"]) if name in REDUCTIONS else ""
    marks = {schema.FormalParameterOption.Optional: "?", schema.FormalParameterOption.Variadic: "*"}
    attrs = dict.fromkeys(sorted(schema.attributes), REQUIRED) | onnx_defaults(name)
    return str(Signature(tuple(each.name + marks.get(each.option, "") for each in schema.inputs), attrs))


def onnx_defaults(name: str, opset: int | None = None, domain: str = "") -> dict[str, Any]:
    """Those that ONNX's schema of the op states. Without an opset, the latest is taken."""
    import onnx

    schema = schema_of(name, opset or None, domain)
    stated = {key: each.default_value for key, each in schema.attributes.items()} if schema else {}
    values = {key: onnx.helper.get_attribute_value(each) for key, each in stated.items() if each.type}
    return {key: value.decode() if isinstance(value, bytes) else value for key, value in values.items()}


def _declare(ops: str, inputs: str, outputs: str = "y", /, **attrs: Any) -> None:
    SIGNATURES.update(
        dict.fromkeys(ops.split(), Signature(tuple(inputs.split()), attrs, tuple(outputs.split())))
    )


_declare(
    "Abs Neg Sign Square Sqrt Rsqrt Reciprocal Erf Floor Ceil Round Invert Log1p Expm1 Sin Cos Tan Asin Acos "
    "Atan Sinh Cosh Tanh Asinh Acosh Atanh LogicalNot IsNan Sigmoid Relu Relu6 Softplus Softsign Mish "
    "HardSwish Identity StopGradient Snapshot TensorMove ZerosLike OnesLike Rank GlobalAveragePool",
    "x",
)
_declare("Exp Log", "x", base=-1.0, scale=1.0, shift=0.0)
_declare("Gelu", "x", approximate="none")
_declare("LeakyRelu", "x", negative_slope=0.0)
_declare("Elu", "x", alpha=1.0)
_declare("Swish", "x", scale=1.0)
_declare("Adds Muls", "x", value=REQUIRED)
_declare("Cast", "x", dst_type=REQUIRED)
_declare("IdentityN", "x*", "y*")

_declare(
    "Add AddV2 Sub Mul Div RealDiv TruncateDiv FloorDiv Mod FloorMod Pow Maximum Minimum SquaredDifference "
    "BitwiseAnd BitwiseOr BitwiseXor Equal NotEqual Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr",
    "x1 x2",
)
_declare("AddCustom", "x y")
_declare("AddN", "x*", N=REQUIRED)
_declare("Eltwise", "x*", mode=1, coeff=())
_declare("BiasAdd", "x bias", data_format="NHWC")
_declare("Select", "condition x1 x2")
_declare("SelectV2", "condition then else")
_declare("ClipByValue", "x clip_value_min clip_value_max")

_declare("MatMul", "x1 x2 bias?", transpose_x1=False, transpose_x2=False)
_declare("MatMulV2 MatMulV3", "x1 x2 bias? offset_w?", transpose_x1=False, transpose_x2=False, offset_x=0)
_declare("BatchMatMul", "x1 x2", adj_x1=False, adj_x2=False)
_declare("BatchMatMulV2", "x1 x2 bias? offset_w?", adj_x1=False, adj_x2=False, offset_x=0)
_declare("GEMM", "a b c alpha beta", transpose_a=False, transpose_b=False)
_declare("FullyConnection", "x w b? offset_w?", num_output=REQUIRED, transpose=False, axis=1, offset_x=0)
_declare("Einsum", "x*", equation=REQUIRED)

_declare(
    "Conv2D", "x filter bias? offset_w?",
    strides=REQUIRED, pads=REQUIRED, dilations=(1, 1, 1, 1), groups=1, data_format="NHWC", offset_x=0,
)  # fmt: skip
_declare(
    "Conv2DV2", "x filter bias? offset_w?",
    strides=REQUIRED, pads=(0, 0, 0, 0), dilations=(1, 1, 1, 1), groups=1, data_format="NCHW", offset_x=0,
    pad_mode="SPECIFIC", enable_hf32=False,
)  # fmt: skip
_WINDOW = {"ksize": REQUIRED, "strides": REQUIRED}
_PADDED = {"padding_mode": "CALCULATED", "pads": (0, 0, 0, 0), "data_format": "NCHW"}
_declare("MaxPool AvgPool", "x", **_WINDOW, padding=REQUIRED, data_format="NHWC")
_declare("MaxPoolV3", "x", **_WINDOW, **_PADDED, global_pooling=False, ceil_mode=False)
_declare("AvgPoolV2", "x", **_WINDOW, **_PADDED, global_pooling=False, ceil_mode=False, exclusive=True)
_declare(
    "Pooling", "x",
    mode=0, global_pooling=False, window=(1, 1), stride=(1, 1), pad=(0, 0, 0, 0), dilation=(1, 1, 1, 1),
    ceil_mode=0,
)  # fmt: skip

_declare("BatchNorm", "x scale offset mean? variance?", epsilon=1e-4, data_format="NHWC", is_training=True)
_declare("LayerNorm", "x gamma beta", "y mean variance", begin_norm_axis=0, begin_params_axis=0, epsilon=1e-7)
_declare("RmsNorm", "x gamma", "y rstd", epsilon=1e-6)
_declare("AddRmsNorm", "x1 x2 gamma", "y rstd x", epsilon=1e-6)
_declare("SoftmaxV2", "x", axes=(-1,), half_to_float=False)
_declare("LogSoftmaxV2", "x", axes=(-1,))

for _kind in ("Sum", "Prod", "Mean", "Max", "Min", "All", "Any"):
    _declare(f"Reduce{_kind}", "x axes", keep_dims=False, noop_with_empty_axes=True)
    _declare(f"Reduce{_kind}D", "x", axes=REQUIRED, keep_dims=False)
_declare("ArgMaxV2 ArgMin", "x dimension")
_declare("ArgMaxD ArgMinD", "x", dimension=REQUIRED)
_declare("Cumsum", "x axis", exclusive=False, reverse=False)
_declare("CumsumD", "x", axis=REQUIRED, exclusive=False, reverse=False)

_INT32 = 3
_declare("Shape Size", "x", dtype=_INT32)
_declare("ShapeN", "x*", "y*", dtype=_INT32)
_declare("Reshape", "x shape", axis=0, num_axes=-1)
_declare("Flatten", "x", axis=1)
_declare("Squeeze SqueezeV2", "x", axis=())
_declare("Unsqueeze", "x", axes=())
_declare("UnsqueezeV2", "x", axis=())
_declare("SqueezeV3", "x axes?")
_declare("UnsqueezeV3", "x axes")
_declare("ExpandDims", "x axis")
_declare("Transpose", "x perm")
_declare("TransposeD", "x", perm=REQUIRED)
_declare("ReFormat", "x")
_declare(
    "TransData", "src", src_format=REQUIRED, dst_format=REQUIRED, src_subformat=0, dst_subformat=0, groups=1
)

_declare("Concat", "concat_dim x*", N=1)
_declare("ConcatV2", "x* concat_dim", N=1)
_declare("ConcatD ConcatV2D", "x*", concat_dim=REQUIRED, N=1)
_declare("Pack", "x*", axis=0, N=1)
_declare("Unpack", "x", "y*", num=REQUIRED, axis=0)
_declare("Split", "split_dim x", "y*", num_split=REQUIRED)
_declare("SplitD", "x", "y*", split_dim=REQUIRED, num_split=REQUIRED)
_declare("SplitV", "x size_splits split_dim", "y*", num_split=REQUIRED)
_declare("SplitVD", "x", "y*", size_splits=REQUIRED, split_dim=REQUIRED, num_split=REQUIRED)

_MASKS = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0)
_declare("Slice", "x offsets size")
_declare("SliceD", "x", offsets=REQUIRED, size=REQUIRED)
_declare("StridedSlice", "x begin end strides", **_MASKS)
_declare("StridedSliceD", "x", begin=REQUIRED, end=REQUIRED, strides=REQUIRED, **_MASKS)
_declare("StridedSliceV2", "x begin end axes? strides?", **_MASKS)
_declare("StridedSliceV3", "x begin end axes? strides?")
_declare("Gather", "x indices", batch_dims=0, negative_index_support=False)
_declare("GatherV2", "x indices axis", batch_dims=0, negative_index_support=False)
_declare("GatherV2D", "x indices", axis=REQUIRED)
_declare("GatherElements", "x index", dim=0)
_declare("GatherNd", "x indices")
_declare("ScatterElements", "data indices updates", axis=0, reduction="none")
_declare("Trilu", "x k?", upper=0)

_declare("Fill", "dims value")
_declare("Range", "start limit delta")
_declare("Expand BroadcastTo", "x shape")
_declare("ExpandD BroadcastToD", "x", shape=REQUIRED)
_declare("Tile", "x multiples")
_declare("TileD", "x", multiples=REQUIRED)
_declare("Pad", "x paddings")
_declare("PadD", "x", paddings=REQUIRED)
_declare("PadV2", "x paddings constant_values")
_declare("PadV3", "x paddings constant_values?", mode="constant", paddings_contiguous=True)
_declare("MirrorPad", "x paddings", mode=REQUIRED)

_declare("AscendQuant", "x", scale=REQUIRED, offset=REQUIRED, sqrt_mode=False, round_mode="Round")
_declare("AscendDequant", "x deq_scale", sqrt_mode=False, relu_flag=False)
_declare("Aipp", "images params?", aipp=REQUIRED)
_declare("BNInferenceD", "x mean variance scale? b?")
_declare("Unique", "x", "y idx")
# The dumps that hold these do not name their inputs.
_declare("ConvBnFilterHost ConvBnBiasHost ConvScaleFilterHost ConvScaleBiasHost", "x*")
