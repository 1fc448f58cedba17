"""Element types: their names, the compiler's numbers for them, and their NumPy counterparts."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from passes._support.errors import Error
from passes._support.lazy import cached_property
from passes._support.wording import did_you_mean

UNDEFINED = "undefined"


@dataclass(frozen=True)
class DType:
    name: str
    code: int
    """The number in attribute values and kernel files. Descriptors in dumps use another numbering."""
    compiler_name: str
    bits: int | None = None

    @property
    def is_float(self) -> bool:
        return "float" in self.name

    @property
    def is_integer(self) -> bool:
        return self.name.startswith(("int", "uint"))

    @cached_property
    def numpy(self) -> np.dtype[Any] | None:
        """None for the types that NumPy and ml_dtypes cannot hold."""
        scalar = getattr(ml_dtypes, self.name, None) or getattr(np, self.name, None)
        return np.dtype(scalar) if scalar else None


_ALL = (
    DType("float32", 0, "DT_FLOAT", 32),
    DType("float16", 1, "DT_FLOAT16", 16),
    DType("int8", 2, "DT_INT8", 8),
    DType("int32", 3, "DT_INT32", 32),
    DType("uint8", 4, "DT_UINT8", 8),
    DType("int16", 6, "DT_INT16", 16),
    DType("uint16", 7, "DT_UINT16", 16),
    DType("uint32", 8, "DT_UINT32", 32),
    DType("int64", 9, "DT_INT64", 64),
    DType("uint64", 10, "DT_UINT64", 64),
    DType("float64", 11, "DT_DOUBLE", 64),
    DType("bool", 12, "DT_BOOL", 8),
    DType("string", 13, "DT_STRING"),
    DType("dual_sub_int8", 14, "DT_DUAL_SUB_INT8", 8),
    DType("dual_sub_uint8", 15, "DT_DUAL_SUB_UINT8", 8),
    DType("complex64", 16, "DT_COMPLEX64", 64),
    DType("complex128", 17, "DT_COMPLEX128", 128),
    DType("qint8", 18, "DT_QINT8", 8),
    DType("qint16", 19, "DT_QINT16", 16),
    DType("qint32", 20, "DT_QINT32", 32),
    DType("quint8", 21, "DT_QUINT8", 8),
    DType("quint16", 22, "DT_QUINT16", 16),
    DType("resource", 23, "DT_RESOURCE"),
    DType("string_ref", 24, "DT_STRING_REF"),
    DType("dual", 25, "DT_DUAL"),
    DType("variant", 26, "DT_VARIANT"),
    DType("bfloat16", 27, "DT_BF16", 16),
    DType(UNDEFINED, 28, "DT_UNDEFINED"),
    DType("int4", 29, "DT_INT4", 4),
    DType("uint1", 30, "DT_UINT1", 1),
    DType("int2", 31, "DT_INT2", 2),
    DType("uint2", 32, "DT_UINT2", 2),
    DType("complex32", 33, "DT_COMPLEX32", 32),
    DType("hifloat8", 34, "DT_HIFLOAT8", 8),
    DType("float8_e5m2", 35, "DT_FLOAT8_E5M2", 8),
    DType("float8_e4m3fn", 36, "DT_FLOAT8_E4M3FN", 8),
    DType("float8_e8m0", 37, "DT_FLOAT8_E8M0", 8),
    DType("float6_e3m2", 38, "DT_FLOAT6_E3M2", 6),
    DType("float6_e2m3", 39, "DT_FLOAT6_E2M3", 6),
    DType("float4_e2m1", 40, "DT_FLOAT4_E2M1", 4),
    DType("float4_e1m2", 41, "DT_FLOAT4_E1M2", 4),
    DType("hifloat4", 42, "DT_HIFLOAT4", 4),
)

BY_NAME = {dtype.name: dtype for dtype in _ALL}
BY_CODE = {dtype.code: dtype for dtype in _ALL}

_SHORT_NAMES = {
    "float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64",
    "int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64",
    "uint8": "u8", "uint16": "u16", "uint32": "u32", "uint64": "u64",
}  # fmt: skip

_SPELLINGS = {
    **{dtype.compiler_name.lower().removeprefix("dt_"): dtype for dtype in _ALL},
    **{dtype.compiler_name.lower(): dtype for dtype in _ALL},
    **{short: BY_NAME[name] for name, short in _SHORT_NAMES.items()},
    **{f"fp{bits}": BY_NAME[f"float{bits}"] for bits in (16, 32, 64)},
    "half": BY_NAME["float16"],
    **BY_NAME,
}


def parse(text: str) -> DType:
    """The type that ``float16``, ``FLOAT16``, ``DT_FLOAT16`` or ``f16`` names."""
    try:
        return _SPELLINGS[text.strip().lower()]
    except KeyError:
        raise Error(f"Unknown dtype {text!r}.{did_you_mean(text, BY_NAME)}") from None


def describe(name: str) -> DType:
    """The type of this name. A dump from a later release may hold one of which nothing is known."""
    return BY_NAME.get(name) or DType(name, BY_NAME[UNDEFINED].code, f"DT_{name.upper()}")


def size_in_bytes(dtype: str, elements: int) -> int | None:
    """Rounded up to whole bytes; None for a type of no fixed size."""
    bits = describe(dtype).bits
    return None if bits is None else -(-elements * bits // 8)


def short_name(name: str) -> str:
    return _SHORT_NAMES.get(name, name)
