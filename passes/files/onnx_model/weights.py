"""The elements of ONNX's tensors, which are decoded, or read from a side file, only when asked for."""

import re
import weakref
from collections.abc import Iterator, Sequence
from math import prod

import numpy as np
import onnx
from onnx import SparseTensorProto, TensorProto

from passes._support.errors import FileError
from passes._support.wording import count
from passes.files import limits, side_files
from passes.files.onnx_model.values import text
from passes.files.side_files import Folder, SideFile
from passes.ir import Array, Constant, dtypes
from passes.ops.onnx_nodes import dtype_name

_CHUNK_BYTES = 2**24
_KEPT_BYTES = 2**16
"""A larger tensor from a side file stays in memory only while something uses it."""


class Weights:
    """Makes the constants of one model. Side files are looked for only inside `folder`."""

    def __init__(self, folder: Folder | None = None, model: str = "") -> None:
        self._folder, self._model = folder, model
        self._files: dict[str, SideFile] = {}
        self._unread: dict[tuple[str, str], list[str]] = {}
        """The tensors whose values cannot be had, by their side file and what is wrong with it."""

    def constant(self, proto: TensorProto | SparseTensorProto) -> Constant:
        dense = proto if isinstance(proto, TensorProto) else proto.values
        dtype, shape = dtype_name(dense.data_type), tuple(proto.dims)
        limits.check(len(shape), limits.MAX_RANK, f"dims in {dense.name!r}")
        if min(shape, default=0) < 0:
            raise FileError(f"The constant {dense.name!r} has the shape {list(shape)}.")
        is_too_large = dense is not proto and byte_size(dtype, shape) > limits.MAX_BYTES
        if dtype == dtypes.UNDEFINED or is_too_large:
            return Constant(dtype, shape)
        if isinstance(proto, SparseTensorProto):
            parts = self.constant(proto.values), self.constant(proto.indices)
            return Constant(dtype, shape, lambda: _scattered(*parts, shape))
        if proto.data_location != TensorProto.EXTERNAL:
            return Constant(dtype, shape, Inline(proto))
        return Constant(dtype, shape, self._external(proto, byte_size(dtype, shape)))

    def unread(self) -> Iterator[str]:
        """A warning for each side file that does not hold all that it should."""
        for (location, fault), names in self._unread.items():
            others = f" and {count(len(names) - 1, 'other constant')}" if names[1:] else ""
            yield f"The side file {location!r} {fault}, so the values of {names[0]!r}{others} are unknown."

    def _external(self, proto: TensorProto, size: int) -> "External | None":
        where = {entry.key: text(entry.value) for entry in proto.external_data}
        location, offset = where.get("location", ""), where.get("offset", "0")
        if location not in self._files:
            self._files[location] = side_files.find(self._folder, location, self._model)
        file = self._files[location]
        if offset.isdecimal() and len(offset) < 20 and file.holds(int(offset), size):
            return External(proto, file, int(offset), size)
        self._unread.setdefault((location, file.fault or "is cut short"), []).append(text(proto.name))
        return None


def byte_size(dtype: str, shape: Sequence[int]) -> int:
    """Of the elements as ONNX packs them. The compiler's table lacks some dtypes, but their names tell."""
    bits = int(width[0]) if (width := re.search(r"\d+", dtype)) else 8
    return -(-prod(shape) * bits // 8)


class Inline:
    """Decodes once. `functools.cache` would take more memory and time than the rest of the node."""

    __slots__ = ("_array", "proto")

    def __init__(self, proto: TensorProto) -> None:
        self.proto = proto
        self._array: Array | None = None

    @property
    def held_bytes(self) -> int:
        """In the message, and once more when it is decoded."""
        return 2 * byte_size(dtype_name(self.proto.data_type), self.proto.dims)

    def __call__(self) -> Array | None:
        if self._array is None:
            self._array = _decoded(self.proto)
        return self._array


class External:
    __slots__ = ("_file", "_kept", "_lent", "_offset", "_proto", "_size")

    def __init__(self, proto: TensorProto, file: SideFile, offset: int, size: int) -> None:
        self._proto, self._file, self._offset, self._size = proto, file, offset, size
        self._lent: weakref.ref[Array] | None = None

    def __call__(self) -> Array | None:
        array = self._lent() if self._lent else None
        if array is None and (array := self._read()) is not None:
            # A view keeps alive only the array that owns the data, so that one is remembered.
            self._lent = weakref.ref(array)
            self._kept = array if self._size <= _KEPT_BYTES else None
        return None if array is None else array.reshape(self._proto.dims)

    @property
    def held_bytes(self) -> int:
        return self._size if self._size <= _KEPT_BYTES else 0

    def _read(self) -> Array | None:
        kind, elements = onnx.helper.tensor_dtype_to_np_dtype(self._proto.data_type), prod(self._proto.dims)
        try:
            data = self._file.read(self._offset, self._size)
        except MemoryError:
            raise _out_of_memory(self._proto) from None
        if len(data) == elements * kind.itemsize and elements > 3:
            return np.frombuffer(data, kind.newbyteorder("<") if kind.kind != "V" else kind)
        return _decoded(TensorProto(data_type=self._proto.data_type, dims=[elements], raw_data=data))

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, self._size, _CHUNK_BYTES):
            yield self._file.read(self._offset + start, min(_CHUNK_BYTES, self._size - start))


def _decoded(proto: TensorProto) -> Array | None:
    """None if the elements are absent or do not fill the shape."""
    try:
        return onnx.numpy_helper.to_array(proto)
    except MemoryError:
        raise _out_of_memory(proto) from None
    except (ValueError, LookupError, TypeError, RuntimeError):
        return None


def _out_of_memory(proto: TensorProto) -> FileError:
    return FileError(f"There is not enough memory to read the constant {text(proto.name)!r}.")


def _scattered(values: Constant, indices: Constant, shape: Sequence[int]) -> Array | None:
    elements, at = values.array(), indices.array()
    if elements is None or at is None:
        return None
    try:
        dense = np.zeros(shape, elements.dtype)
        dense.flat[at if at.ndim == 1 else np.ravel_multi_index(tuple(at.T), shape)] = elements
    except MemoryError:
        raise FileError("There is not enough memory to fill in a sparse constant.") from None
    except (ValueError, LookupError, TypeError):
        return None
    return dense
