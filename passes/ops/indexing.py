"""Ops that read or write elements at computed positions."""

import numpy as np

from passes.ir import Array, Expr
from passes.ops.dims import axis_in, only, shape_of_rank, unify
from passes.ops.numerics import along
from passes.ops.registry import Call, Invalid, Operand, Unsupported, evaluation, shape_rule

_GATHERS = ("Gather", "GatherV2", "GatherV2D")
_SCATTER_REDUCTIONS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def _gather_axes(call: Call) -> tuple[int, int]:
    """How many leading axes the data and the indices share, and the axis that is picked along."""
    batch, index_rank = call.int_attr("batch_dims", 0), len(call.shape(1))
    batch += index_rank if batch < 0 else 0
    rank = len(call.shape(0))
    axis = axis_in(rank, batch if call.op == "Gather" else only(call.axes(2, "axis", rank), "the axis"))
    if not 0 <= batch <= min(axis, index_rank):
        raise Invalid(f"batch_dims {batch} does not fit axis {axis} and indices of rank {index_rank}")
    return batch, axis


@shape_rule(*_GATHERS)
def gather_shape(call: Call) -> list[Operand]:
    data, indices = call.shape(0), call.shape(1)
    batch, axis = _gather_axes(call)
    shared = unify(call, data[:batch], indices[:batch], "the batch dims")
    return [Operand(call.dtype(0), (*shared, *data[batch:axis], *indices[batch:], *data[axis + 1 :]))]


@evaluation(*_GATHERS)
def gather(call: Call) -> list[Array]:
    data, indices = call.value(0), call.value(1).astype(np.int64)
    batch, axis = _gather_axes(call)
    if batch == 0:
        return [np.asarray(np.take(data, indices, axis), data.dtype)]
    result = np.empty(data.shape[:axis] + indices.shape[batch:] + data.shape[axis + 1 :], data.dtype)
    for at in np.ndindex(data.shape[:batch]):
        result[at] = np.take(data[at], indices[at], axis - batch)
    return [result]


def _element_positions(call: Call) -> tuple[Array, ...]:
    """For each index its own position, with the coordinate on one axis replaced by its value."""
    indices = call.value(1)
    positions: list[Array] = list(np.indices(indices.shape, sparse=True))
    axis = call.int_attr("dim" if call.op == "GatherElements" else "axis", 0)
    positions[axis_in(indices.ndim, axis)] = indices
    return tuple(positions)


@shape_rule("GatherElements")
def gather_elements_shape(call: Call) -> list[Operand]:
    rank = len(call.shape(0))
    return [Operand(call.dtype(0), shape_of_rank(call, 1, rank, rank))]


@evaluation("GatherElements")
def gather_elements(call: Call) -> list[Array]:
    return [call.value(0)[_element_positions(call)]]


@shape_rule("GatherNd", "onnx.GatherND")
def gather_nd_shape(call: Call) -> list[Operand]:
    data, (*outer, depth) = call.shape(0), shape_of_rank(call, 1, 1)
    if not isinstance(depth, int):
        return [Operand(call.dtype(0), None)]
    if (used := call.int_attr("batch_dims", 0) + depth) > len(data):
        raise Invalid(f"it indexes {used} axes of an input of rank {len(data)}")
    return [Operand(call.dtype(0), (*outer, *data[used:]))]


@evaluation("GatherNd", "onnx.GatherND")
def gather_nd(call: Call) -> list[Array]:
    indices = call.value(1)
    batches = np.indices(indices.shape[:-1], sparse=True)[: call.int_attr("batch_dims", 0)]
    return [call.value(0)[(*batches, *np.moveaxis(indices, -1, 0))]]


@shape_rule("ScatterElements", "onnx.ScatterND", "Trilu")
def same_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), call.input(0).shape)]


@evaluation("ScatterElements", "onnx.ScatterND")
def scatter(call: Call) -> list[Array]:
    result, reduction = call.value(0).copy(), call.attr("reduction", "none")
    is_by_element = call.op == "ScatterElements"
    positions = _element_positions(call) if is_by_element else tuple(np.moveaxis(call.value(1), -1, 0))
    if reduction == "none":
        result[positions] = call.value(2)
    elif reduction in _SCATTER_REDUCTIONS:
        _SCATTER_REDUCTIONS[reduction].at(result, positions, call.value(2))
    elif reduction == "mean":
        return [_scattered_mean(result, positions, call.value(2))]
    else:
        raise Unsupported(f"there is no evaluation for the reduction {reduction}")
    return [result]


def _scattered_mean(data: Array, positions: tuple[Array, ...], updates: Array) -> Array:
    """The old element counts as one of the terms. Integers round down."""
    is_integer = data.dtype.kind in "iu"
    totals, terms = data.astype(object if is_integer else np.float64), np.ones(data.shape, np.int64)
    np.add.at(totals, positions, updates.astype(totals.dtype))
    np.add.at(terms, positions, 1)
    return np.asarray(totals // terms if is_integer else totals / terms)


@evaluation("Trilu")
def triangle(call: Call) -> list[Array]:
    diagonal = only(call.integers(1), "k") if call.optional(1) else 0
    return [(np.triu if call.int_attr("upper", 0) else np.tril)(call.value(0), diagonal)]


def _depth(call: Call) -> Expr:
    """A depth that is a float is cut to a whole number."""
    value = call.input(1).value
    return only(call.sizes(1), "the depth") if value is None or value.dtype == object else int(value.item())


@shape_rule("onnx.OneHot")
def one_hot_shape(call: Call) -> list[Operand]:
    shape = call.shape(0)
    axis = axis_in(len(shape) + 1, call.int_attr("axis", -1))
    return [Operand(call.dtype(2), (*shape[:axis], _depth(call), *shape[axis:]))]


@evaluation("onnx.OneHot")
def one_hot(call: Call) -> list[Array]:
    indices, depth, (off, on) = call.value(0).astype(np.int64), _depth(call), call.value(2)
    axis = axis_in(indices.ndim + 1, call.int_attr("axis", -1))
    chosen = np.expand_dims(np.where(indices < 0, indices + depth, indices), axis)
    return [np.where(chosen == along(np.arange(depth), axis, chosen.ndim), on, off)]


@shape_rule("onnx.NonZero")
def non_zero_shape(call: Call) -> list[Operand]:
    value = call.input(0).value
    is_known = value is not None and value.dtype != object
    found = int(np.count_nonzero(call.value(0))) if is_known else call.dims.unknown()
    return [Operand("int64", (len(call.shape(0)), found))]


@evaluation("onnx.NonZero")
def non_zero(call: Call) -> list[Array]:
    return [np.argwhere(call.value(0)).T]
