"""Graph JSON to Graph."""

import base64
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from passes import formats
from passes.errors import Error, did_you_mean
from passes.files import json_text, limits
from passes.files.graph_json.checked import VERSION, Entry, expect, expression, flag, integer, text
from passes.files.graph_json.constants import read_elements
from passes.files.place import within
from passes.ir import (
    NO_ATTRS,
    ROOT,
    UNKNOWN_RANK,
    Axis,
    Constant,
    DTypeCode,
    Graph,
    Guard,
    Header,
    Input,
    Node,
    Port,
    Tagged,
    Tensor,
    View,
    dtypes,
)  # fmt: skip
from passes.ir.tensors import AXIS_TYPES

_GRAPH_KEYS = (
    "version",
    "name",
    "kind",
    "axes",
    "size_vars",
    "hints",
    "guards",
    "attrs",
    "fields",
    "nodes",
    "subgraphs",
)
_AXIS_KEYS = (
    "name",
    "size",
    "type",
    "from",
    "split_pair",
    "align",
    "bind_block",
    "allow_oversize_axis",
    "allow_unaligned_tail",
)
_NODE_KEYS = (
    "name", "ref", "op", "inputs", "control_inputs", "attrs", "sched", "loop_axis", "outputs", "input_descs",
    "value_desc", "subgraphs", "input_names", "output_names", "fields", "kernel",
)  # fmt: skip
_VIEW_KEYS = ("dtype", "axes", "repeats", "strides", "vectorized_axes", "vectorized_strides", "attrs")
_TENSOR_KEYS = (
    "dtype", "shape", "format", "origin_shape", "origin_format", "groups", "c0", "reshape_type",
    "symbolic_shape", "symbolic_value", "name", "attrs",
)  # fmt: skip


def is_graph(document: Any) -> bool:
    """Whether parsed JSON is meant as a graph, even if a key is misspelt, or holds one under ``graph``."""
    if not isinstance(document, dict):
        return False
    return isinstance(document.get("graph"), dict) or any(did_you_mean(key, ["nodes"]) for key in document)


def read(source: str) -> Graph:
    return from_document(json_text.parse(source))


def from_document(document: Any) -> Graph:
    is_wrapped = "nodes" not in expect(document, dict) and "graph" in document
    return _graph(document["graph"] if is_wrapped else document)


def _one_of(*choices: str) -> Callable[[Any], Any]:
    def read_choice(value: Any) -> str:
        for choice in choices:
            if text(value).lower() == choice.lower():
                return choice
        raise Error(f"Expected one of {', '.join(choices)}, but found {value!r}.")

    return read_choice


def _graph(value: Any) -> Graph:
    entry = Entry(value, _GRAPH_KEYS)
    if not 1 <= (version := entry.get("version", integer, 1)) <= VERSION:
        raise Error(f"This is Graph JSON version {version}, but this release reads up to version {VERSION}.")
    reader = _GraphReader(entry)
    reader.read_scope(ROOT, entry)
    return Graph.of(reader.nodes, reader.header)


class _GraphReader:
    def __init__(self, entry: Entry) -> None:
        axes = entry.each("axes", lambda each: Entry(each, _AXIS_KEYS))
        subgraphs = entry.each("subgraphs", lambda each: Entry(each, ("name", "attrs", "nodes")))
        with within("axes"):
            self._axis_names = [each.get("name", text) for each in axes]
            table = tuple(map(self._axis, axes))
        with within("subgraphs"):
            by_name = {each.get("name", text): each for each in subgraphs}
            if len(by_name) < len(subgraphs) or ROOT in by_name:
                raise Error("Each subgraph needs a name of its own.")
        self.nodes: list[Node] = []
        self.header = Header(
            entry.get("name", text, ""),
            "kernel" if "axes" in entry.raw else "operator",
            entry.get("kind", _one_of("impl", "hint"), "impl"),
            table,
            entry.each("size_vars", text),
            entry.get(
                "hints", lambda hints: {name: integer(v) for name, v in expect(hints, dict).items()}, NO_ATTRS
            ),
            entry.each("guards", _guard),
            entry.get("attrs", _attrs, NO_ATTRS),
            {name: each.get("attrs", _attrs, NO_ATTRS) for name, each in by_name.items()},
            _with_unknown(entry, "fields"),
        )
        self._subgraphs = by_name

    def read_scope(self, scope: str, entry: Entry) -> None:
        listed = entry.get("nodes", lambda nodes: expect(nodes, list))
        limits.check(len(self.nodes) + len(listed), limits.MAX_NODES, "nodes")
        first = len(self.nodes)
        entries: list[Entry] = []
        ids: dict[str, int] = {}
        for position, value in enumerate(listed):
            name = value.get("name") if isinstance(value, dict) else None
            with within(f"node {name!r}" if name else f"node number {position + 1}"):
                entries.append(Entry(value, _NODE_KEYS))
                node = self._node(first + position, scope, entries[-1])
                if ids.setdefault(entries[-1].get("ref", text, node.name), node.id) != node.id:
                    raise Error("An earlier node has the same name.")
                self.nodes.append(node)
        for node, each in zip(self.nodes[first:], entries, strict=True):
            with within(f"node {node.name!r}"):
                self.nodes[node.id] = self._wired(node, each, ids)
        for name, subgraph in self._subgraphs.items() if scope == ROOT else ():
            with within(f"subgraph {name!r}"):
                self.read_scope(name, subgraph)

    def _axis_id(self, value: Any) -> int:
        if not isinstance(value, str):
            return integer(value)
        if value not in self._axis_names:
            raise Error(f"There is no axis {value!r}.{did_you_mean(value, self._axis_names)}")
        if self._axis_names.count(value) > 1:
            raise Error(f"Several axes are named {value!r}; give its number in the table instead.")
        return self._axis_names.index(value)

    def _axis(self, entry: Entry) -> Axis:
        with within(f"axis {entry.raw['name']!r}"):
            return Axis(
                entry.get("name", text),
                entry.get("size", expression),
                entry.get("type", _one_of(*AXIS_TYPES), "ORIGINAL"),
                entry.each("from", self._axis_id),
                entry.get("split_pair", self._axis_id, None),
                entry.get("align", expression, 1),
                entry.get("bind_block", flag, False),
                entry.get("allow_oversize_axis", flag, False),
                entry.get("allow_unaligned_tail", flag, True),
            )

    def _view(self, value: Any) -> View:
        entry = Entry(value, _VIEW_KEYS)
        if "shape" in entry.raw:
            raise Error("A graph with 'axes' is a kernel graph, whose outputs have repeats and no shape.")
        return View(
            entry.get("dtype", _dtype, "float32"),
            entry.each("axes", self._axis_id),
            entry.each("repeats", expression),
            entry.each("strides", expression),
            entry.each("vectorized_axes", self._axis_id),
            entry.each("vectorized_strides", expression),
            _with_unknown(entry, "attrs"),
        )

    def _node(self, node_id: int, scope: str, entry: Entry) -> Node:
        op = entry.get("op", text)
        outputs: Any = entry.each("outputs", self._view if self.header.level == "kernel" else _tensor)
        raw_attrs = entry.get("attrs", lambda attrs: expect(attrs, dict), {})
        holds_value = op in ("Const", "Constant") and self.header.level == "operator" and "value" in raw_attrs
        with within("attrs"):
            attrs = {
                key: _const_value(each, entry, outputs) if holds_value and key == "value" else _value(each)
                for key, each in raw_attrs.items()
            }
        return Node(
            node_id,
            entry.get("name", text),
            op,
            outputs=outputs,
            attrs=attrs,
            scope=scope,
            subgraphs=entry.each("subgraphs", text),
            input_names=entry.each("input_names", text),
            output_names=entry.each("output_names", text),
            schedule=entry.each("sched", self._axis_id),
            loop_axis=entry.get("loop_axis", self._axis_id, None),
            kernel=entry.get("kernel", _graph, None),
            fields=_with_unknown(entry, "fields"),
        )

    def _wired(self, node: Node, entry: Entry, ids: Mapping[str, int]) -> Node:
        sources = entry.each("inputs", lambda each: self._port(each, ids))
        own = entry.get("input_descs", lambda descs: _input_descs(descs, len(sources)), {})
        inputs = []
        for index, source in enumerate(sources):
            produced = self.nodes[source.node].outputs[source.output] if source else None
            inputs.append(Input(source, own.get(index, produced if isinstance(produced, Tensor) else None)))
        controls = entry.each("control_inputs", lambda name: _node_id(text(name), ids))
        return replace(node, inputs=tuple(inputs), control_inputs=controls)

    def _port(self, value: Any, ids: Mapping[str, int]) -> Port | None:
        """``producer:port``, a bare name for port 0, or nothing."""
        if value in ("", None):
            return None
        name, _, number = text(value).rpartition(":")
        if not (name and number.isdecimal()) or (value in ids and name not in ids):
            name, number = value, "0"
        producer = self.nodes[_node_id(name, ids)]
        if int(number) >= len(producer.outputs):
            raise Error(f"{name!r} has no output {number}: it has {len(producer.outputs)}.")
        return Port(producer.id, int(number))


def _node_id(name: str, ids: Mapping[str, int]) -> int:
    if name not in ids:
        raise Error(f"There is no node {name!r}.{did_you_mean(name, ids)}")
    return ids[name]


def _input_descs(value: Any, count: int) -> dict[int, Tensor | None]:
    for key in expect(value, dict):
        if not key.isdecimal() or int(key) >= count:
            raise Error(f"There is no input {key!r}: the node has {count}.")
    return {int(key): None if each is None else _tensor(each) for key, each in value.items()}


def _guard(value: Any) -> Guard:
    entry = Entry(value, ("left", "relation", "right", "asserted", "node"))
    relation = entry.get("relation", _one_of("==", "!=", "<", "<=", ">", ">="))
    left, right = entry.get("left", expression), entry.get("right", expression)
    return Guard(left, relation, right, entry.get("asserted", flag, False), entry.get("node", text, ""))


def _dtype(value: Any) -> str:
    return dtypes.parse(text(value)).name


def _format(value: Any) -> str:
    return formats.parse_name(text(value))


def _shape(value: Any) -> tuple[int, ...]:
    limits.check(len(expect(value, list)), limits.MAX_RANK, "dims")
    return tuple(map(integer, value))


def _tensor(value: Any) -> Tensor:
    entry = Entry(value, _TENSOR_KEYS)
    if "repeats" in entry.raw:
        raise Error("This is a kernel's view, but the graph has no 'axes'.")
    name, _, groups = entry.get("format", text, "ND").partition(":")
    with within("format"):
        format = _format(name)
    shape = entry.get("shape", _shape, None)
    origin_shape = entry.get("origin_shape", _shape, None if "origin_shape" in entry.raw else shape)
    tensor = Tensor(
        entry.get("dtype", _dtype, "float32"),
        UNKNOWN_RANK if shape is None else shape,
        format,
        origin_shape,
        entry.get("origin_format", _format, format),
        max(entry.get("groups", integer, int(groups or 1)), 1),
        entry.get("c0", integer, None),
        entry.get("reshape_type", text, ""),
        entry.each("symbolic_shape", expression, None),
        entry.each("symbolic_value", expression, None),
        entry.get("name", text, ""),
        _with_unknown(entry, "attrs"),
    )
    if shape is not None:
        return tensor
    if origin_shape is None:
        return replace(tensor, origin_shape=UNKNOWN_RANK)
    if format in ("ND", tensor.origin_format):
        return replace(tensor, shape=origin_shape)
    options: dict[str, Any] = {"reshape_type": tensor.reshape_type, "groups": tensor.groups, "c0": tensor.c0}
    return replace(
        tensor,
        shape=formats.storage_shape(tensor.origin_format, origin_shape, format, tensor.dtype, **options),
    )


def _const_value(value: Any, node: Entry, outputs: Iterable[Tensor]) -> Any:
    with within("value"):
        if "value_desc" in node.raw:
            return _constant({**node.get("value_desc", lambda desc: expect(desc, dict)), "value": value})
        for output in outputs:
            return _constant({"dtype": output.dtype, "shape": list(output.shape), "value": value})
        raise Error("A constant needs an output, which gives its dtype and shape.")


def _constant(value: Any) -> Constant:
    entry = Entry(value, ("dtype", "shape", "value", "attrs"))
    dtype, shape, attrs = (
        entry.get("dtype", _dtype),
        entry.get("shape", _shape),
        entry.get("attrs", _attrs, NO_ATTRS),
    )
    if entry.raw.get("value") is None:
        return Constant(dtype, shape, None, attrs)
    array = read_elements(entry.raw["value"], dtype, shape)
    return Constant(dtype, array.shape, lambda: array, attrs)


def _with_unknown(entry: Entry, key: str) -> Mapping[str, Any]:
    return {**_attrs(entry.unknown), **entry.get(key, _attrs, {})} or NO_ATTRS


def _attrs(value: Any) -> dict[str, Any]:
    return {key: _value(each) for key, each in expect(value, dict).items()}


def _tagged(value: Any) -> Tagged:
    if len(expect(value, list)) != 2:
        raise Error("Expected a kind and a value.")
    return Tagged(text(value[0]), _value(value[1]))


_OBJECTS: dict[str, Callable[[Any], Any]] = {
    "$bytes": lambda value: base64.b64decode(text(value), validate=True),
    "$constant": _constant,
    "$dtype": lambda value: DTypeCode(integer(value)),
    "$expression": expression,
    "$float": lambda value: float(text(value)),
    "$graph": _graph,
    "$map": _attrs,
    "$tagged": _tagged,
    "$tensor": _tensor,
}


def _value(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_value, value))
    if not isinstance(value, dict):
        return value
    for key in value.keys() & _OBJECTS.keys():
        with within(key):
            return _OBJECTS[key](value[key])
    return _attrs(value)
