"""The pairs of tensors that can be compared at a node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import passes
from passes import Graph, Node, Tensor, analysis, formats
from workbench.memory.placement import Placement, TensorPlacement, ViewPlacement
from workbench.state.graph_pair import GraphPair
from workbench.wording import size, sizes, symbol_names


@dataclass(frozen=True)
class TensorOperand:
    label: str
    tensor: Tensor

    @property
    def content(self) -> object:
        """All that a memory map depends on."""
        return replace(self.tensor, name="", attrs={}, symbolic_value=None)

    def symbols(self) -> set[str]:
        return {
            name for dim in self._dims() for name in ([dim] if isinstance(dim, str) else symbol_names(dim))
        }

    def sizes_of(self, shape: Sequence[int]) -> dict[str, int]:
        """What a real shape tells of the unknown dims."""
        names = (dim if isinstance(dim, str) else getattr(dim, "name", None) for dim in self._dims())
        return {name: size for name, size in zip(names, shape, strict=False) if name}

    def at(self, values: Mapping[str, int]) -> Tensor:
        """The tensor with a number for each unknown dim."""
        tensor = self.tensor
        if tensor.model_shape == (-2,):
            raise passes.Error("The rank is unknown, so there is nothing to lay out yet.")
        if min(tensor.shape + tensor.model_shape, default=0) >= 0:
            return tensor
        shape = tuple(_value_of(dim, values) for dim in self._dims())
        if tensor.origin_shape is None or is_stored_as_origin(tensor):
            return replace(tensor, shape=shape, origin_shape=tensor.origin_shape and shape)
        return formats.stored_tensor(
            tensor.origin_format,
            shape,
            tensor.format,
            tensor.dtype,
            reshape_type=tensor.reshape_type,
            groups=tensor.groups,
            c0=tensor.c0,
        )

    def place(self, values: Mapping[str, int]) -> Placement:
        return TensorPlacement(self.at(values))

    def _dims(self) -> list[passes.Expr | str]:
        """An unknown dim is its expression, or failing that the name of its axis."""
        axes, symbolic = formats.origin_axes(self.tensor), self.tensor.symbolic_shape or ()
        unknown = symbolic if len(symbolic) == len(axes) else [axis.name for axis in axes]
        return [dim if axis.size is None else axis.size for axis, dim in zip(axes, unknown, strict=True)]


def is_stored_as_origin(tensor: Tensor) -> bool:
    """Equal shapes are not enough: ``[1,-1,-1,-1]`` reads the same in NCHW and in NHWC."""
    keeps_order = tensor.format == tensor.origin_format or "ND" in (tensor.format, tensor.origin_format)
    return keeps_order and tensor.shape == tensor.model_shape


def _value_of(dim: passes.Expr | str, values: Mapping[str, int]) -> int:
    value = values[dim] if isinstance(dim, str) else passes.substitute_symbols(dim, values)
    if not isinstance(value, int) or value < 0:
        raise passes.Error(f"The dim {size(dim)} is {size(value)} at these sizes. Choose others.")
    return value


@dataclass(frozen=True)
class ViewOperand:
    label: str
    graph: Graph
    node: Node
    output: int

    @property
    def view(self) -> passes.View:
        return self.node.views[self.output]

    @property
    def content(self) -> object:
        names = [self.graph.axes[axis].name for axis in self.view.axes if 0 <= axis < len(self.graph.axes)]
        return self.view, names, self.node.attrs.get("offset")

    def symbols(self) -> set[str]:
        try:
            return analysis.Addressing.symbols(self.graph, self.node, self.output)
        except passes.Error:
            return set()  # Placing it fails in the same way, and says why.

    def at(self, values: Mapping[str, int]) -> passes.View:
        repeats, strides = (
            tuple(passes.substitute_symbols(each, values) for each in listed)
            for listed in (self.view.repeats, self.view.strides)
        )
        return replace(self.view, repeats=repeats, strides=strides)

    def place(self, values: Mapping[str, int]) -> Placement:
        if not self.view.axes:
            raise passes.Error("It has no view. A buffer is laid out by the Load or the Store that uses it.")
        try:
            return ViewPlacement(self.graph, self.node, self.output, values)
        except passes.Error as error:
            raise passes.Error(f"No map of {sizes(self.view.repeats)}: {error}.") from None


Operand = TensorOperand | ViewOperand


@dataclass(frozen=True)
class PortPair:
    key: str
    label: str
    operands: tuple[Operand | None, Operand | None]

    @property
    def differs(self) -> bool:
        first, second = self.operands
        return first is not None and second is not None and first.content != second.content


def port_pairs_at(pair: GraphPair, node: Node) -> list[PortPair]:
    """Each port before and after. A conversion also offers its input against its output."""
    before, after = (_operands(graph, graph.get(node)) for graph in (pair.before, pair.after))
    if pair.counterparts and after:
        # A tensor and a view have different axes, so no element could be followed from one map to the other.
        before = {}
    port_pairs = [
        PortPair(key, operand.label, (before.get(key), after.get(key)))
        for key, operand in (before | after).items()
    ]
    operands = after or before
    if node.op == "TransData" and "in0" in operands and "out0" in operands:
        port_pairs.append(PortPair("through", "input against output", (operands["in0"], operands["out0"])))
    return port_pairs


def chosen_pair(port_pairs: list[PortPair], key: str) -> PortPair:
    """The one asked for, or else the first that differs, or else the first output."""
    asked = [port_pair for port_pair in port_pairs if port_pair.key == key]
    outputs = [port_pair for port_pair in port_pairs if port_pair.key == "out0"]
    best = (asked or [port_pair for port_pair in port_pairs if port_pair.differs] or outputs or port_pairs)[0]
    first, second = best.operands
    if not isinstance(first, TensorOperand) or not isinstance(second, TensorOperand):
        return best
    if not best.differs and second.tensor.format not in ("ND", second.tensor.origin_format):
        # Twice the same map says less than the way from the origin to the storage.
        return replace(best, operands=(origin_of(second.tensor), second))
    if first.tensor.symbolic_shape is None and first.tensor.model_shape == second.tensor.model_shape:
        # The dims that just got names are the same dims, and need the same sizes.
        named = replace(first.tensor, symbolic_shape=second.tensor.symbolic_shape)
        return replace(best, operands=(replace(first, tensor=named), second))
    return best


def origin_of(tensor: Tensor) -> TensorOperand:
    plain = replace(tensor, shape=tensor.model_shape, format=tensor.origin_format, groups=1, c0=None)
    return TensorOperand("origin", plain)


def _operands(graph: Graph, node: Node | None) -> dict[str, Operand]:
    if node is None:
        return {}
    operands: dict[str, Operand] = {}
    if graph.level == "kernel":
        for index in range(len(node.views)):
            operands[f"out{index}"] = ViewOperand(f"output {index}", graph, node, index)
        for index, source in node.connected():
            if graph.output(source):
                operands[f"in{index}"] = ViewOperand(
                    f"input {index}", graph, graph.node(source.node), source.output
                )
        return operands
    for kind, tensors in (("in", [each.tensor for each in node.inputs]), ("out", list(node.tensors))):
        for index, tensor in enumerate(tensors):
            if tensor and not tensor.is_absent:
                operands[f"{kind}{index}"] = TensorOperand(f"{kind}put {index}", tensor)
    return operands
