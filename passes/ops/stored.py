"""Between values as an edge stores them and as an op's rule means them."""

from dataclasses import replace
from math import prod

from passes.formats import pack, unpack
from passes.formats.names import keeps_order
from passes.formats.storage import storage_of
from passes.ir import UNKNOWN_RANK, Array, Input, Node, Shape, Tensor, dtypes, is_known
from passes.ops.numerics import numpy_type
from passes.ops.registry import Call, Operand, Unsupported

_FIRST_PROBE = 1_000_003
"""Odd, and larger than any real dim, so that it can be found again in a stored shape."""


def fitted(array: Array, shape: Shape) -> Array:
    """The array in that shape if it has as many elements: the two ends of an edge may disagree."""
    return array.reshape(shape) if is_known(shape) and prod(shape) == array.size else array


def to_origin(array: Array, tensor: Tensor) -> Array:
    if tensor.dtype != dtypes.UNDEFINED:
        array = array.astype(numpy_type(tensor.dtype), copy=False)
    if keeps_order(tensor):
        return fitted(array, tensor.model_shape)
    array = fitted(array, tensor.shape)
    return unpack(array, replace(tensor, shape=array.shape, origin_shape=_origin_shape(tensor, array.shape)))


def from_origin(array: Array, tensor: Tensor) -> Array:
    if keeps_order(tensor):
        return array if tensor.shape == tensor.model_shape else fitted(array, tensor.shape)
    if array.ndim != len(tensor.model_shape):
        array = fitted(array, tensor.model_shape)
    if array.shape != tensor.model_shape or not is_known(tensor.shape):
        tensor = replace(tensor, shape=_stored_shape(tensor, array.shape), origin_shape=array.shape)
    return pack(array, tensor)


def acts_on_stored(node: Node) -> bool:
    """Whether this is a Transpose or Reshape that converts to or from a format other than the origin's.

    Its permutation or shape then speaks of the stored axes.
    """
    if node.op not in ("Transpose", "TransposeD", "Reshape") or not (node.inputs and node.outputs):
        return False
    source, target = node.inputs[0].tensor, node.tensors[0]
    if source is None or source.format == target.format:
        return False
    return not (keeps_order(source) and keeps_order(target))


def converted(call: Call) -> Operand:
    """The result of such a node: a transposition between stored formats leaves the origin as it is."""
    if call.op == "Reshape" or call.input(0).format != call.outputs[0].format:
        raise Unsupported("it rearranges stored data, which says nothing of the origin shape")
    return call.input(0)


def in_stored_terms(node: Node) -> Node:
    """The node described as if what it stores were the origin."""
    inputs = (Input(each.source, each.tensor and _as_stored(each.tensor)) for each in node.inputs)
    return replace(node, inputs=tuple(inputs), outputs=tuple(map(_as_stored, node.tensors)))


def _as_stored(tensor: Tensor) -> Tensor:
    return Tensor.plain(tensor.dtype, tensor.shape, tensor.format)


def _stored_shape(tensor: Tensor, origin_shape: Shape) -> Shape:
    return storage_of(replace(tensor, origin_shape=origin_shape)).shape


def _origin_shape(tensor: Tensor, stored_shape: Shape) -> Shape:
    """Reads each dynamic origin dim off the stored data, which works where the format keeps it whole."""
    declared = tensor.model_shape
    if is_known(declared):
        return declared
    if declared == UNKNOWN_RANK:
        raise Unsupported(f"a tensor of unknown rank cannot be unpacked from {tensor.format}")
    probes = tuple(dim if dim >= 0 else _FIRST_PROBE + 2 * axis for axis, dim in enumerate(declared))
    found = dict(zip(_stored_shape(tensor, probes), stored_shape, strict=True))
    if any(dim < 0 and probe not in found for dim, probe in zip(declared, probes, strict=True)):
        raise Unsupported(f"{tensor.format} pads a dynamic dim, so the data does not tell its size")
    return tuple(dim if dim >= 0 else found[probe] for dim, probe in zip(declared, probes, strict=True))
