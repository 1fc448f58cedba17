"""A constant's elements: a flat list, or for many of them, their little-endian bytes in base64."""

import base64
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

from passes._support.errors import Error
from passes.files.graph_json.checked import text
from passes.ir import Array, Constant, dtypes

MAX_LISTED = 4096
_HELD_AS = {
    "string": np.dtype(object),
    "float4_e2m1": np.dtype(ml_dtypes.float4_e2m1fn),
    "float8_e8m0": np.dtype(ml_dtypes.float8_e8m0fnu),
}


def write_elements(constant: Constant) -> Any:
    if (array := constant.array()) is None:
        return None
    kind = dtypes.describe(constant.dtype)
    flat = array.reshape(-1)
    if array.dtype.kind in "OUS":
        return [
            each.decode(errors="surrogateescape") if isinstance(each, bytes) else str(each) for each in flat
        ]
    if flat.size > MAX_LISTED or array.dtype.kind == "c" or (kind.is_float and not np.isfinite(flat).all()):
        return {"base64": base64.b64encode(flat.tobytes()).decode()}
    if array.dtype.kind == "f":
        # NumPy prints the shortest digits that give the same value back: 0.1, not 0.10000000149.
        return [float(str(each)) for each in flat]
    return flat.tolist()


def read_elements(value: Any, dtype: str, shape: tuple[int, ...]) -> Array:
    """The array that a number, a flat or nested list, or a base64 object stands for."""
    numpy_type = _HELD_AS.get(dtype, dtypes.describe(dtype).numpy)
    if numpy_type is None:
        raise Error(f"Values of dtype {dtype} cannot be held.")
    try:
        if isinstance(value, dict):
            array = np.frombuffer(base64.b64decode(text(value.get("base64")), validate=True), numpy_type)
        else:
            with np.errstate(over="raise"):
                array = np.asarray(value, numpy_type)
            if (
                not dtypes.describe(dtype).is_float
                and dtype != "string"
                and not np.array_equal(array.tolist(), given := np.asarray(value))
            ):
                raise ValueError("they are in quotes" if given.dtype.kind == "U" else "they would be rounded")
    except (ValueError, TypeError, ArithmeticError) as error:
        raise Error(f"These are no {dtype} values: {error}.") from None
    if any(dim < 0 for dim in shape):
        return array
    if array.size != prod(shape):
        raise Error(f"The shape {list(shape)} needs {prod(shape)} values, but there are {array.size}.")
    return array.reshape(shape)
