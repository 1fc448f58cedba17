"""Graph JSON to Graph."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from passes._support.cancelling import with_checkpoints
from passes._support.errors import Error, within
from passes._support.json_text import as_whole_number
from passes._support.wording import count, did_you_mean
from passes.files import limits
from passes.files.graph_json import values
from passes.files.graph_json.checked import VERSION, JsonObject, expect, expression, flag, integer, text
from passes.files.wiring import check_calls, split_reference
from passes.ir import NO_ATTRS, ROOT, Axis, Graph, Guard, Header, Input, Node, Port, Tensor, View
from passes.ir.expressions import RELATIONS
from passes.ir.tensors import AXIS_TYPES
from passes.ops.constants import CONSTANT_OPS

_GRAPH_KEYS = (
    "version", "name", "kind", "axes", "size_vars", "hints", "guards", "attrs", "fields", "nodes",
    "subgraphs",
)  # fmt: skip
_AXIS_KEYS = (
    "name", "size", "type", "from", "split_pair", "align", "bind_block", "allow_oversize_axis",
    "allow_unaligned_tail",
)  # fmt: skip
_NODE_KEYS = (
    "name", "ref", "op", "inputs", "control_inputs", "attrs", "sched", "loop_axis", "outputs", "input_descs",
    "value_desc", "subgraphs", "input_names", "output_names", "fields", "kernel",
)  # fmt: skip
_VIEW_KEYS = ("dtype", "axes", "repeats", "strides", "vectorized_axes", "vectorized_strides", "attrs")


def is_graph(document: Any) -> bool:
    """Whether parsed JSON is meant as a graph, even if a key is misspelt, or holds one under ``graph``."""
    if not isinstance(document, dict):
        return False
    return isinstance(document.get("graph"), dict) or any(did_you_mean(key, ["nodes"]) for key in document)


def from_document(document: Any) -> Graph:
    is_wrapped = "nodes" not in expect(document, dict) and "graph" in document
    return _graph(document["graph"] if is_wrapped else document)


def _one_of(*choices: str) -> Callable[[Any], Any]:
    def read_choice(value: Any) -> str:
        for choice in choices:
            if text(value).strip().lower() == choice.lower():
                return choice
        raise Error(f"Expected one of {', '.join(choices)}, but found {value!r}.")

    return read_choice


def _graph(value: Any) -> Graph:
    entry = JsonObject(value, _GRAPH_KEYS)
    if not 1 <= (version := entry.get("version", integer, 1)) <= VERSION:
        raise Error(f"This is Graph JSON version {version}, but this release reads up to version {VERSION}.")
    reader = _GraphReader(entry)
    reader.read_scope(ROOT, entry)
    for name, subgraph in reader.subgraphs.items():
        with within(f"Subgraph {name!r}"):
            reader.read_scope(name, subgraph)
    check_calls(reader.nodes)
    return Graph.of(reader.nodes, reader.header)


class _GraphReader:
    def __init__(self, entry: JsonObject) -> None:
        axes = entry.each("axes", lambda each: JsonObject(each, _AXIS_KEYS))
        limits.check(len(axes), limits.MAX_AXES, "axes")
        subgraphs = entry.each("subgraphs", lambda each: JsonObject(each, ("name", "attrs", "nodes")))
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
            entry.get("attrs", values.read_attrs, NO_ATTRS),
            {name: each.get("attrs", values.read_attrs, NO_ATTRS) for name, each in by_name.items()},
            values.with_unknown(entry, "fields"),
        )
        self.subgraphs = by_name

    def read_scope(self, scope: str, entry: JsonObject) -> None:
        listed = entry.get("nodes", lambda nodes: expect(nodes, list))
        limits.check(len(self.nodes) + len(listed), limits.MAX_NODES, "nodes")
        first = len(self.nodes)
        entries: list[JsonObject] = []
        ids: dict[str, int] = {}
        for position, value in with_checkpoints(enumerate(listed)):
            name = value.get("name") if isinstance(value, dict) else None
            with within(f"Node {name!r}" if name else f"Node number {position + 1}"):
                entries.append(JsonObject(value, _NODE_KEYS))
                node = self._node(first + position, scope, entries[-1])
                if ids.setdefault(entries[-1].get("ref", text, node.name), node.id) != node.id:
                    raise Error("An earlier node has the same name.")
                self.nodes.append(node)
        for node, each in with_checkpoints(zip(self.nodes[first:], entries, strict=True)):
            with within(f"Node {node.name!r}"):
                self.nodes[node.id] = self._wired(node, each, ids)

    def _subgraph_name(self, value: Any) -> str:
        if text(value) not in self.subgraphs:
            raise Error(f"There is no subgraph {value!r}.{did_you_mean(value, self.subgraphs)}")
        return text(value)

    def _axis_id(self, value: Any) -> int:
        if not isinstance(value, str):
            if not 0 <= integer(value) < len(self._axis_names):
                raise Error(f"There is no axis {value}: the table has {len(self._axis_names)}.")
            return integer(value)
        if value not in self._axis_names:
            raise Error(f"There is no axis {value!r}.{did_you_mean(value, self._axis_names)}")
        if self._axis_names.count(value) > 1:
            raise Error(f"Several axes are named {value!r}; give its number in the table instead.")
        return self._axis_names.index(value)

    def _axis(self, entry: JsonObject) -> Axis:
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
        entry = JsonObject(value, _VIEW_KEYS)
        if "shape" in entry.raw:
            raise Error("A graph with 'axes' is a kernel graph, whose outputs have repeats and no shape.")
        limits.check(len(entry.each("repeats", expression)), limits.MAX_RANK, "axes")
        return View(
            entry.get("dtype", values.read_dtype, "float32"),
            entry.each("axes", self._axis_id),
            entry.each("repeats", expression),
            entry.each("strides", expression),
            entry.each("vectorized_axes", self._axis_id),
            entry.each("vectorized_strides", expression),
            values.with_unknown(entry, "attrs"),
        )

    def _node(self, node_id: int, scope: str, entry: JsonObject) -> Node:
        op = entry.get("op", text).strip()
        outputs: Any = entry.each(
            "outputs", self._view if self.header.level == "kernel" else values.read_tensor
        )
        raw_attrs = entry.get("attrs", lambda attrs: expect(attrs, dict), {})
        holds_value = op in CONSTANT_OPS and self.header.level == "operator" and "value" in raw_attrs
        with within("attrs"):
            attrs = {
                key: values.read_const_value(each, entry, outputs)
                if holds_value and key == "value"
                else values.read_attribute(each)
                for key, each in raw_attrs.items()
            }
        if op in ("Data", "Output") and "index" in attrs:
            # It orders the inputs or the results, where "10" would come before "2".
            attrs["index"] = as_whole_number(attrs["index"])
        return Node(
            node_id,
            entry.get("name", text),
            op,
            outputs=outputs,
            attrs=attrs,
            scope=scope,
            subgraphs=entry.each("subgraphs", self._subgraph_name),
            input_names=entry.each("input_names", text),
            output_names=entry.each("output_names", text),
            schedule=entry.each("sched", self._axis_id),
            loop_axis=entry.get("loop_axis", self._axis_id, None),
            kernel=entry.get("kernel", _graph, None),
            fields=values.with_unknown(entry, "fields"),
        )

    def _wired(self, node: Node, entry: JsonObject, ids: Mapping[str, int]) -> Node:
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
        name, number = split_reference(text(value))
        if value in ids and name not in ids:
            name, number = value, 0
        producer = self.nodes[_node_id(name, ids)]
        if number < 0:
            raise Error(f"{value!r} is a control edge. List {name!r} under 'control_inputs'.")
        if number >= len(producer.outputs):
            raise Error(f"{name!r} has no output {number}: it has {len(producer.outputs)}.")
        return Port(producer.id, number)


def _node_id(name: str, ids: Mapping[str, int]) -> int:
    if name not in ids:
        raise Error(f"There is no node {name!r}.{did_you_mean(name, ids)}")
    return ids[name]


def _input_descs(value: Any, inputs: int) -> dict[int, Tensor | None]:
    for key in expect(value, dict):
        if not key.isdecimal() or len(key) > 9 or int(key) >= inputs:
            raise Error(f"There is no input {key!r}: the node has {count(inputs, 'input')}.")
    return {int(key): None if each is None else values.read_tensor(each) for key, each in value.items()}


def _guard(value: Any) -> Guard:
    entry = JsonObject(value, ("left", "relation", "right", "asserted", "node"))
    relation = entry.get("relation", _one_of(*RELATIONS))
    left, right = entry.get("left", expression), entry.get("right", expression)
    return Guard(left, relation, right, entry.get("asserted", flag, False), entry.get("node", text, ""))
