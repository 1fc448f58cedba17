"""Tensor formats: their names, stored shapes and axes, and where each element goes."""

from passes.formats.axes import TensorAxis, origin_axes, stored_axes
from passes.formats.layout import Layout, pack, unpack
from passes.formats.names import NAMES, parse_name
from passes.formats.orders import UnknownElementOrder
from passes.formats.storage import Storage, explain_storage, stored_tensor
from passes.ir.dtypes import size_in_bytes

__all__ = [
    "NAMES",
    "Layout",
    "Storage",
    "TensorAxis",
    "UnknownElementOrder",
    "explain_storage",
    "origin_axes",
    "pack",
    "parse_name",
    "size_in_bytes",
    "stored_axes",
    "stored_tensor",
    "unpack",
]
