"""From formulas to a kernel graph, and back."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from passes._support.traversal import post_order
from passes.ir import Axis, Graph, Header, Input, Node, NodeId, Port, View
from passes.ir.expressions import symbols_in, to_text
from passes.ir.order import topological
from passes.ir.tensors import dense_strides
from passes.ops.kernel import compute_type, offset_of
from passes.ops.kernel.nested import ACCESS, ORIGIN
from passes.transforms.autofuse.formulas import Access, LoopNest, Position, Stored, Term

_Use = tuple[Term, frozenset[int]]
_Axes = tuple[int, ...]
_Explain = Callable[[Access], str]


class _Value(NamedTuple):
    node: Node
    order: _Axes
    """All axes, as its view lists them."""
    varying: frozenset[int]


def build_kernel(
    name: str,
    nest: LoopNest,
    inputs: Sequence[Port],
    *,
    late_broadcasts: bool = False,
    explain: _Explain | None = None,
) -> Graph:
    """A hint graph whose Data with the index i stands for `inputs[i]`. Equal nodes are made once.

    Broadcasts follow the Loads and Scalars at once, or with `late_broadcasts` come as late as they can.
    """
    builder = _Builder(name, nest, inputs, late_broadcasts, explain)
    for index, result in enumerate(nest.results):
        builder.store(index, result)
    exprs = [
        *nest.sizes,
        *(e for each in nest.accesses() for e in (each.offset, *each.strides(nest.sizes).values())),
    ]
    symbols = sorted({each for expr in exprs for each in symbols_in(expr)})
    axes = tuple(Axis(f"z{axis}", size) for axis, size in enumerate(nest.sizes))
    return Graph.of(builder.nodes, Header(name, "kernel", "hint", axes, tuple(symbols)))


class _Builder:
    def __init__(
        self,
        name: str,
        nest: LoopNest,
        inputs: Sequence[Port],
        late_broadcasts: bool,
        explain: _Explain | None,
    ) -> None:
        self.nodes: list[Node] = []
        self._name = name
        self._sizes = nest.sizes
        self._loops = tuple(range(len(nest.sizes)))
        self._inputs = inputs
        self._late_broadcasts = late_broadcasts
        self._explain = explain
        self._made: dict[Hashable, Node] = {}
        self._values: dict[_Use, _Value] = {}
        self._counts: Counter[str] = Counter()

    def store(self, index: int, result: Stored) -> None:
        varying = frozenset(axis for axis in result.axes if self._sizes[axis] != 1)
        order, term = self._order_with(result.axes), result.term
        value = self._fitted(self._value(term, varying), order, varying)
        view = self._dense(term.dtype, order, varying)
        store = self._add("Store", [value.node], view, {}, term.origin, distinction=index)
        self._add("Output", [store], View(term.dtype), {"index": index}, term.origin)

    def _value(self, term: Term, wanted: frozenset[int]) -> _Value:
        """The term, for a reader that varies along the axes `wanted`."""
        for each, axes in post_order([(term, wanted)], self._operands_to_make):
            if (each, axes) not in self._values:
                made = self._load(each, each.access) if each.access else self._op(each, axes)
                self._values[each, axes] = made
        return self._values[term, wanted]

    def _operands_to_make(self, use: _Use) -> list[_Use]:
        term, wanted = use
        return [] if use in self._values else [(each, wanted | term.folded) for each in term.operands]

    def _load(self, term: Term, access: Access) -> _Value:
        strides = access.strides(self._sizes)
        order = self._order_with(tuple(strides))
        repeats = tuple(self._sizes[axis] if axis in strides else 1 for axis in order)
        view = View(term.dtype, order, repeats, tuple(strides.get(axis, 0) for axis in order))
        data = self._add(
            "Data", [], View(term.dtype), {"index": self._inputs.index(access.source)}, term.origin
        )
        load = self._add("Load", [data], view, {"offset": to_text(access.offset)}, term.origin)
        if self._explain:
            self.nodes[load.id] = replace(load, fields={**load.fields, ACCESS: self._explain(access)})
        return _Value(load, order, frozenset(strides))

    def _op(self, term: Term, wanted: frozenset[int]) -> _Value:
        operands = [self._values[each, wanted | term.folded] for each in term.operands]
        varying = wanted | term.folded if operands else frozenset()
        if self._late_broadcasts and not term.folded:
            varying = frozenset().union(*(each.varying for each in operands))
        orders = {each.order for each in operands if each.varying}
        order = (
            orders.pop() if self._late_broadcasts and len(orders) == 1 and not term.folded else self._loops
        )
        inputs = [self._fitted(each, order, varying).node for each in operands]
        view = self._dense(term.dtype, order, varying - term.folded)
        node = self._add(term.op, inputs, view, dict(term.attrs), term.origin)
        return _Value(node, order, varying - term.folded)

    def _fitted(self, value: _Value, order: _Axes, wanted: frozenset[int]) -> _Value:
        """After a Transpose if its axes lie in another order, and a Broadcast for each axis that it lacks."""
        node, varying = value.node, value.varying
        dtype, origin = node.views[0].dtype, node.fields[ORIGIN]
        if [axis for axis in value.order if axis in varying] != [axis for axis in order if axis in varying]:
            node = self._add("Transpose", [node], self._dense(dtype, order, varying), {}, origin)
        for axis in reversed(order):
            if axis in wanted - varying:
                varying |= {axis}
                node = self._add("Broadcast", [node], self._dense(dtype, order, varying), {}, origin)
        return _Value(node, order, varying)

    def _order_with(self, axes: _Axes) -> _Axes:
        """All axes: these in their order, and the others where the loops have them."""
        own = iter(axes)
        return tuple(next(own) if axis in axes else axis for axis in self._loops)

    def _dense(self, dtype: str, order: _Axes, varying: frozenset[int]) -> View:
        repeats = tuple(self._sizes[axis] if axis in varying else 1 for axis in order)
        return View(dtype, order, repeats, dense_strides(repeats))

    def _add(
        self,
        op: str,
        inputs: Sequence[Node],
        view: View,
        attrs: Mapping[str, Any],
        origin: str,
        distinction: int = 0,
    ) -> Node:
        layout = view.dtype, view.axes, view.repeats, view.strides
        key = op, tuple(each.id for each in inputs), layout, tuple(attrs.items()), distinction
        if key not in self._made:
            self._made[key] = Node(
                len(self.nodes),
                f"{self._name}/{op}_{self._counts[op]}",
                op,
                tuple(Input(each.port()) for each in inputs),
                (view,),
                attrs=attrs,
                schedule=self._loops if view.axes else (),
                fields={ORIGIN: origin},
            )
            self.nodes.append(self._made[key])
            self._counts[op] += 1
        return self._made[key]


class Unreadable(Exception):
    """The kernel is not of the form that lowering makes, for the reason given."""


def read_kernel(kernel: Graph, inputs: Sequence[Port | None]) -> LoopNest:
    """The formulas of a kernel, without its axes of size 1. One axis always stays."""
    if any(axis.type != "ORIGINAL" for axis in kernel.axes):
        raise Unreadable("its axes have been split or merged")
    kept = [axis for axis, each in enumerate(kernel.axes) if each.size != 1]
    numbers = {axis: number for number, axis in enumerate(kept)}
    terms: dict[NodeId, Term] = {}
    results: dict[int, Stored] = {}
    for each in topological(kernel):
        try:
            if each.op == "Output":
                store = kernel.node(each.inputs[0].source.node)  # type: ignore[union-attr]
                results[each.attrs["index"]] = Stored(terms[store.id], _stored_axes(kernel, store, numbers))
            elif each.op != "Data":
                terms[each.id] = _term(inputs, kernel, each, terms, numbers)
        except (LookupError, AttributeError, TypeError, ValueError):
            raise Unreadable(
                f"its node {each.name} is not wired or described as lowering leaves it"
            ) from None
    if sorted(results) != list(range(len(results))):
        raise Unreadable("its Output nodes are not numbered from 0")
    sizes = tuple(kernel.axes[axis].size for axis in kept)
    return LoopNest(sizes or (1,), tuple(results[index] for index in sorted(results)))


def _varying(kernel: Graph, node: Node) -> list[tuple[int, Any]]:
    """The axes along which a node's output varies, with their strides."""
    view = node.views[0]
    entries = [entry for entry in zip(view.axes, view.repeats, view.strides, strict=True) if entry[1] != 1]
    if any(repeat != kernel.axes[axis].size for axis, repeat, _ in entries):
        raise Unreadable(f"its node {node.name} covers only a part of an axis")
    return [(axis, stride) for axis, _, stride in entries]


def _stored_axes(kernel: Graph, store: Node, numbers: Mapping[int, int]) -> _Axes:
    view = store.views[0]
    if store.op != "Store" or view.strides != dense_strides(view.repeats) or offset_of(store) != 0:
        raise Unreadable(f"its node {store.name} is no dense Store")
    return tuple(numbers[axis] for axis, _ in _varying(kernel, store))


def _term(
    inputs: Sequence[Port | None],
    kernel: Graph,
    node: Node,
    terms: Mapping[NodeId, Term],
    numbers: Mapping[int, int],
) -> Term:
    kind, dtype, origin = compute_type(node.op), node.views[0].dtype, node.fields.get(ORIGIN, "")
    producers = [kernel.node(source.node) for _, source in node.connected()]
    if kind == "load":
        if producers[0].op != "Data" or (source := inputs[producers[0].attrs["index"]]) is None:
            raise Unreadable(f"its node {node.name} reads no input")
        varying = _varying(kernel, node)
        index = tuple(Position(numbers[axis]) for axis, _ in varying)
        access = Access(source, tuple(stride for _, stride in varying), index, offset_of(node))
        return Term("Load", dtype, origin=origin, access=access)
    if kind in ("store", "broadcast", "transpose"):
        return terms[producers[0].id]
    if kind not in ("elementwise", "reduce") and node.op != "Scalar":
        raise Unreadable(f"it holds a {node.op}")
    folded: set[int] = set()
    if kind == "reduce":
        folded = dict(_varying(kernel, producers[0])).keys() - dict(_varying(kernel, node)).keys()
    operands = tuple(terms[each.id] for each in producers)
    axes = frozenset(numbers[axis] for axis in folded)
    return Term(node.op, dtype, operands, tuple(node.attrs.items()), origin, folded=axes)
