"""Puts the elements of constants into the model, or into a side file, one constant at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from onnx import AttributeProto, GraphProto, SparseTensorProto, TensorProto, helper, numpy_helper

from passes._support.cancelling import checkpoint
from passes._support.errors import FileError
from passes.files.onnx_model import scopes
from passes.files.onnx_model.fingerprints import MAX_SHAPING_SIZE
from passes.files.onnx_model.weights import External, Inline, byte_size
from passes.files.onnx_writer.schemas import type_code
from passes.ir import Array, Constant, Node
from passes.ops.registry import Unsupported

_MIN_SIDE_BYTES = 1024
_ALIGNMENT = 4096
_MIN_ALIGNED_BYTES = 2**20
"""A runtime can map a tensor that starts on a page. For small ones that is not worth the gaps."""
_NO_VALUES = "its values are not known"


def refusal(node: Node, reason: object) -> FileError:
    return FileError(f"Node {node.name!r} ({node.op}) cannot be written as ONNX: {reason}.")


class _Deferred(NamedTuple):
    owner: Node
    constant: Constant
    size: int


class Storage:
    """Weights stay out of the model while it is built, so that copying and inferring it is cheap."""

    def __init__(self) -> None:
        self._deferred: list[_Deferred] = []

    @property
    def size(self) -> int:
        """Of the weights, in bytes."""
        return sum(each.size for each in self._deferred)

    @property
    def came_from_side_file(self) -> bool:
        return any(isinstance(each.constant.fetch, External) for each in self._deferred)

    def tensor(self, owner: Node, constant: Constant, name: str, *, may_defer: bool) -> TensorProto:
        if constant.fetch is None:
            raise Unsupported(_NO_VALUES)
        tensor = TensorProto(name=name or None, data_type=type_code(constant.dtype), dims=constant.shape)
        is_weight = constant.size > MAX_SHAPING_SIZE or isinstance(constant.fetch, External)
        if may_defer and is_weight and constant.dtype != "string":
            tensor.data_location = TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value=f"#{len(self._deferred)}")
            self._deferred.append(_Deferred(owner, constant, byte_size(constant.dtype, constant.shape)))
            return tensor
        elements, as_read = _elements(constant), constant.fetch
        if isinstance(as_read, Inline) and as_read.proto.dims == list(constant.shape):
            tensor.CopyFrom(as_read.proto)
            for field in ("name", "doc_string", "metadata_props"):
                tensor.ClearField(field)
        else:
            tensor = numpy_helper.from_array(elements)
        tensor.MergeFrom(TensorProto(name=name or None))
        return tensor

    def embed(self, graph: GraphProto) -> None:
        for tensor, deferred in self._placeholders(graph):
            _embed(tensor, deferred)

    def side_file(self, graph: GraphProto, location: str) -> Iterator[bytes]:
        """The file's content. Once it has all been taken, the graph's tensors point into it."""
        offset = 0
        for tensor, deferred in self._placeholders(graph):
            if deferred.size < _MIN_SIDE_BYTES:
                _embed(tensor, deferred)
                continue
            gap = -offset % _ALIGNMENT if deferred.size >= _MIN_ALIGNED_BYTES else 0
            yield bytes(gap)
            yield from _chunks(deferred)
            del tensor.external_data[:]
            for key, value in (("location", location), ("offset", offset + gap), ("length", deferred.size)):
                tensor.external_data.add(key=key, value=str(value))
            offset += gap + deferred.size

    def _placeholders(self, graph: GraphProto) -> Iterator[tuple[TensorProto, _Deferred]]:
        nodes = scopes.every_node(graph.node)
        tensors = [each for body in scopes.every_graph(graph) for each in body.initializer]
        tensors += [each.t for node in nodes for each in node.attribute if each.type == AttributeProto.TENSOR]
        for tensor in tensors:
            if tensor.data_location == TensorProto.EXTERNAL:
                checkpoint()
                yield tensor, self._deferred[int(tensor.external_data[0].value.removeprefix("#"))]


def sparse_tensor(constant: Constant, name: str) -> SparseTensorProto:
    flat = _elements(constant).reshape(-1)
    positions = np.flatnonzero(flat).astype(np.int64)
    values, indices = numpy_helper.from_array(flat[positions], name), numpy_helper.from_array(positions)
    return SparseTensorProto(values=values, indices=indices, dims=constant.shape)


def _elements(constant: Constant) -> Array:
    if (array := constant.array()) is None:
        raise Unsupported(_NO_VALUES)
    if constant.dtype != "string":
        array = array.astype(helper.tensor_dtype_to_np_dtype(type_code(constant.dtype)), copy=False)
    return array.reshape(constant.shape)


def _embed(tensor: TensorProto, deferred: _Deferred) -> None:
    tensor.ClearField("data_location")
    tensor.ClearField("external_data")
    tensor.raw_data = b"".join(_chunks(deferred))


def _chunks(deferred: _Deferred) -> Iterator[bytes]:
    """Elements that are still as a file had them are copied without being decoded."""
    fetch = deferred.constant.fetch
    if isinstance(fetch, External):
        yield from fetch.chunks()
    elif isinstance(fetch, Inline) and len(raw := fetch.proto.raw_data) == deferred.size:
        yield raw
    else:
        try:
            yield numpy_helper.from_array(_elements(deferred.constant)).raw_data
        except (Unsupported, ValueError) as reason:
            raise refusal(deferred.owner, reason) from None
