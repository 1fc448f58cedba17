"""From a Graph to a ModelDef message."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from passes._support.cancelling import with_checkpoints
from passes._support.errors import within
from passes.files.ge import schema, symbols
from passes.files.ge.port_names import put_port_names
from passes.files.ge.reader import ABSENT, EMPTY_LISTS, KERNEL_ATTRIBUTE
from passes.files.ge.tensors import write_tensor
from passes.files.ge.value_writer import attribute_entries
from passes.files.kernel.proto_writer import write_kernel
from passes.files.protobuf import Message, render
from passes.files.protobuf.plain import from_plain
from passes.files.wiring import split_reference, unique_names
from passes.ir import ROOT, Graph, Input, Node, Port, Tensor
from passes.ops.onnx_nodes import without_record
from passes.ops.structure import FAN_OUT_ORDER, RESIZED


def write_model(graph: Graph) -> Message:
    header = graph.header
    fields = without_record(header.fields)
    model, model_attrs = fields.pop("model", {}), fields.pop("model_attrs", {})
    subgraph_fields = fields.pop("subgraphs", {})
    fields.pop(symbols.GUARD_NOTES, None)
    fields.pop(RESIZED, None)
    writer = _GraphWriter(graph)
    graphs = [symbols.put_shape_env(writer.write(ROOT, header.attrs, fields), header)]
    graphs += [
        writer.write(name, attrs, subgraph_fields.get(name, {})) for name, attrs in header.subgraphs.items()
    ]
    message = from_plain(model).replace(graph=graphs, attr=attribute_entries(model_attrs))
    return schema.in_order(message, "ModelDef")


class _GraphWriter:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._names = unique_names(graph)
        self._keeps_fan_out_order = _fan_out_order_holds(graph)
        self._descriptors: dict[int, Message] = {}

    def write(self, scope: str, attrs: Mapping[str, Any], fields: Mapping[str, Any]) -> Message:
        ops = []
        for node in with_checkpoints(self._graph.nodes_in(scope)):
            with within(f"Node {node.name!r}"):
                ops.append(self._op(node))
        message = from_plain(fields)
        message = message.replace(
            name=(scope or self._graph.name).encode(),
            input=self._still_there(message.texts("input"), scope),
            output=self._still_there(message.texts("output"), scope),
            op=ops,
            attr=attribute_entries(attrs),
        )
        return schema.in_order(message, "GraphDef")

    def _still_there(self, references: list[str], scope: str) -> list[bytes]:
        return [each.encode() for each in references if self._graph.named(split_reference(each)[0], scope)]

    def _op(self, node: Node) -> Message:
        fields = without_record(node.fields)
        empty_lists = fields.pop(EMPTY_LISTS, {})
        if node.subgraphs:
            fields.setdefault("subgraph_name", node.subgraphs)
        references = [self._reference(each.source) for each in node.inputs]
        references += [self._reference(Port(before, -1)) for before in node.control_inputs]
        message = from_plain(fields).replace(
            name=self._names[node.id].encode(),
            type=node.op.encode(),
            input=references,
            attr=attribute_entries(self._attributes(node), empty_lists),
            input_desc=[self._descriptor(self._tensor_of(each)) for each in node.inputs],
            output_desc=[self._descriptor(tensor) for tensor in node.tensors],
        )
        return schema.in_order(message, "OpDef")

    def _attributes(self, node: Node) -> dict[str, Any]:
        attrs = dict(node.attrs)
        if not self._keeps_fan_out_order:
            attrs.pop(FAN_OUT_ORDER, None)
        put_port_names(attrs, "input", node.input_names, len(node.inputs))
        put_port_names(attrs, "output", node.output_names, len(node.outputs))
        if node.kernel is not None:
            attrs[KERNEL_ATTRIBUTE] = render(write_kernel(node.kernel))
        return attrs

    def _reference(self, port: Port | None) -> bytes:
        return b"" if port is None else f"{self._names[port.node]}:{port.output}".encode()

    def _tensor_of(self, end: Input) -> Tensor:
        tensor = end.tensor or (end.source and self._graph.output(end.source))
        return tensor if isinstance(tensor, Tensor) else ABSENT

    def _descriptor(self, tensor: Tensor) -> Message:
        # The graph keeps each tensor alive, so its identity is a safe key.
        if id(tensor) not in self._descriptors:
            self._descriptors[id(tensor)] = write_tensor(tensor)
        return self._descriptors[id(tensor)]


def _fan_out_order_holds(graph: Graph) -> bool:
    """Whether the places that inputs claim among their producer's consumers survived the edits."""
    claims = defaultdict(list)
    for node in graph.nodes:
        places = node.attrs.get(FAN_OUT_ORDER, ())
        for index, source in node.connected():
            if not isinstance(places, tuple) or index >= len(places) or not isinstance(places[index], int):
                return False
            claims[source].append(places[index])
    return all(sorted(places) == list(range(len(places))) for places in claims.values())
