"""``Shape``, ``TensorDesc`` and ``Tensor``, and attribute values in both directions."""

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any, Self

import numpy as np

from passes import ir
from passes.ir.records import updated
from passes.plugins.ge.enums import (
    DataType,
    Format,
    NamesWhatItLacks,
    Placement,
    data_type_of,
    dtype_of,
    format_name,
    format_of,
)

BLANK = ir.Tensor.plain("float32", ())
"""The description of a node that a builder has made."""


class Shape(list[int]):
    def __init__(self, dims: Iterable[int] | None = None) -> None:
        super().__init__(() if dims is None else map(int, dims))

    def is_unknown_shape(self) -> bool:
        return any(dim < 0 for dim in self)

    def get_shape_size(self) -> int:
        return -1 if self.is_unknown_shape() else prod(self) if self else 0


class TensorDesc(NamesWhatItLacks):
    """A copy: it reaches a node only through ``update_input_desc`` or ``update_output_desc``."""

    def __init__(
        self,
        shape: Sequence[int] | None = None,
        format: Format = Format.FORMAT_ND,
        data_type: DataType = DataType.DT_FLOAT,
    ) -> None:
        self._tensor = ir.Tensor(dtype_of(data_type), tuple(Shape(shape)), format_name(format))

    def __repr__(self) -> str:
        return f"TensorDesc({self.shape}, {self.format.name}, {self.data_type.name})"

    def get_shape(self) -> Shape:
        return Shape(self._tensor.shape)

    def get_origin_shape(self) -> Shape:
        return Shape(self._tensor.origin_shape)

    def get_format(self) -> Format:
        return format_of(self._tensor.format)

    def get_origin_format(self) -> Format:
        return format_of(self._tensor.origin_format)

    def get_data_type(self) -> DataType:
        return data_type_of(self._tensor.dtype)

    shape, origin_shape = property(get_shape), property(get_origin_shape)
    format, origin_format = property(get_format), property(get_origin_format)
    data_type = property(get_data_type)

    def set_shape(self, shape: Sequence[int]) -> Self:
        return self._set(shape=tuple(Shape(shape)))

    def set_origin_shape(self, shape: Sequence[int]) -> Self:
        return self._set(origin_shape=tuple(Shape(shape)))

    def set_format(self, format: Format) -> Self:
        return self._set(format=format_name(format))

    def set_origin_format(self, format: Format) -> Self:
        return self._set(origin_format=format_name(format))

    def set_data_type(self, data_type: DataType) -> Self:
        return self._set(dtype=dtype_of(data_type))

    def _set(self, **fields: Any) -> Self:
        changed = updated(self._tensor, **fields)
        if changed.model_shape != self._tensor.model_shape:
            changed = updated(changed, symbolic_shape=None, symbolic_value=None)
        self._tensor = changed
        return self


def description_of(tensor: ir.Tensor) -> TensorDesc:
    described = TensorDesc()
    described._tensor = tensor
    return described


class Tensor(NamesWhatItLacks):
    def __init__(
        self,
        data: Sequence[float] | None = None,
        file_path: str | None = None,
        data_type: DataType = DataType.DT_FLOAT,
        format: Format = Format.FORMAT_ND,
        shape: Sequence[int] | None = None,
        placement: Placement = Placement.PLACEMENT_HOST,
    ) -> None:
        if file_path is not None:
            raise NotImplementedError("The stand-in for the ge package has no Tensor(file_path=...).")
        dtype, dims = dtype_of(data_type), tuple(Shape(shape))
        if data is None:
            self._constant = ir.Constant(dtype, dims)
        else:
            self._constant = ir.Constant.of(
                np.reshape(data, dims if dims or np.size(data) == 1 else -1), dtype
            )
        self._format, self._placement = Format(format), placement
        self._on_loss: Callable[[str], None] | None = lambda _: None
        """Told what `data` loses. None if it is to lose nothing."""

    def get_data_type(self) -> DataType:
        return data_type_of(self._constant.dtype)

    def get_format(self) -> Format:
        return self._format

    def get_shape(self) -> Shape:
        return Shape(self._constant.shape)

    def get_placement(self) -> Placement:
        return self._placement

    def get_data(self) -> Any:
        """A number, or nested lists. In the original they pass through text with six decimals."""
        dtype, array = self._constant.dtype, self._constant.array()
        if array is None:
            raise ValueError("the file does not hold the elements of this tensor")
        exact = array.astype(np.float64) if "float" in dtype else array
        if self._on_loss is None:
            return exact.tolist()
        if dtype in ("bool", "bfloat16") or not array.size:
            raise ValueError(
                f"Tensor.data cannot read {f'{dtype} elements' if array.size else 'an empty tensor'}"
            )
        rounded = exact.round(6) if "float" in dtype else exact
        if (lost := exact[(rounded == 0) & (exact != 0)]).size:
            self._on_loss(f"Tensor.data keeps six decimals, so {lost[0]:.3g} reads as 0.")
        return rounded.tolist()

    data_type, format, shape = property(get_data_type), property(get_format), property(get_shape)
    placement, data = property(get_placement), property(get_data)

    def get_tensor_desc(self) -> TensorDesc:
        return TensorDesc(self.shape, self.format, self.data_type)

    def set_format(self, format: Format) -> Self:
        self._format = Format(format)
        return self

    def set_data_type(self, data_type: DataType) -> Self:
        """The bytes stay, so the elements are known only in a type of the same size."""
        array, dtype = self._constant.array(), ir.dtypes.BY_CODE[data_type]
        if array is not None and dtype.numpy is not None and dtype.numpy.itemsize == array.itemsize:
            self._constant = ir.Constant.of(array.view(dtype.numpy), dtype.name)
        else:
            self._constant = ir.Constant(dtype.name, self._constant.shape)
        return self


def attribute_for_pass(value: Any, on_loss: Callable[[str], None] | None) -> Any:
    if isinstance(value, ir.Constant):
        tensor = Tensor()
        tensor._constant, tensor._on_loss = value, on_loss
        return tensor
    if isinstance(value, ir.Tagged):
        return attribute_for_pass(value.value, on_loss)
    if isinstance(value, tuple):
        return [attribute_for_pass(each, on_loss) for each in value]
    if isinstance(value, ir.DTypeCode) and value in ir.dtypes.BY_CODE:
        return DataType(value)
    return float(np.float32(value)) if isinstance(value, float) else value


def attribute_for_graph(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value._constant
    if isinstance(value, list) and value:
        return tuple(map(attribute_for_graph, value))
    if isinstance(value, DataType):
        return ir.DTypeCode(value)
    if isinstance(value, float):
        return float(np.float32(value))
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        return int(value)
    raise ValueError(
        f"an attribute cannot be {value!r}; it takes a text, a number, a Tensor or a list with items"
    )
