"""How two versions of a node differ, field by field."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Literal

from passes._support.lazy import cached_property
from passes.analysis.diff import bookkeeping, spelling
from passes.analysis.diff.attribute_values import is_empty, same_value, value_text
from passes.analysis.diff.omissions import Omissions
from passes.analysis.diff.weights import changed_elements
from passes.ir import ROOT, Graph, Input, Node, NodeId, Port, Tensor, View
from passes.ir.expressions import list_text, provably_equal
from passes.ir.graph import axis_labels
from passes.ir.node import port_text, touched_inputs
from passes.ir.records import identical
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import record_of, without_record

Kind = Literal["name", "op", "edge", "port", "schedule", "attribute", "subgraph", "kernel", "graph"]

_Entry = tuple[str, Any, Any]
"""A key, and its values before and after."""

_TENSOR_FIELDS = ("dtype", "shape", "format", "origin_format", "groups", "c0", "reshape_type")
_SYMBOLIC_FIELDS = ("symbolic_shape", "symbolic_value")
_UNORDERED = (bookkeeping.ORIGINAL_NAMES, bookkeeping.ORIGINAL_TYPES)
_OPS_WITH_A_VALUE = (*CONSTANT_OPS, "Variable")


@dataclass(frozen=True, slots=True)
class Difference:
    """One field that differs, with both values as text. A value that is not there is None."""

    kind: Kind
    field: str
    """Such as ``shape``, ``source``, or an attribute's key."""
    before: str | None
    after: str | None
    port: str = ""
    """``input 1`` or ``output 0``; empty for a field of the node itself."""
    bookkeeping: bool = False
    inherited: bool = False
    """Whether an input's description only repeats its producer's, both before and after."""

    @property
    def label(self) -> str:
        return f"{self.port} {self.field}".strip()

    @property
    def is_own(self) -> bool:
        """Whether it changes the node itself, as a new name or an inherited description does not."""
        return self.kind != "name" and not self.inherited

    def __str__(self) -> str:
        before, after = ("none" if each is None else each for each in (self.before, self.after))
        return f"{self.label}: {before} → {after}"


class Comparison:
    """Compares nodes of two graphs in which equal ids mean the same node. Nested kernels are left aside.

    Without the graphs, producers and axes go by number. `absorbed` maps fused nodes to what they became.
    """

    def __init__(
        self, before: Graph | None, after: Graph | None, absorbed: Mapping[NodeId, NodeId] | None = None
    ) -> None:
        self._old, self._new = _Names(before), _Names(after)
        self._absorbed = absorbed or {}
        self._graphs = before, after
        records = [record_of(graph.header) for graph in (before, after) if graph is not None]
        # Within one file's graphs, a shape that becomes known is the work of a pass.
        self._are_two_onnx_files = len(records) == 2 and all(records) and records[0] != records[1]

    @cached_property
    def _omitted(self) -> tuple[Omissions, ...]:
        """It can take a walk through both graphs, and most changes of a step do not ask."""
        return tuple(map(Omissions.of, self._graphs))

    def differences(self, old: Node, new: Node, *, inherited: bool = True) -> Iterator[Difference]:
        """Without `inherited`, an input that only repeats its producer's description is not compared."""
        yield from _unequal("name", "name", old.name, new.name)
        yield from _unequal("op", "op", old.op, new.op)
        yield from _unequal("subgraph", "in subgraph", _scope_text(old), _scope_text(new))
        if old.subgraphs != new.subgraphs and all(
            node.subgraphs or not omitted.exotic
            for node, omitted in zip((old, new), self._omitted, strict=True)
        ):
            yield from _unequal("subgraph", "calls", old.subgraphs or None, new.subgraphs or None)
        yield from self._inputs(old, new, inherited)
        yield from self._control_inputs(old, new)
        outputs: Iterable[tuple[Any, Any]] = zip_longest(old.outputs, new.outputs)
        for index, (was, now) in enumerate(outputs):
            yield from self._description(was, now, new, f"output {index}", is_inner=_is_inner(new))
        if old.schedule or new.schedule or old.loop_axis != new.loop_axis:
            yield from self._schedule(old, new)
        yield from _attributes(old, new, self._held(old.attrs, new.attrs))
        if None not in (windows := (spelling.kernel_shape(old), spelling.kernel_shape(new))):
            yield from _unequal("attribute", "kernel_shape", *windows)
        yield from _noted("attribute", _entries(without_record(old.fields), without_record(new.fields)))

    def _inputs(self, old: Node, new: Node, inherited: bool) -> Iterator[Difference]:
        for index in touched_inputs(old, new):
            was, now = (
                each.inputs[index] if index < len(each.inputs) else Input(None) for each in (old, new)
            )
            if not self._same_source(was.source, now.source):
                texts = self._old.port(was.source), self._new.port(now.source)
                yield Difference("edge", "source", *texts, port=f"input {index}")
            # An input that nothing feeds has a description in some kinds of file only.
            if was.tensor and now.tensor and was.source and now.source and was.tensor != now.tensor:
                own = self._own_fields(was, now, new)
                if own or inherited:
                    for each in self._description(was.tensor, now.tensor, new, f"input {index}"):
                        yield replace(each, inherited=own.isdisjoint((each.field, "tensor")))

    def _same_source(self, was: Port | None, now: Port | None) -> bool:
        return was == now or bool(was and now and self._absorbed.get(was.node) == now.node)

    def _own_fields(self, was: Input, now: Input, node: Node) -> set[str]:
        """Those in which an input departs from its producer, before or after."""
        return {
            each.field
            for names, (source, tensor) in ((self._old, was), (self._new, now))
            for each in self._description(names.output(source), tensor, node)
        }

    def _control_inputs(self, old: Node, new: Node) -> Iterator[Difference]:
        if {self._absorbed.get(each, each) for each in old.control_inputs} != set(new.control_inputs):
            texts = self._old.nodes(old.control_inputs), self._new.nodes(new.control_inputs)
            yield Difference("edge", "control inputs", *texts)

    def _description(
        self,
        was: Tensor | View | None,
        now: Tensor | View | None,
        node: Node,
        port: str = "",
        *,
        is_inner: bool = True,
    ) -> Iterator[Difference]:
        if isinstance(was, View) and isinstance(now, View):
            yield from self._view(was, now, port)
        elif identical(was, now) or self._omitted[0].everything or self._omitted[1].everything:
            return
        elif isinstance(was, Tensor) and isinstance(now, Tensor):
            for each in _tensor(was, now, port):
                is_annotation = (
                    self._are_two_onnx_files and is_inner and spelling.only_annotated(was, now, each.field)
                )
                yield replace(each, bookkeeping=True) if is_annotation else each
        else:
            yield Difference("port", "tensor", _brief(was), _brief(now), port)
            return
        for key, before, after in self._held(was.attrs, now.attrs):
            noise = bookkeeping.is_bookkeeping(key, node, on_tensor=True)
            yield _of_values("attribute", key, before, after, noise, port)

    def _held(self, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[_Entry]:
        """The attributes that differ, unless the file that lacks one could not have held it."""
        for key, before, after in _entries(old, new):
            omitted_before, omitted_after = self._omitted
            is_dropped_before = before is None and omitted_before.drops(after)
            is_dropped_after = after is None and omitted_after.drops(before)
            if not (is_dropped_before or is_dropped_after):
                yield key, before, after

    def _view(self, was: View, now: View, port: str) -> Iterator[Difference]:
        yield from _unequal("port", "dtype", was.dtype, now.dtype, port)
        for field in ("axes", "vectorized_axes"):
            names = self._old.axes(getattr(was, field)), self._new.axes(getattr(now, field))
            yield from _unequal("port", field, *names, port)
        for field in ("repeats", "strides", "vectorized_strides"):
            yield from _sizes(field, was, now, port)

    def _schedule(self, old: Node, new: Node) -> Iterator[Difference]:
        yield from _unequal(
            "schedule", "schedule", self._old.axes(old.schedule), self._new.axes(new.schedule)
        )
        yield from _unequal(
            "schedule", "loop_axis", self._old.axis(old.loop_axis), self._new.axis(new.loop_axis)
        )


class _Names:
    """What one graph calls its nodes and axes."""

    def __init__(self, graph: Graph | None) -> None:
        self._graph = graph
        self._axes = dict(enumerate(axis_labels(graph))) if graph is not None else {}

    def node(self, node_id: NodeId) -> str:
        node = self._graph.get(node_id) if self._graph else None
        return node.name if node else f"#{node_id}"

    def nodes(self, ids: Iterable[NodeId]) -> str | None:
        return ", ".join(map(self.node, ids)) or None

    def port(self, port: Port | None) -> str | None:
        return None if port is None else port_text(self.node(port.node), port.output)

    def output(self, port: Port | None) -> Tensor | View | None:
        return self._graph.output(port) if self._graph and port and port.node in self._graph else None

    def axis(self, axis: int | None) -> str | None:
        return None if axis is None else self._axes.get(axis, str(axis))

    def axes(self, axes: Iterable[int]) -> tuple[str | None, ...]:
        return tuple(map(self.axis, axes))


def _is_inner(node: Node) -> bool:
    """Whether its outputs follow from the rest of the graph, as those of the model's inputs do not."""
    return node.op != "Data" or node.scope != ROOT


def _tensor(was: Tensor, now: Tensor, port: str) -> Iterator[Difference]:
    for field in _TENSOR_FIELDS:
        if (before := getattr(was, field)) != (after := getattr(now, field)):
            yield _of_values("port", field, before, after, False, port)
    if was.origin_shape != now.origin_shape:
        # Files spell an origin that was never set in three ways: missing, empty, or as the stored shape.
        origins = was.origin_shape, now.origin_shape
        unset = None in origins and all(each.origin_shape in (None, (), each.shape) for each in (was, now))
        yield _of_values("port", "origin_shape", *origins, unset, port)
    for field in _SYMBOLIC_FIELDS:
        yield from _sizes(field, was, now, port)
    if was.name != now.name:
        yield Difference("port", "name", was.name or None, now.name or None, port, bookkeeping=True)


def _sizes(field: str, was: Tensor | View, now: Tensor | View, port: str) -> Iterator[Difference]:
    old, new = getattr(was, field), getattr(now, field)
    if old == new or (old and new and len(old) == len(new) and all(map(provably_equal, old, new))):
        return
    before, after = (None if each is None else list_text(each) for each in (old, new))
    yield Difference("port", field, before, after, port)


def _attributes(old: Node, new: Node, entries: Iterable[_Entry]) -> Iterator[Difference]:
    for key, before, after in entries:
        if key == "value" and old.op in _OPS_WITH_A_VALUE and (before is None or after is None):
            continue  # A dump without constant data drops the whole attribute.
        holders = [node for node in (old, new) if key in node.attrs]
        noise = all(bookkeeping.is_bookkeeping(key, node) for node in holders)
        if key == bookkeeping.FUSION_SCOPE:
            noise = _is_due_to_fuse(before) == _is_due_to_fuse(after)
        elif key in _UNORDERED and isinstance(before, tuple | list) and isinstance(after, tuple | list):
            noise = set(map(str, before)) == set(map(str, after))
        elif len(holders) == 1 and old.op == new.op and not noise:
            noise = spelling.is_default(*((old, key, after) if before is None else (new, key, before)))
        yield _of_values("attribute", key, before, after, noise)


def _is_due_to_fuse(scope: Any) -> bool:
    return isinstance(scope, int) and scope >= 0


def _entries(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[_Entry]:
    if old is new:
        return
    for key in {**old, **new}:
        if not same_value(before := old.get(key), after := new.get(key)):
            yield key, before, after


def noted_entries(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Difference]:
    """The entries of a graph's own attributes that differ, all as bookkeeping."""
    return _noted("graph", _entries(old, new))


def _noted(kind: Kind, entries: Iterable[_Entry]) -> Iterator[Difference]:
    return (_of_values(kind, key, before, after, True) for key, before, after in entries)


def _unequal(kind: Kind, field: str, before: Any, after: Any, port: str = "") -> tuple[Difference, ...]:
    return () if before == after else (_of_values(kind, field, before, after, False, port),)


def _of_values(kind: Kind, field: str, before: Any, after: Any, noise: bool, port: str = "") -> Difference:
    old = None if before is None else value_text(before)
    new = None if after is None else value_text(after)
    old, new = changed_elements(before, after) or (old, new)
    noise = noise or (kind == "attribute" and is_empty(before) and is_empty(after))
    return Difference(kind, field, old, new, port, noise)


def _scope_text(node: Node) -> str | None:
    return None if node.scope == ROOT else node.scope


def _brief(output: Tensor | View | None) -> str | None:
    if isinstance(output, Tensor):
        return f"{output.dtype} {list(output.shape)} {output.format}"
    return output.dtype if output else None
