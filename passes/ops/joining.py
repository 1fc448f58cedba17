"""Ops that join tensors or take one apart."""

from functools import partial, reduce
from itertools import accumulate

import numpy as np

from passes.ir import Array
from passes.ir.expressions import list_text
from passes.ops.dims import axis_in, ceil_divide, floor_divide, only, unify, unknown_dims, with_dim
from passes.ops.registry import Call, Dims, Invalid, Operand, evaluation, shape_rule

_CONCATS = ("Concat", "ConcatV2", "ConcatD", "ConcatV2D")
_SPLITS = ("Split", "SplitD", "SplitV", "SplitVD", "onnx.Split")


def _joined(call: Call) -> tuple[list[int], int]:
    """Which inputs are joined, and along which axis. Scalars count as vectors of one."""
    count = len(call.inputs)
    axis_input = {"Concat": 0, "ConcatV2": count - 1}.get(call.op, count)
    parts = [index for index in range(count) if index != axis_input]
    if not parts:
        raise Invalid("it has nothing to join")
    rank = len(call.shape(parts[0])) or 1
    return parts, axis_in(rank, only(call.axes(axis_input, "concat_dim", rank), "concat_dim"))


@shape_rule(*_CONCATS)
def concat_shape(call: Call) -> list[Operand]:
    parts, axis = _joined(call)
    rank = len(call.shape(parts[0])) or 1
    shapes = [
        unknown_dims(call, rank) if call.input(index).shape is None else call.shape(index) or (1,)
        for index in parts
    ]
    others = reduce(
        partial(unify, call, what="the dims of its inputs"), (with_dim(s, axis, 0) for s in shapes)
    )
    return [Operand(call.dtype(parts[0]), with_dim(others, axis, sum(shape[axis] for shape in shapes)))]


@evaluation(*_CONCATS)
def concat(call: Call) -> list[Array]:
    parts, axis = _joined(call)
    return [np.concatenate([np.atleast_1d(call.value(index)) for index in parts], axis)]


@shape_rule("Pack")
def pack_shape(call: Call) -> list[Operand]:
    dtype, count = call.dtype(0), len(call.inputs)
    shape = reduce(partial(unify, call, what="the dims of its inputs"), map(call.shape, range(count)))
    axis = axis_in(len(shape) + 1, call.int_attr("axis", 0))
    return [Operand(dtype, (*shape[:axis], count, *shape[axis:]))]


@evaluation("Pack")
def pack(call: Call) -> list[Array]:
    return [np.stack([call.value(index) for index in range(len(call.inputs))], call.int_attr("axis", 0))]


@shape_rule("Unpack")
def unpack_shape(call: Call) -> list[Operand]:
    shape = call.shape(0)
    axis = axis_in(len(shape), call.int_attr("axis", 0))
    call.dims.unify(shape[axis], len(call.outputs), f"dim {axis} and the number of outputs")
    return [Operand(call.dtype(0), with_dim(shape, axis))] * len(call.outputs)


@evaluation("Unpack")
def unpack(call: Call) -> list[Array]:
    return [np.asarray(each) for each in np.moveaxis(call.value(0), call.int_attr("axis", 0), 0)]


def _split(call: Call) -> tuple[int, int, Dims]:
    """Which input is split, along which axis, into which sizes."""
    data, parts = int(call.op == "Split"), len(call.outputs)
    rank = len(call.shape(data))
    if call.op == "onnx.Split":
        named = call.int_attr("axis", 0)
    else:
        named = only(call.axes(2 if call.op == "SplitV" else 0, "split_dim", rank), "split_dim")
    axis = axis_in(rank, named)
    dim = call.shape(data)[axis]
    if call.op == "onnx.Split":
        sizes = (*[ceil_divide(dim, parts)] * (parts - 1), -1)
    elif call.op.startswith("SplitV"):
        sizes = call.size_argument(1, "size_splits")
    else:
        sizes = (floor_divide(dim, parts),) * parts
    if len(sizes) != parts or sizes.count(-1) > 1:
        raise Invalid(f"the sizes {list_text(sizes)} do not fit its {parts} outputs")
    rest = dim - sum(size for size in sizes if size != -1)
    sizes = tuple(rest if size == -1 else size for size in sizes)
    call.dims.unify(dim, sum(sizes), f"dim {axis} and the sum of the parts")
    return data, axis, sizes


@shape_rule(*_SPLITS)
def split_shape(call: Call) -> list[Operand]:
    data, axis, sizes = _split(call)
    return [Operand(call.dtype(data), with_dim(call.shape(data), axis, size)) for size in sizes]


@evaluation(*_SPLITS)
def split(call: Call) -> list[Array]:
    data, axis, sizes = _split(call)
    return np.split(call.value(data), list(accumulate(sizes[:-1])), axis)
