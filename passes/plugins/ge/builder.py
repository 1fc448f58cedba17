"""``GraphBuilder`` and ``TensorHolder``."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partialmethod
from math import prod
from typing import Any, Self

import numpy as np

from passes import ir
from passes.engine.outcomes import calling_line
from passes.plugins.ge.enums import DataType, Format, NamesWhatItLacks, dtype_of, format_name, require
from passes.plugins.ge.handles import Graph, Node
from passes.plugins.ge.tensors import BLANK, Shape, TensorDesc, attribute_for_graph

_scoped_attrs: ContextVar[Mapping[str, Any]] = ContextVar("attrs", default=ir.NO_ATTRS)
_scoped_controls: ContextVar[tuple[TensorHolder, ...]] = ContextVar("controls", default=())


@contextmanager
def attr_scope(attrs: Mapping[str, Any]) -> Iterator[None]:
    token = _scoped_attrs.set(
        {**_scoped_attrs.get(), **{k: attribute_for_graph(v) for k, v in attrs.items()}}
    )
    try:
        yield
    finally:
        _scoped_attrs.reset(token)


@contextmanager
def control_dependency_scope(tensors: Sequence[TensorHolder]) -> Iterator[None]:
    token = _scoped_controls.set((*_scoped_controls.get(), *tensors))
    try:
        yield
    finally:
        _scoped_controls.reset(token)


class TensorHolder(NamesWhatItLacks):
    """One output of a node that is being built."""

    def __init__(self, builder: GraphBuilder, node: Node, index: int = 0) -> None:
        self._builder, self._handle, self._index = builder, node, index

    def __repr__(self) -> str:
        return f"TensorHolder({self.name!r})"

    @property
    def name(self) -> str:
        return self._handle.name

    @property
    def _port(self) -> ir.Port:
        return self._handle._node.port(self._index)

    def get_owner_builder(self) -> GraphBuilder:
        return self._builder

    def _get_node_snapshot(self) -> Node:
        return self._handle

    def set_data_type(self, data_type: DataType) -> Self:
        return self._describe(self._desc().set_data_type(data_type))

    def set_format(self, format: Format) -> Self:
        return self._describe(self._desc().set_format(format).set_origin_format(format))

    def set_shape(self, shape: Sequence[int]) -> Self:
        return self._describe(self._desc().set_shape(shape).set_origin_shape(shape))

    def _desc(self) -> TensorDesc:
        return self._handle.get_output_desc(self._index)

    def _describe(self, desc: TensorDesc) -> Self:
        self._handle.update_output_desc(self._index, desc)
        return self

    def _combine(self, op: str, other: Any, is_reversed: bool = False) -> TensorHolder:
        operands = [self, self._builder._holder(other)]
        return self._builder._add_op(op, operands[::-1] if is_reversed else operands, {})[0]

    # As in the original, 2 + x is Add(x, 2), whereas 2 - x keeps its order.
    add = __add__ = __radd__ = partialmethod(_combine, "Add")
    mul = __mul__ = __rmul__ = partialmethod(_combine, "Mul")
    sub = __sub__ = partialmethod(_combine, "Sub")
    div = __truediv__ = partialmethod(_combine, "Div")
    __rsub__ = partialmethod(_combine, "Sub", is_reversed=True)
    __rtruediv__ = partialmethod(_combine, "Div", is_reversed=True)


class GraphBuilder(NamesWhatItLacks):
    def __init__(self, name: str | None = None) -> None:
        self._built = Graph(name or "graph")
        self._host = self._built._host
        self._count = 0
        self._inputs: list[int] = []
        self._outputs: dict[int, TensorHolder] = {}
        self._is_spent = False

    @property
    def name(self) -> str:
        return self._built.name

    def create_input(
        self,
        index: int,
        *,
        name: str | None = None,
        type_str: str = "Data",
        data_type: DataType = DataType.DT_FLOAT,
        format: Format = Format.FORMAT_ND,
        shape: Sequence[int] | None = None,
    ) -> TensorHolder:
        tensor = ir.Tensor.plain(dtype_of(data_type), Shape(shape), format_name(format))
        self._inputs.append(index)
        return self._add(name or f"input_{index}", type_str or "Data", (), [tensor], {"index": index})[0]

    def create_inputs(self, num: int, start_index: int = 0) -> list[TensorHolder]:
        return [self.create_input(start_index + each) for each in range(num)]

    def create_variable(self, index: int, name: str) -> TensorHolder:
        return self._add(name, "Variable", (), [BLANK], {"index": index})[0]

    def _create_const(self, dtype: str, value: Any, shape: Sequence[int] | None = None) -> TensorHolder:
        array = np.asarray(value, dtype)
        if shape is not None and prod(shape) != array.size:
            raise ValueError(f"{array.size} values do not fit the shape {list(shape)}")
        constant = ir.Constant.of(array if shape is None else array.reshape(shape))
        tensor = ir.Tensor.plain(dtype, constant.shape)
        return self._add(self._numbered("Const"), "Const", (), [tensor], {"value": constant})[0]

    create_scalar_float = create_const_float = partialmethod(_create_const, "float32")
    create_scalar_int32 = create_const_int32 = partialmethod(_create_const, "int32")
    create_scalar_int64 = create_const_int64 = create_vector_int64 = partialmethod(_create_const, "int64")
    create_scalar_uint32 = create_const_uint32 = partialmethod(_create_const, "uint32")
    create_scalar_uint64 = create_const_uint64 = partialmethod(_create_const, "uint64")

    def set_node_attr_int64(self, tensor: TensorHolder, attr_name: str, value: Any) -> None:
        self._holder(tensor)._handle.set_attr(attr_name, value)

    def set_tensor_attr_int64(self, tensor: TensorHolder, attr_name: str, value: Any) -> None:
        self._holder(tensor)._handle.set_output_attr(attr_name, tensor._index, value)

    def set_graph_attr_int64(self, attr_name: str, value: Any) -> None:
        self._built.set_attr(attr_name, value)

    set_node_attr_string = set_node_attr_bool = set_node_attr_int64
    set_tensor_attr_string = set_tensor_attr_bool = set_tensor_attr_int64
    set_graph_attr_string = set_graph_attr_bool = set_graph_attr_int64

    def add_control_dependency(self, dst_tensor: TensorHolder, src_tensors: Sequence[TensorHolder]) -> None:
        for each in src_tensors:
            self._built.add_control_edge(self._holder(each)._handle, self._holder(dst_tensor)._handle)

    def set_graph_output(self, tensor: TensorHolder, output_index: int) -> None:
        self._require_unspent()
        require(tensor, TensorHolder, "an output")
        self._outputs[output_index] = self._holder(tensor)

    def build_and_reset(self, outputs: list[TensorHolder] | None = None) -> Graph:
        self._require_unspent()
        require(outputs, list | None, "the list of outputs")
        for index, each in enumerate(outputs or ()):
            self.set_graph_output(each, index)
        for what, indexes in (("inputs", self._inputs), ("outputs", self._outputs)):
            if sorted(indexes) != list(range(len(indexes))):
                raise RuntimeError(
                    f"The {what} of {self.name} are numbered {sorted(indexes)}, not 0, 1, 2..."
                )
        results = [ir.Input(self._outputs[index]._port, BLANK) for index in range(len(self._outputs))]
        self._host.edit.add("NetOutput", "NetOutput", results)
        self._is_spent = True
        return self._built

    def _holder(self, value: Any) -> TensorHolder:
        """A literal becomes a new Const, which never adapts to the other operand."""
        if isinstance(value, TensorHolder):
            if value._builder is not self:
                raise ValueError(f"{value.name} comes from another GraphBuilder")
            return value
        require(value, int | float | list, "an input")
        if (kind := np.asarray(value).dtype.kind) not in "bif":
            raise TypeError(f"an input cannot be {value!r}")
        return self._create_const("float32" if kind == "f" else "int64", value)

    def _add_op(
        self, op: str, inputs: Sequence[TensorHolder | None], attrs: Mapping[str, Any], outputs: int = 1
    ) -> list[TensorHolder]:
        wired = [ir.Input(each._port, BLANK) if each else None for each in inputs]
        while wired and wired[-1] is None:
            wired.pop()
        return self._add(self._numbered(op), op, wired, [BLANK] * outputs, attrs)

    def _numbered(self, op: str) -> str:
        self._count += 1
        return f"{op}_{self._count - 1}"

    def _add(
        self,
        name: str,
        op: str,
        inputs: Sequence[ir.Input | None],
        outputs: list[ir.Tensor],
        attrs: Mapping[str, Any],
    ) -> list[TensorHolder]:
        self._require_unspent()
        waits_for = tuple(each._port.node for each in _scoped_controls.get() if each._builder is self)
        node = self._host.edit.add(
            name, op, inputs, outputs, {**attrs, **_scoped_attrs.get()}, control_inputs=waits_for
        )
        self._host.lines[node.id] = calling_line()
        return [TensorHolder(self, Node(self._host, node), index) for index in range(len(outputs))]

    def _require_unspent(self) -> None:
        if self._is_spent:
            raise RuntimeError(f"The builder of {self.name} has built its graph already")
