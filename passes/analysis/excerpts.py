"""One step, cut out of its graphs: a small model before it and one after it, with inputs for both."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from passes._support.errors import Error
from passes.analysis.checks.comparison import ValueComparison
from passes.analysis.checks.values.operators import Edit
from passes.engine import Step
from passes.evaluation.archives import save_inputs
from passes.evaluation.graphs import SINKS, roots_of
from passes.files import to_bytes
from passes.ir import NO_ATTRS, Array, Graph, Input, Node, NodeId, Port, Tensor
from passes.ir.node import port_text
from passes.ir.order import ancestry, descendants, scopes_within
from passes.ir.records import updated
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import record_of


@dataclass(frozen=True, slots=True)
class Excerpt:
    before: Graph
    after: Graph
    inputs: Mapping[str, Array]
    """What the whole graph computed for the tensors that the step reads."""

    def to_zip(self) -> bytes:
        """Holds ``inputs.npz``, and ``before`` and ``after`` as ONNX models or else as Graph JSON."""
        ending = "onnx" if record_of(self.before.header) else "json"
        stream, inputs = io.BytesIO(), io.BytesIO()
        save_inputs(self.inputs, inputs)
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, graph in (f"before.{ending}", self.before), (f"after.{ending}", self.after):
                archive.writestr(name, to_bytes(graph, name))
            archive.writestr("inputs.npz", inputs.getvalue())
        return stream.getvalue()


def cut_out(step: Step, values: ValueComparison) -> Excerpt:
    """`values` compares the step's two graphs. A step in a subgraph is cut out with the node that runs it."""
    before, after = values.before, values.after
    if "kernel" in (before.level, after.level):
        raise Error("Only a step of an operator graph can be cut out.")
    if not (results := _results(step, before, after)):
        raise Error("This step changes no value that is read, so there is nothing to cut out.")
    ends = [was for was, _ in results], [now for _, now in results]
    altered = _behind(step, before) | _behind(step, after)
    parts = _part(before, ends[0], altered), _part(after, ends[1], altered)
    entering = dict.fromkeys(
        source
        for part in parts
        for node in part.values()
        for _, source in node.connected()
        if source.node not in part
    )
    entering |= dict.fromkeys(
        port for part, side in zip(parts, ends, strict=True) for port in side if port.node not in part
    )
    arrays = {port: values.elements("before", port) for port in entering}
    first_id = max(before.next_id, after.next_id)
    inputs = {
        port: _input(before, port, array, first_id, at) for at, (port, array) in enumerate(arrays.items())
    }
    models = (
        _model(graph, part, inputs, side, first_id + len(inputs))
        for graph, part, side in zip((before, after), parts, ends, strict=True)
    )
    return Excerpt(next(models), next(models), {inputs[port].name: array for port, array in arrays.items()})


def _results(step: Step, before: Graph, after: Graph) -> list[tuple[Port, Port]]:
    """The last tensors that the step computes anew. Where it only exchanges operands, their reader's."""
    has_sink = any(node.op in SINKS for node in before.nodes_in())
    readers: dict[tuple[Port, Port], NodeId] = {}
    for edge in Edit(before, after, step.changes, has_sink).border():
        was, now, reader = edge.before[0], edge.after[0], edge.reader
        is_constant = before.node(was.node).op in CONSTANT_OPS
        is_operand = is_constant or not (_is_marked(was, step) or _is_marked(now, step) or was == now)
        if is_operand and not edge.is_result:
            readers |= {(port, port): -1 for port in map(reader.port, range(len(reader.outputs)))}
        else:
            readers[was, now] = reader.id
    inside = ancestry(after, (after.node(now.node) for _, now in readers))
    return [pair for pair, reader in readers.items() if reader not in inside] or list(readers)


def _is_marked(port: Port, step: Step) -> bool:
    return port.node in step.changes and step.changes[port.node].mark != "rewired"


def _behind(step: Step, graph: Graph) -> set[NodeId]:
    """The nodes that the step touches, and all that follow them."""
    touched = (graph.node(root) for key in step.changes for root in roots_of(graph, key))
    return descendants(graph, touched, control=False)


def _part(graph: Graph, ends: Sequence[Port], altered: set[NodeId]) -> dict[NodeId, Node]:
    """What leads to the ends, back to the tensors that both graphs compute alike. Constants come along."""
    part: dict[NodeId, Node] = {}
    due = [port.node for port in ends]
    while due:
        node = graph.node(due.pop())
        if node.id not in part and node.op != "Data" and (node.id in altered or node.op in CONSTANT_OPS):
            part[node.id] = node
            due += (source.node for _, source in node.connected())
    return part


def _input(graph: Graph, port: Port, array: Array, first_id: NodeId, index: int) -> Node:
    node = graph.node(port.node)
    tensor = node.tensors[port.output]
    name = tensor.name or port_text(node.name, port.output)
    if tensor.format == tensor.origin_format:
        tensor = Tensor.plain(
            array.dtype.name if array.dtype.kind in "fiub" else tensor.dtype, array.shape, tensor.format
        )
    return Node(first_id + index, name, "Data", (), (updated(tensor, name=name),), attrs={"index": index})


def _model(
    graph: Graph,
    part: Mapping[NodeId, Node],
    inputs: Mapping[Port, Node],
    ends: Sequence[Port],
    sink_id: NodeId,
) -> Graph:
    def fed(each: Input) -> Input:
        if each.source is None or each.source.node in part:
            return each
        return Input(inputs[each.source].port(), each.tensor)

    nodes = [
        updated(
            node,
            inputs=tuple(map(fed, node.inputs)),
            control_inputs=tuple(each for each in node.control_inputs if each in part),
        )
        for node in part.values()
    ]
    results = (Input(port, graph.node(port.node).tensors[port.output]) for port in ends)
    sink = Node(sink_id, "results", "NetOutput", tuple(map(fed, results)))
    scopes = scopes_within(graph, (scope for node in nodes for scope in node.subgraphs))
    bodies = (node for scope in scopes for node in graph.nodes_in(scope))
    header = updated(
        graph.header,
        subgraphs={each: graph.header.subgraphs[each] for each in scopes},
        guards=(),
        hints=NO_ATTRS,
    )
    return Graph.of([*inputs.values(), *nodes, sink, *bodies], header)
