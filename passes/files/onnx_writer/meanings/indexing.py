"""Ops that pick elements: slices, gathers and searches."""

import numpy as np

from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.meanings.table import writes
from passes.ops.dims import only
from passes.ops.numerics import index_dtype
from passes.ops.registry import Unsupported
from passes.ops.slicing import MASKS, masks_at

_FAR = np.iinfo(np.int64).max


@writes("Slice", "SliceD")
def window(out: Emitter) -> Ref:
    """A size of -1 takes the rest."""
    offsets, sizes = out.integers(1, "offsets"), out.integers(2, "size")
    if offsets.constant and sizes.constant:
        pairs = zip(out.call.argument(1, "offsets"), out.call.argument(2, "size"), strict=True)
        ends = out.constant([_FAR if size == -1 else offset + size for offset, size in pairs])
    else:
        takes_rest = out.add("Equal", sizes, -1, dtype="bool")
        ends = out.add("Where", takes_rest, out.constant(_FAR), out.add("Add", offsets, sizes), dtype="int64")
    return out.add("Slice", out.input(0), starts=offsets, ends=ends)


@writes("StridedSlice", "StridedSliceD", "StridedSliceV2", "StridedSliceV3")
def strided_slice(out: Emitter) -> Ref:
    starts, ends = out.integers(1, "begin"), out.integers(2, "end")
    lists_axes = out.node.op in ("StridedSliceV2", "StridedSliceV3")
    if lists_axes:
        axes, steps = (out.integers(index) if out.optional(index) else None for index in (3, 4))
    else:
        axes, steps = None, out.integers(3, "strides")
    if not any(out.call.int_attr(f"{name}_mask", 0) for name in MASKS):
        return out.add("Slice", out.input(0), starts=starts, ends=ends, axes=axes, steps=steps)
    if axes:
        raise Unsupported("it has both masks and a list of axes")
    begins, limits = out.call.argument(1, "begin"), out.call.argument(2, "end")
    strides = out.call.argument(4 if lists_axes else 3, "strides") if steps else (1,) * len(begins)
    return _masked(out, list(zip(begins, limits, strides, strict=True)))


def _masked(out: Emitter, cuts: list[tuple[int, int, int]]) -> Ref:
    """TensorFlow's slice: add the new axes, slice, then drop the axes that shrink."""
    added, dropped, sliced, shift = [], [], [], 0
    for position, (begin, end, step) in enumerate(cuts):
        marks = masks_at(out.call, position)
        # After an ellipsis, axes count from the end.
        axis = position - shift
        if "ellipsis" in marks:
            shift = len(cuts)
        elif "new_axis" in marks:
            added.append(axis)
        elif "shrink_axis" in marks:
            dropped.append(axis)
            sliced.append((begin, begin + 1 or _FAR, axis, 1))
        else:
            first, last = (0, _FAR) if step > 0 else (-1, -_FAR)
            sliced.append((first if "begin" in marks else begin, last if "end" in marks else end, axis, step))
    x = out.add("Unsqueeze", out.input(0), axes=tuple(added)) if added else out.input(0)
    if sliced:
        starts, ends, axes, steps = zip(*sliced, strict=True)
        x = out.add("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps)
    return out.add("Squeeze", x, axes=tuple(dropped)) if dropped else x


@writes("Gather", "GatherV2", "GatherV2D")
def gather(out: Emitter) -> Ref:
    if out.call.int_attr("batch_dims", 0):
        raise Unsupported("ONNX's Gather has no batch_dims")
    axis = 0 if out.node.op == "Gather" else only(out.call.argument(2, "axis"), "the axis")
    return out.add("Gather", out.input(0), out.input(1), axis=axis)


@writes("GatherElements")
def gather_elements(out: Emitter) -> Ref:
    return out.add("GatherElements", *out.all_inputs(), axis=out.call.int_attr("dim", 0))


@writes("GatherNd")
def gather_nd(out: Emitter) -> Ref:
    batch = out.call.int_attr("batch_dims", 0) or None
    return out.add("GatherND", out.input(0), out.cast(out.input(1), "int64"), batch_dims=batch)


@writes("ScatterElements")
def scatter(out: Emitter) -> Ref:
    if (reduction := out.call.attr("reduction", "none")) in ("max", "min"):
        out.needs(18)
    attrs = {"axis": out.call.int_attr("axis", 0), "reduction": None if reduction == "none" else reduction}
    return out.add_many("ScatterElements", out.all_inputs(), 1, attrs)[0]


@writes("Trilu")
def triangle(out: Emitter) -> Ref:
    diagonal = out.cast(out.scalar(1), "int64") if out.optional(1) else None
    return out.add("Trilu", out.input(0), diagonal, upper=out.call.int_attr("upper", 0))


@writes("ArgMaxV2", "ArgMaxD", "ArgMin", "ArgMinD")
def search(out: Emitter) -> Ref:
    axis = only(out.call.argument(1, "dimension"), "the axis")
    found = out.add(out.node.op[:6], out.input(0), dtype="int64", axis=axis, keepdims=0)
    return out.cast(found, index_dtype(out.call))


@writes("onnx.TopK")
def top(out: Emitter) -> list[Ref]:
    attrs = {name: out.call.attr(name, None) for name in ("axis", "largest", "sorted")}
    return out.add_many("TopK", [out.input(0)], 2, {"K": out.integers(1), **attrs})
