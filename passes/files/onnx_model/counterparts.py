"""Gives an ONNX node the original's op of the same meaning. A node that has none stays ``onnx.Name``."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from passes.files.onnx_model.draft import Draft, Extra
from passes.ir import UNKNOWN_RANK, Constant, DTypeCode, Tensor, dtypes

_Translation = Callable[[Draft], None]
_TRANSLATIONS: dict[str, _Translation] = {}
_INT64 = DTypeCode(dtypes.BY_NAME["int64"].code)

_SAME_NAME = (
    "Abs", "Acos", "Acosh", "Add", "Asin", "Asinh", "Atan", "Atanh", "BitwiseAnd", "BitwiseOr", "BitwiseXor",
    "Ceil", "Cos", "Cosh", "Div", "Einsum", "Elu", "Equal", "Erf", "Exp", "Expand", "Expm1", "Flatten",
    "Floor", "Gelu", "GlobalAveragePool", "Greater", "HardSwish", "Identity", "If", "Less", "Log", "Log1p",
    "Mish", "Mul", "Neg", "Pow", "Range", "Reciprocal", "Relu", "Round", "ScatterElements", "Sigmoid", "Sign",
    "Sin", "Sinh", "Softplus", "Softsign", "Sqrt", "Sub", "Tan", "Tanh", "Tile",
)  # fmt: skip
RENAMED = {name: name for name in _SAME_NAME} | {
    "And": "LogicalAnd", "Or": "LogicalOr", "Not": "LogicalNot", "BitwiseNot": "Invert", "IsNaN": "IsNan",
    "GreaterOrEqual": "GreaterEqual", "LessOrEqual": "LessEqual", "Where": "SelectV2", "CumSum": "Cumsum",
    "Scatter": "ScatterElements",
}  # fmt: skip


def translate(name: str, draft: Draft) -> Draft:
    """The node that stands for a standard ONNX op. `draft` is it as the file has it, and is not changed."""
    result = Draft(draft.op, list(draft.inputs), draft.outputs, dict(draft.attrs), draft.opset)
    if draft.opset < 7 and (name == "PRelu" or {"broadcast", "axis"} <= draft.attrs.keys()):
        # These lined their inputs up by other rules, so no rule of ours may claim them.
        result.op = f"onnx.v{draft.opset}.{name}"
    elif name in RENAMED:
        result.op = RENAMED[name]
    elif name in _TRANSLATIONS:
        try:
            _TRANSLATIONS[name](result)
        except (LookupError, TypeError, ValueError, OverflowError):
            # An attribute is missing or of the wrong kind. The node is still worth showing.
            return draft
    return result


def _translates(*names: str) -> Callable[[_Translation], _Translation]:
    def register(function: _Translation) -> _Translation:
        _TRANSLATIONS.update(dict.fromkeys(names, function))
        return function

    return register


def _plain_name(draft: Draft) -> str:
    return draft.op.removeprefix("onnx.")


@_translates("Constant")
def _constant(draft: Draft) -> None:
    ((kind, value),) = draft.attrs.items()
    if "string" in kind:
        value = Constant("string", np.shape(value), partial(np.array, value, object))
    elif not isinstance(value, Constant):
        value = Constant.of(value, "float32" if "float" in kind else "int64")
    draft.become("Const", value=value)
    draft.outputs = [replace(Tensor.plain(value.dtype, value.shape), name=draft.outputs[0].name)]


@_translates("ConstantOfShape")
def _fill(draft: Draft) -> None:
    draft.feed(1, "value", draft.attrs.get("value", 0), "float32")
    draft.become("Fill")


@_translates("Cast", "CastLike")
def _cast(draft: Draft) -> None:
    target = dtypes.BY_NAME[draft.outputs[0].dtype]
    if target.name != dtypes.UNDEFINED:
        draft.become("Cast", dst_type=DTypeCode(target.code))
        del draft.inputs[1:]


@_translates("Size")
def _size(draft: Draft) -> None:
    draft.become("Size", dtype=_INT64)


@_translates("Shape")
def _shape(draft: Draft) -> None:
    """A part of the shape is a slice of the whole, so that every pass that knows Shape can follow."""
    start, end = draft.attrs.get("start", 0), draft.attrs.get("end")
    draft.become("Shape", dtype=_INT64)
    if start != 0 or end is not None:
        draft.inputs = [Extra("whole", replace(draft, outputs=[Tensor.plain("int64", UNKNOWN_RANK)]))]
        draft.feed(1, "start", [start])
        draft.feed(2, "end", [np.iinfo(np.int64).max if end is None else end])
        draft.become("StridedSliceV2")


@_translates("Reshape")
def _reshape(draft: Draft) -> None:
    draft.move_to_input("shape", 1)
    draft.op = "Reshape"


@_translates("Squeeze", "Unsqueeze")
def _squeeze(draft: Draft) -> None:
    name = _plain_name(draft)
    if draft.opset >= 13:
        draft.become(f"{name}V3")
    else:
        draft.become(name, **{"axis" if name == "Squeeze" else "axes": draft.attrs.get("axes", ())})


@_translates("Transpose")
def _transpose(draft: Draft) -> None:
    if "perm" in draft.attrs:
        draft.op = "TransposeD"
    elif (rank := draft.rank(0)) is not None:
        draft.become("TransposeD", perm=tuple(reversed(range(rank))))


@_translates("Concat")
def _concat(draft: Draft) -> None:
    draft.become("ConcatD", concat_dim=draft.attrs["axis"], N=len(draft.inputs))


@_translates("Split")
def _split(draft: Draft) -> None:
    draft.move_to_input("split", 1)
    if any(draft.inputs[1:]):
        draft.feed(2, "split_dim", draft.attrs.get("axis", 0))
        draft.become("SplitV", num_split=len(draft.outputs))
    elif draft.opset < 18:
        # From opset 18 the last part may be smaller, which the original's Split does not allow.
        draft.inputs = [None, draft.inputs[0]]
        draft.feed(0, "split_dim", draft.attrs.get("axis", 0))
        draft.become("Split", num_split=len(draft.outputs))


@_translates("Slice")
def _slice(draft: Draft) -> None:
    for index, name in enumerate(("starts", "ends", "axes"), start=1):
        draft.move_to_input(name, index)
    draft.become("StridedSliceV2")


@_translates("Gather")
def _gather(draft: Draft) -> None:
    draft.feed(2, "axis", draft.attrs.get("axis", 0))
    draft.become("GatherV2", negative_index_support=True)


@_translates("GatherElements")
def _gather_elements(draft: Draft) -> None:
    draft.become("GatherElements", dim=draft.attrs.get("axis", 0))


@_translates("GatherND")
def _gather_nd(draft: Draft) -> None:
    if not draft.attrs.get("batch_dims"):
        draft.become("GatherNd")


@_translates("Trilu")
def _triangle(draft: Draft) -> None:
    draft.become("Trilu", upper=draft.attrs.get("upper", 1))


@_translates("Pad")
def _pad(draft: Draft) -> None:
    draft.move_to_input("pads", 1)
    draft.move_to_input("value", 2, draft.dtype(0))
    if not any(draft.inputs[3:]):
        draft.become("PadV3", mode=draft.attrs.get("mode", "constant"), paddings_contiguous=False)


@_translates("Clip")
def _clip(draft: Draft) -> None:
    draft.move_to_input("min", 1, draft.dtype(0))
    draft.move_to_input("max", 2, draft.dtype(0))
    if len(draft.inputs) == 3 and all(draft.inputs):
        draft.become("ClipByValue")


@_translates("TopK")
def _top(draft: Draft) -> None:
    draft.move_to_input("k", 1)


@_translates("Upsample")
def _upsample(draft: Draft) -> None:
    draft.move_to_input("scales", 1, "float32")


@_translates("Sum")
def _sum(draft: Draft) -> None:
    draft.become("AddN", N=len(draft.inputs))


@_translates("Max", "Min")
def _extreme(draft: Draft) -> None:
    if len(draft.inputs) == 2:
        draft.become(f"{_plain_name(draft)}imum")


@_translates("Mod")
def _mod(draft: Draft) -> None:
    draft.become("Mod" if draft.attrs.get("fmod") else "FloorMod")


@_translates("LeakyRelu")
def _leaky_relu(draft: Draft) -> None:
    draft.become("LeakyRelu", negative_slope=draft.attrs.get("alpha", 0.01))


@_translates("Softmax", "LogSoftmax")
def _softmax(draft: Draft) -> None:
    """Before opset 13 it ran over all axes from ``axis`` on, and naming those takes the rank."""
    op, axis = f"{_plain_name(draft)}V2", draft.attrs.get("axis", -1 if draft.opset >= 13 else 1)
    rank = draft.rank(0) if draft.outputs[0].shape == UNKNOWN_RANK else len(draft.outputs[0].shape)
    if draft.opset >= 13 or axis == -1:
        draft.become(op, axes=(axis,))
    elif rank is not None and -rank <= axis < rank:
        draft.become(op, axes=tuple(range(axis % rank, rank)))


@_translates(
    "ReduceSum", "ReduceProd", "ReduceMean", "ReduceMax", "ReduceMin",
    "ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp",
)  # fmt: skip
def _reduce(draft: Draft) -> None:
    """Both defaults are the opposite of the original's, so both attributes are always written."""
    name = _plain_name(draft)
    draft.move_to_input("axes", 1)
    draft.become(
        name if name in ("ReduceSum", "ReduceProd", "ReduceMean", "ReduceMax", "ReduceMin") else draft.op,
        keep_dims=bool(draft.attrs.get("keepdims", 1)),
        noop_with_empty_axes=bool(draft.attrs.get("noop_with_empty_axes", 0)),
    )


@_translates("MatMul")
def _matmul(draft: Draft) -> None:
    if draft.rank(0) == draft.rank(1) == 2:
        draft.become("MatMulV2", transpose_x1=False, transpose_x2=False)
    else:
        draft.become("BatchMatMulV2", adj_x1=False, adj_x2=False)


@_translates("Gemm")
def _gemm(draft: Draft) -> None:
    attrs = draft.attrs
    if attrs.get("alpha", 1) == attrs.get("beta", 1) == 1 and draft.rank(2) in (1, None):
        draft.become(
            "MatMulV2", transpose_x1=bool(attrs.get("transA")), transpose_x2=bool(attrs.get("transB"))
        )


def _image_window(draft: Draft) -> dict[str, Any]:
    top, left, bottom, right = draft.attrs.get("pads", (0, 0, 0, 0))
    strides = (1, 1, *draft.attrs.get("strides", (1, 1)))
    return {"strides": strides, "pads": (top, bottom, left, right), "data_format": "NCHW"}


@_translates("Conv")
def _conv(draft: Draft) -> None:
    attrs = draft.attrs
    spatial = attrs.get("kernel_shape") or attrs.get("strides") or ()
    if len(spatial) == 2 or 4 in (draft.rank(0), draft.rank(1)):
        dilations = (1, 1, *attrs.get("dilations", (1, 1)))
        draft.become("Conv2D", **_image_window(draft), dilations=dilations, groups=attrs.get("group", 1))
        if attrs.get("auto_pad", "NOTSET") != "NOTSET":
            draft.attrs["auto_pad"] = attrs["auto_pad"]


@_translates("MaxPool", "AveragePool")
def _pool(draft: Draft) -> None:
    attrs, averages = draft.attrs, draft.op == "onnx.AveragePool"
    # The original's VALID never rounds up.
    valid = "CALCULATED" if attrs.get("ceil_mode") else "VALID"
    mode = {"NOTSET": "CALCULATED", "SAME_UPPER": "SAME", "VALID": valid}.get(attrs.get("auto_pad", "NOTSET"))
    is_dense = all(dilation == 1 for dilation in attrs.get("dilations", ()))
    if mode and is_dense and len(attrs["kernel_shape"]) == 2 and len(draft.outputs) == 1:
        draft.become(
            "AvgPoolV2" if averages else "MaxPoolV3",
            ksize=(1, 1, *attrs["kernel_shape"]),
            **_image_window(draft),
            padding_mode=mode,
            ceil_mode=bool(attrs.get("ceil_mode")),
            **({"exclusive": not attrs.get("count_include_pad")} if averages else {}),
        )


@_translates("BatchNormalization")
def _batch_norm(draft: Draft) -> None:
    attrs = draft.attrs
    if len(draft.outputs) == 1 and not attrs.get("training_mode") and attrs.get("spatial", 1):
        draft.become("BatchNorm", epsilon=attrs.get("epsilon", 1e-5), data_format="NCHW", is_training=False)


@_translates("LayerNormalization")
def _layer_norm(draft: Draft) -> None:
    """The original's third output is the variance, where ONNX's is one over the deviation."""
    if len(draft.outputs) < 3:
        axis, epsilon = draft.attrs.get("axis", -1), draft.attrs.get("epsilon", 1e-5)
        draft.become("LayerNorm", begin_norm_axis=axis, begin_params_axis=axis, epsilon=epsilon)
