"""ONNX's types, tensors and attribute values, as ours."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, SparseTensorProto, TensorProto, ValueInfoProto

from passes._support.errors import Error
from passes.files import limits
from passes.files.detail import WANTS_DIM_NAMES
from passes.ir import UNKNOWN_DIM, UNKNOWN_RANK, Constant, Expr, Tensor, expressions
from passes.ops.onnx_nodes import dtype_name

NO_NAMES = frozenset(("", "?"))


def text(field: str | bytes) -> str:
    """Protobuf hands a string that is not UTF-8 over as bytes."""
    return field if isinstance(field, str) else field.decode(errors="replace")


def domain_name(field: str) -> str:
    return "" if field == "ai.onnx" else text(field)


def declared_tensor(info: ValueInfoProto) -> Tensor:
    """What the file says of a value. Sequences, maps and optionals have the dtype ``variant``."""
    if info.type.WhichOneof("value") not in ("tensor_type", None):
        return Tensor.plain("variant", UNKNOWN_RANK)
    kind = info.type.tensor_type
    limits.check(len(kind.shape.dim), limits.MAX_RANK, f"dims in {info.name!r}")
    dims = [
        max(dim.dim_value, UNKNOWN_DIM) if dim.HasField("dim_value") else UNKNOWN_DIM
        for dim in kind.shape.dim
    ]
    return Tensor.plain(dtype_name(kind.elem_type), dims if kind.HasField("shape") else UNKNOWN_RANK)


def dim_names(infos: Iterable[ValueInfoProto]) -> set[str]:
    return {text(dim.dim_param) for info in infos for dim in info.type.tensor_type.shape.dim}


def with_named_dims(tensor: Tensor, info: ValueInfoProto, names: set[str]) -> Tensor:
    """Gives a graph input its symbolic shape, if the file names one of its dims."""
    labels = [text(dim.dim_param) for dim in info.type.tensor_type.shape.dim]
    if not WANTS_DIM_NAMES.get() or all(label in NO_NAMES for label in labels):
        return tensor
    symbolic = (
        size
        if size >= 0
        else dim_formula(f"{text(info.name)}_dim{axis}" if label in NO_NAMES else label, names)
        for axis, (size, label) in enumerate(zip(tensor.shape, labels, strict=True))
    )
    return replace(tensor, symbolic_shape=tuple(symbolic))


def dim_formula(label: str, names: set[str]) -> Expr:
    """Exporters also write ``past + 1``, which is arithmetic if it speaks only of other dims."""
    try:
        formula = expressions.parse(label)
    except Error:
        return expressions.symbol(label)
    used = expressions.symbols_in(formula)
    return formula if used and used <= names and formula.is_integer else expressions.symbol(label)  # type: ignore[union-attr]


def attribute_value(attribute: AttributeProto, constant: Callable[[Any], Constant]) -> Any:
    """Any attribute but a graph."""

    def converted(item: Any) -> Any:
        if isinstance(item, TensorProto | SparseTensorProto):
            return constant(item)
        if isinstance(item, float):
            # The shortest decimal that is the same float32: 1e-05, not 9.999999747378752e-06.
            return float(str(np.float32(item)))
        if isinstance(item, bytes):
            return text(item)
        return item if isinstance(item, int) else str(item or "")

    if attribute.ref_attr_name:
        return f"@{text(attribute.ref_attr_name)}"
    value = onnx.helper.get_attribute_value(attribute)
    return tuple(map(converted, value)) if isinstance(value, list) else converted(value)
