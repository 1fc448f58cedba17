"""From a ModelDef message to a Graph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from passes._support.cancelling import with_checkpoints
from passes._support.errors import Error, FileError, within
from passes.files import limits
from passes.files.ge import schema, symbols
from passes.files.ge.port_names import take_port_names
from passes.files.ge.tensors import read_tensor
from passes.files.ge.values import ValueReader
from passes.files.kernel import grouped, proto_reader
from passes.files.protobuf import Message, parse
from passes.files.protobuf.plain import to_plain
from passes.files.side_files import Folder
from passes.files.wiring import Names, check_calls, split_reference
from passes.ir import (
    NO_ATTRS,
    NO_FORMAT,
    ROOT,
    UNKNOWN_RANK,
    Graph,
    Header,
    Input,
    Node,
    NodeId,
    Port,
    Tensor,
    dtypes,
)

KERNEL_ATTRIBUTE = "ascgraph"
EMPTY_LISTS = "empty_lists"
"""In a node's fields: the type of each empty list that is not one of integers."""
ABSENT = Tensor(dtypes.UNDEFINED, (), NO_FORMAT)

_UNDESCRIBED = Tensor(dtypes.UNDEFINED, UNKNOWN_RANK)
_LIFTED_OP_FIELDS = frozenset(("name", "type", "input", "attr", "input_desc", "output_desc", "subgraph_name"))
_REPEATED_OP_FIELDS = frozenset(schema.field_names("OpDef", repeated_only=True))


def read_model(model: Message, folder: Folder | None = None) -> Graph:
    """The first graph is the root; the others are subgraphs. ``folder`` is where side files lie."""
    graphs = model.children("graph")
    if not graphs:
        raise FileError("This is protobuf, but holds no graph of the compiler's or of ONNX.")
    limits.check(sum(len(graph.values("op")) for graph in graphs), limits.MAX_NODES, "nodes")
    if grouped.holds_kernel(graphs[0]):
        return proto_reader.read_kernel(grouped.to_kernel(graphs[0]))
    values = ValueReader(folder)
    header = _header(model, values)
    reader = _NodeReader(values, header)
    reader.read(graphs[0], ROOT)
    for graph in graphs[1:]:
        with within(f"Subgraph {graph.text('name')!r}"):
            reader.read(graph, graph.text("name"))
    check_calls(reader.nodes)
    return Graph.of(reader.nodes, header)


def _header(model: Message, values: ValueReader) -> Header:
    root, *subgraphs = model.children("graph")
    by_name = {graph.text("name"): graph for graph in subgraphs}
    if ROOT in by_name or len(by_name) < len(subgraphs):
        raise FileError("Each subgraph needs a name of its own.")
    env, root = symbols.take_shape_env(root)
    fields = _graph_fields(root)
    extras = {
        "model": to_plain(model, skip=("graph", "attr")),
        "model_attrs": values.attributes(model),
        "subgraphs": {name: rest for name, graph in by_name.items() if (rest := _graph_fields(graph))},
        symbols.GUARD_NOTES: env.notes,
    }
    return Header(
        name=root.text("name"),
        hints=env.hints,
        guards=env.guards,
        attrs=values.attributes(root),
        subgraphs={name: values.attributes(graph) for name, graph in by_name.items()},
        fields=fields | {key: extra for key, extra in extras.items() if extra},
    )


def _graph_fields(graph: Message) -> dict[str, Any]:
    return to_plain(graph, skip=("name", "op", "attr"), repeated=("input", "output"))


class _NodeReader:
    def __init__(self, values: ValueReader, header: Header) -> None:
        self.nodes: list[Node] = []
        self._values = values
        self._subgraphs = header.subgraphs
        self._tensors: dict[Message, Tensor] = {}
        self._undescribed_outputs = 0

    def read(self, graph: Message, scope: str) -> None:
        ops, first_id = graph.children("op"), len(self.nodes)
        listed = [op.text("name") for op in ops]
        names = Names(listed, first_id)
        for op, name in with_checkpoints(zip(ops, listed, strict=True)):
            try:
                self.nodes.append(self._node(op, name, scope, names))
            except Error as error:
                raise FileError(f"Node {name!r}: {error}") from None
        for node_id in with_checkpoints(range(first_id, len(self.nodes))):
            self._describe_inputs(node_id)

    def _node(self, op: Message, name: str, scope: str, names: Names) -> Node:
        node_id = len(self.nodes)
        sources, control_inputs = _edges(op.texts("input"), node_id, names)
        described = self._described(op, "input_desc")
        inputs = [
            Input(sources[port] if port < len(sources) else None, tensor)
            for port, tensor in enumerate([*described, *[None] * (len(sources) - len(described))])
        ]
        attrs = self._values.attributes(op)
        fields = to_plain(op, _LIFTED_OP_FIELDS, _REPEATED_OP_FIELDS)
        if () in attrs.values() and (empty_lists := _empty_lists(op, attrs)):
            fields[EMPTY_LISTS] = empty_lists
        called = op.texts("subgraph_name")
        subgraphs = tuple(each for each in called if each in self._subgraphs)
        if len(subgraphs) < len(called):
            # A dump of one subgraph or partition leaves out the graphs that it calls.
            fields["subgraph_name"] = tuple(called)
        return Node(
            id=node_id,
            name=name,
            op=op.text("type"),
            inputs=tuple(inputs),
            outputs=self._described(op, "output_desc"),
            control_inputs=control_inputs,
            scope=scope,
            subgraphs=subgraphs,
            input_names=take_port_names(attrs, "input"),
            output_names=take_port_names(attrs, "output"),
            kernel=_take_kernel(attrs),
            attrs=attrs or NO_ATTRS,
            fields=fields or NO_ATTRS,
        )

    def _described(self, op: Message, field: str) -> tuple[Tensor, ...]:
        descriptors = op.children(field)
        for descriptor in descriptors:
            if descriptor not in self._tensors:
                self._tensors[descriptor] = read_tensor(descriptor, self._values)
        return tuple([self._tensors[descriptor] for descriptor in descriptors])

    def _describe_inputs(self, node_id: NodeId) -> None:
        """Where the file has no descriptor for one end of an edge, supply one."""
        inputs = self.nodes[node_id].inputs
        outputs = [self._output(source) if source else ABSENT for source, _ in inputs]
        if any(each.tensor is None for each in inputs):
            filled = (
                Input(source, own or given) for (source, own), given in zip(inputs, outputs, strict=True)
            )
            self.nodes[node_id] = replace(self.nodes[node_id], inputs=tuple(filled))

    def _output(self, port: Port) -> Tensor:
        producer = self.nodes[port.node]
        missing = port.output + 1 - len(producer.outputs)
        if missing > 0:
            self._undescribed_outputs += missing - 1
            with within(f"Node {producer.name!r}"):
                limits.check(self._undescribed_outputs, limits.MAX_PORTS, "outputs without a descriptor")
            producer = replace(producer, outputs=producer.tensors + (_UNDESCRIBED,) * missing)
            self.nodes[port.node] = producer
        return producer.tensors[port.output]


def _edges(
    references: Sequence[str], user: NodeId, names: Names
) -> tuple[list[Port | None], tuple[NodeId, ...]]:
    """The data sources by port, and the control inputs."""
    sources: list[Port | None] = []
    control_inputs = []
    for reference in references:
        name, output = split_reference(reference)
        if not reference:
            sources.append(None)
        elif output < 0:
            control_inputs.append(names.find(name, user))
        else:
            sources.append(Port(names.find(name, user), output))
    return sources, tuple(dict.fromkeys(control_inputs))


def _empty_lists(op: Message, attrs: dict[str, Any]) -> dict[str, Any]:
    empty = (entry for entry in op.children("attr") if attrs[entry.text("key")] == ())
    return {
        entry.text("key"): to_plain(entry.child("value"))
        for entry in empty
        if entry.child("value").child("list").text("val_type") != "VT_LIST_INT"
    }


def _take_kernel(attrs: dict[str, Any]) -> Graph | None:
    text = attrs.get(KERNEL_ATTRIBUTE)
    if not isinstance(text, str) or "asc_" not in text:
        return None
    del attrs[KERNEL_ATTRIBUTE]
    with within("Its kernel"):
        return proto_reader.read_kernel(parse(text))
