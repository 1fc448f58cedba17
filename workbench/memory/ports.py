"""The pairs of tensors that can be compared at a node."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import passes
from passes import Graph, Node, Tensor, analysis, formats
from workbench.memory.placement import Placement, TensorPlacement, ViewPlacement
from workbench.state.graph_pair import Moment
from workbench.wording import size, sizes


@dataclass(frozen=True)
class TensorEnd:
    label: str
    tensor: Tensor

    @property
    def content(self) -> object:
        """All that a memory map depends on."""
        return replace(self.tensor, name="", attrs={}, symbolic_value=None)

    def symbols(self) -> set[str]:
        return {name for dim in self._dims() for name in _names_in(dim)}

    def at(self, values: Mapping[str, int]) -> Tensor:
        """The tensor with a number for each unknown dim."""
        tensor = self.tensor
        if tensor.model_shape == (-2,):
            raise passes.Error("The rank is unknown, so there is nothing to lay out yet.")
        if min(tensor.shape + tensor.model_shape, default=0) >= 0:
            return tensor
        shape = tuple(_value_of(dim, values) for dim in self._dims())
        if tensor.origin_shape is None or tensor.shape == tensor.origin_shape:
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


def _names_in(dim: passes.Expr | str) -> list[str]:
    if isinstance(dim, int):
        return []
    return [dim] if isinstance(dim, str) else [each.name for each in dim.free_symbols]


def _value_of(dim: passes.Expr | str, values: Mapping[str, int]) -> int:
    value = values[dim] if isinstance(dim, str) else passes.substitute_symbols(dim, values)
    if not isinstance(value, int) or value < 0:
        raise passes.Error(f"The dim {size(dim)} is {size(value)} at these sizes. Choose others.")
    return value


@dataclass(frozen=True)
class ViewEnd:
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


End = TensorEnd | ViewEnd


@dataclass(frozen=True)
class Pair:
    key: str
    label: str
    ends: tuple[End | None, End | None]

    @property
    def differs(self) -> bool:
        first, second = self.ends
        return first is not None and second is not None and first.content != second.content


def pairs_at(moment: Moment, node: Node) -> list[Pair]:
    """Each port before and after. A conversion also offers its input against its output."""
    before, after = (_ends(graph, graph.get(node)) for graph in (moment.before, moment.after))
    pairs = [Pair(key, end.label, (before.get(key), after.get(key))) for key, end in (before | after).items()]
    ends = after or before
    if node.op == "TransData" and "in0" in ends and "out0" in ends:
        pairs.append(Pair("through", "input against output", (ends["in0"], ends["out0"])))
    return pairs


def chosen_pair(pairs: list[Pair], key: str) -> Pair:
    """The one asked for, or else the first that differs, or else the first output."""
    asked = [pair for pair in pairs if pair.key == key]
    outputs = [pair for pair in pairs if pair.key == "out0"]
    best = (asked or [pair for pair in pairs if pair.differs] or outputs or pairs)[0]
    first, second = best.ends
    if not isinstance(first, TensorEnd) or not isinstance(second, TensorEnd):
        return best
    if not best.differs and second.tensor.format not in ("ND", second.tensor.origin_format):
        # Twice the same map says less than the way from the origin to the storage.
        return replace(best, ends=(origin_of(second.tensor), second))
    if first.tensor.symbolic_shape is None and first.tensor.model_shape == second.tensor.model_shape:
        # The dims that just got names are the same dims, and need the same sizes.
        named = replace(first.tensor, symbolic_shape=second.tensor.symbolic_shape)
        return replace(best, ends=(replace(first, tensor=named), second))
    return best


def origin_of(tensor: Tensor) -> TensorEnd:
    plain = replace(tensor, shape=tensor.model_shape, format=tensor.origin_format, groups=1, c0=None)
    return TensorEnd("origin", plain)


def _ends(graph: Graph, node: Node | None) -> dict[str, End]:
    if node is None:
        return {}
    ends: dict[str, End] = {}
    if graph.level == "kernel":
        for index in range(len(node.views)):
            ends[f"out{index}"] = ViewEnd(f"output {index}", graph, node, index)
        for index, source in node.connected():
            if graph.output(source):
                ends[f"in{index}"] = ViewEnd(f"input {index}", graph, graph.node(source.node), source.output)
        return ends
    for kind, tensors in (("in", [each.tensor for each in node.inputs]), ("out", list(node.tensors))):
        for index, tensor in enumerate(tensors):
            if tensor and not tensor.is_absent:
                ends[f"{kind}{index}"] = TensorEnd(f"{kind}put {index}", tensor)
    return ends
