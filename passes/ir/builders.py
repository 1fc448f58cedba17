"""Building graphs in a few lines of Python."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from passes._support.errors import GraphError
from passes._support.wording import did_you_mean
from passes.ir import dtypes
from passes.ir.attributes import Constant
from passes.ir.editor import Editor
from passes.ir.expressions import Expr, parse
from passes.ir.graph import Graph, Header
from passes.ir.node import Node, Port, port_of
from passes.ir.tensors import UNKNOWN_DIM, UNKNOWN_RANK, Axis, Tensor, View, dense_strides

Size = int | str


def _size(size: Size) -> Expr:
    return parse(size) if isinstance(size, str) else size


class _Builder:
    def __init__(self, header: Header) -> None:
        self._edit = Editor(Graph.of(header=header))
        self._counts: dict[str, int] = {}

    @property
    def graph(self) -> Graph:
        return self._edit.graph

    def _number(self, op: str) -> int:
        self._counts[op] = self._counts.get(op, -1) + 1
        return self._counts[op]

    def _name(self, name: str, op: str) -> str:
        return name or self._edit.free_name(f"{op.lower()}{self._number(f'name of {op}') or ''}")


class OperatorBuilder(_Builder):
    """Builds an operator graph. What is not described is left for ``infer-shape`` to fill in."""

    def __init__(self, name: str = "") -> None:
        super().__init__(Header(name))

    def data(self, name: str, shape: Sequence[Size], dtype: str = "float32", format: str = "ND") -> Node:
        """A graph input. A dim given as text is a symbol."""
        sizes = tuple(map(_size, shape))
        dims = tuple(size if isinstance(size, int) else UNKNOWN_DIM for size in sizes)
        tensor = Tensor(
            dtypes.parse(dtype).name,
            dims,
            format,
            dims,
            format,
            symbolic_shape=None if dims == sizes else sizes,
        )
        return self._edit.add(name, "Data", outputs=[tensor], attrs={"index": self._number("Data")})

    def const(self, name: str, values: Any, dtype: str | None = None, format: str = "ND") -> Node:
        value = Constant.of(values, dtype)
        return self._edit.add(
            name, "Const", (), [Tensor.plain(value.dtype, value.shape, format)], {"value": value}
        )

    def op(
        self,
        op: str,
        *inputs: Node | Port | None,
        name: str = "",
        shape: Sequence[int] = UNKNOWN_RANK,
        dtype: str | None = None,
        format: str | None = None,
        outputs: Sequence[Tensor] | None = None,
        **attrs: Any,
    ) -> Node:
        """An operator. By default it has one output, of the first input's dtype and origin format."""
        if outputs is None:
            first = self.graph.output(port_of(inputs[0])) if inputs and inputs[0] else None
            like = first if isinstance(first, Tensor) else Tensor("float32", ())
            outputs = [Tensor.plain(dtype or like.dtype, tuple(shape), format or like.origin_format)]
        frozen = {key: tuple(value) if isinstance(value, list) else value for key, value in attrs.items()}
        return self._edit.add(self._name(name, op), op, inputs, outputs, frozen)

    def outputs(self, *results: Node | Port, name: str = "out") -> Graph:
        """Add the sink, and return the finished graph."""
        self._edit.add(name, "NetOutput", results)
        return self.graph


class KernelBuilder(_Builder):
    """Builds a kernel graph whose nodes loop over all of the given axes, with dense strides by default."""

    def __init__(
        self, axes: Mapping[str, Size], name: str = "", kind: Literal["impl", "hint"] = "impl"
    ) -> None:
        table = tuple(Axis(axis, _size(size)) for axis, size in axes.items())
        super().__init__(Header(name, "kernel", kind, table))

    def data(self, name: str, dtype: str = "float32") -> Node:
        return self._edit.add(
            name, "Data", (), [View(dtypes.parse(dtype).name)], {"index": self._number("Data")}
        )

    def scalar(self, name: str, value: float | str, dtype: str = "float32") -> Node:
        return self._edit.add(name, "Scalar", (), [View(dtypes.parse(dtype).name)], {"value": str(value)})

    def op(
        self,
        op: str,
        *inputs: Node | Port,
        name: str = "",
        dtype: str | None = None,
        axes: Sequence[str] | None = None,
        repeats: Sequence[Size] | None = None,
        strides: Sequence[Size] | None = None,
        schedule: Sequence[str] | None = None,
        **attrs: Any,
    ) -> Node:
        """A node. Axes and repeats default to those of its first input with any, or to the table's."""
        views = [view for each in inputs if isinstance(view := self.graph.output(port_of(each)), View)]
        like = next((view for view in views if view.axes), None)
        inherits = like is not None and axes is None
        ids = like.axes if like and inherits else self._ids(axes)
        if repeats is not None:
            extents = tuple(map(_size, repeats))
        elif like and inherits and op != "Broadcast":
            extents = like.repeats
        else:
            extents = tuple(self.graph.axes[each].size for each in ids)
        steps = dense_strides(extents) if strides is None else tuple(map(_size, strides))
        view = View(dtype or (views[0].dtype if views else "float32"), ids, extents, steps)
        return self._edit.add(self._name(name, op), op, inputs, [view], attrs, schedule=self._ids(schedule))

    def output(self, name: str, store: Node) -> Graph:
        """Add an output buffer that `store` writes, and return the graph so far."""
        attrs = {"index": self._number("Output")}
        self._edit.add(name, "Output", [store], [View(store.views[0].dtype)], attrs)
        return self.graph

    def _ids(self, names: Sequence[str] | None) -> tuple[int, ...]:
        ids = {axis.name: index for index, axis in enumerate(self.graph.axes)}
        for name in names or ():
            if name not in ids:
                raise GraphError(f"There is no axis {name!r}.{did_you_mean(name, ids)}")
        return tuple(ids.values() if names is None else (ids[name] for name in names))
