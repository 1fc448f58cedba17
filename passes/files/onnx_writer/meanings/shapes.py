"""Ops that report, change or fill a shape, and those that join and split."""

import numpy as np

from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.meanings.table import writes
from passes.formats.names import LETTERED
from passes.ir import Constant
from passes.ops.dims import axes_in, only
from passes.ops.layouts import permutation
from passes.ops.numerics import index_dtype
from passes.ops.registry import Unsupported


def shape_of(out: Emitter, x: Ref) -> Ref:
    return out.add("Shape", x, dtype="int64")


@writes("Shape", "ShapeN")
def shape(out: Emitter) -> list[Ref]:
    return [out.cast(shape_of(out, each), index_dtype(out.call)) for each in out.all_inputs()]


@writes("Size", "Rank")
def count(out: Emitter) -> Ref:
    counted = out.input(0) if out.node.op == "Size" else shape_of(out, out.input(0))
    return out.cast(out.add("Size", counted, dtype="int64"), index_dtype(out.call))


@writes("Reshape")
def reshape(out: Emitter) -> Ref:
    if (out.call.int_attr("axis", 0), out.call.int_attr("num_axes", -1)) != (0, -1):
        raise Unsupported("it reshapes only some of its axes")
    return out.add("Reshape", out.input(0), out.integers(1), allowzero=out.call.attr("allowzero", 0) or None)


@writes("Squeeze", "SqueezeV2", "SqueezeV3")
def squeeze(out: Emitter) -> Ref:
    axes = out.integers(1) if out.optional(1) else out.constant(out.call.ints_attr("axis", ()))
    return out.add("Squeeze", out.input(0), axes=None if is_empty(axes) else axes)


@writes("Unsqueeze", "UnsqueezeV2", "UnsqueezeV3", "ExpandDims")
def unsqueeze(out: Emitter) -> Ref:
    attribute = {"Unsqueeze": "axes", "UnsqueezeV2": "axis"}.get(out.node.op)
    axes = out.constant(out.call.ints_attr(attribute, ())) if attribute else out.integers(1)
    return out.input(0) if is_empty(axes) else out.add("Unsqueeze", out.input(0), axes=axes)


def is_empty(ref: Ref) -> bool:
    return ref.constant is not None and ref.constant.size == 0


@writes("Transpose", "TransposeD")
def transpose(out: Emitter) -> Ref:
    order = out.call.argument(1, "perm")
    return out.add("Transpose", out.input(0), perm=axes_in(len(order), order) or None)


@writes("TransData", "ReFormat")
def change_of_format(out: Emitter) -> Ref:
    """How its ends are stored has been dealt with. What is left is a change of origin, if any."""
    source, target = out.call.input(0).format, out.call.outputs[0].format
    if out.node.op == "TransData" and source in LETTERED and target in LETTERED:
        return out.transpose(out.input(0), permutation(source, target))
    return out.input(0)


def _filled(out: Emitter, sizes: Ref, value: Ref) -> Ref:
    if value.constant is None or (array := value.constant.array()) is None or value.dtype == "string":
        return out.add("Expand", value, sizes)
    return out.add(
        "ConstantOfShape", sizes, dtype=value.dtype, value=Constant.of(array.reshape(1), value.dtype)
    )


@writes("Fill")
def fill(out: Emitter) -> Ref:
    return _filled(out, out.integers(0), out.scalar(1))


@writes("ZerosLike", "OnesLike")
def like(out: Emitter) -> Ref:
    x = out.input(0)
    return _filled(out, shape_of(out, x), out.constant(out.node.op == "OnesLike", x.dtype))


@writes("Range")
def range_(out: Emitter) -> Ref:
    return out.add("Range", *map(out.scalar, range(3)))


@writes("Expand", "ExpandD", "BroadcastTo", "BroadcastToD")
def expand(out: Emitter) -> Ref:
    return out.add("Expand", out.input(0), out.integers(1, "shape"))


@writes("Tile", "TileD")
def tile(out: Emitter) -> Ref:
    """Ours lines the multiples up from the right, where ONNX wants one for each axis."""
    x, repeats, rank = out.input(0), out.integers(1, "multiples"), out.rank(0)
    if repeats.constant and rank is not None and (missing := rank - repeats.constant.size):
        x = out.add("Unsqueeze", x, axes=tuple(range(-missing))) if missing < 0 else x
        repeats = out.constant((1,) * missing + out.call.argument(1, "multiples"))
    return out.add("Tile", x, repeats)


@writes("Pad", "PadD", "PadV2", "PadV3", "MirrorPad", "onnx.Pad")
def pad(out: Emitter) -> Ref:
    call, pads = out.call, out.integers(1, "paddings")
    if (mode := call.attr("mode", "constant").lower()) not in ("constant", "reflect", "edge", "wrap"):
        raise Unsupported(f"ONNX's Pad has no mode {mode}")
    if mode == "wrap":
        out.needs(19)
    if call.attr("paddings_contiguous", call.op != "onnx.Pad"):
        if pads.constant and (amounts := pads.constant.array()) is not None:
            pads = out.constant(np.reshape(amounts, (-1, 2)).T.ravel())
        else:
            pads = out.reshape(out.transpose(out.reshape(pads, [-1, 2]), (1, 0)), [-1])
    value = out.scalar(2) if out.optional(2) else None
    return out.add("Pad", out.input(0), pads=pads, constant_value=value, axes=out.optional(3), mode=mode)


@writes("Concat", "ConcatV2", "ConcatD", "ConcatV2D")
def concat(out: Emitter) -> Ref:
    inputs = len(out.inputs)
    axis_input = {"Concat": 0, "ConcatV2": inputs - 1}.get(out.node.op, inputs)
    parts = [
        out.reshape(out.input(index), [1]) if out.rank(index) == 0 else out.input(index)
        for index in range(inputs)
        if index != axis_input
    ]
    return out.add("Concat", *parts, axis=only(out.call.argument(axis_input, "concat_dim"), "concat_dim"))


@writes("Pack")
def pack(out: Emitter) -> Ref:
    axis = out.call.int_attr("axis", 0)
    return out.add("Concat", *(out.add("Unsqueeze", x, axes=(axis,)) for x in out.all_inputs()), axis=axis)


def _split(out: Emitter, x: Ref, axis: int, sizes: Ref | None = None) -> list[Ref]:
    parts = len(out.node.outputs)
    number = parts if sizes is None and (out.opset >= 18 or out.node.op == "onnx.Split") else None
    return out.add_many("Split", [x], parts, {"axis": axis, "split": sizes, "num_outputs": number})


@writes("Unpack")
def unpack(out: Emitter) -> list[Ref]:
    axis = out.call.int_attr("axis", 0)
    return [out.add("Squeeze", each, axes=(axis,)) for each in _split(out, out.input(0), axis)]


@writes("Split", "SplitD")
def split_evenly(out: Emitter) -> list[Ref]:
    axis = only(out.call.argument(0, "split_dim"), "split_dim")
    return _split(out, out.input(int(out.node.op == "Split")), axis)


@writes("onnx.Split")
def split_with_a_smaller_last(out: Emitter) -> list[Ref]:
    return _split(out, out.input(0), out.call.int_attr("axis", 0), out.optional(1))


@writes("SplitV", "SplitVD")
def split_into_sizes(out: Emitter) -> list[Ref]:
    x, sizes = out.input(0), out.integers(1, "size_splits")
    axis = only(out.call.argument(2, "split_dim"), "split_dim")
    if sizes.constant and -1 in (listed := out.call.argument(1, "size_splits")):
        # A size of -1 takes what is left.
        dim = out.add("Gather", shape_of(out, x), out.constant([axis]))
        rest = out.add("Mul", out.add("Sub", dim, sum(listed) + 1), out.constant([n == -1 for n in listed]))
        sizes = out.add("Add", rest, out.constant(np.maximum(listed, 0)))
    return _split(out, x, axis, sizes)
