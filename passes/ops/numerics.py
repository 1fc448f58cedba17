"""Element types as the rules and evaluations need them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from passes.ir import Array, dtypes
from passes.ops.registry import Call, Unsupported


def numpy_type(dtype: str) -> np.dtype[Any]:
    if (found := dtypes.describe(dtype).numpy) is None:
        raise Unsupported(f"values of dtype {dtype} cannot be computed")
    return found


def widened(array: Array) -> Array:
    """Narrow floats as float32, which is quicker, and which sums lose less in."""
    is_narrow = "float" in array.dtype.name and array.dtype.itemsize < 4
    return array.astype(np.float32) if is_narrow else array


def product_dtype(call: Call) -> str:
    """That of input 0, except that products of int8 are summed in int32."""
    return "int32" if call.dtype(0) == "int8" else call.dtype(0)


def summable(array: Array) -> Array:
    """An operand of a matrix product or a convolution, in the dtype that it is summed in."""
    return array.astype(np.int32) if array.dtype == np.int8 else widened(array)


def dtype_attr(call: Call, name: str) -> str:
    """The dtype whose number an attribute holds."""
    code = call.int_attr(name)
    if code not in dtypes.BY_CODE:
        raise Unsupported(f"{name} is {code}, which is no known dtype")
    return dtypes.BY_CODE[code].name


def index_dtype(call: Call) -> str:
    """The dtype of a result that counts: attribute ``dtype``, else what the node declares, else int32."""
    if "dtype" in call.attrs:
        return dtype_attr(call, "dtype")
    return "int64" if call.outputs and call.outputs[0].dtype == "int64" else "int32"


def cropped(array: Array, slices: Iterable[slice]) -> Array:
    """A view with the last axes sliced."""
    subscript: tuple[Any, ...] = (..., *slices)
    return np.asarray(array[subscript])


def along(vector: Array, axis: int, rank: int) -> Array:
    """A vector shaped to broadcast along one axis."""
    return vector.reshape([-1 if each == axis else 1 for each in range(rank)])
