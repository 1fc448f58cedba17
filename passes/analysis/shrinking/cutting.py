"""Taking nodes out of a graph so that what is left is still a whole graph, with inputs and results."""

from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto

from passes._support.cancelling import with_checkpoints
from passes._support.slow_imports import nx
from passes.analysis.checks.invariants.interface import INPUT_OPS, OUTPUT_OPS
from passes.ir import ROOT, Editor, Graph, Input, Node, NodeId, Port, Tensor, View
from passes.ir.order import to_networkx
from passes.ir.tensors import dense_strides


class Manner(Enum):
    SWEEP = auto()
    """What only fed the dropped nodes goes too."""
    EXPOSE = auto()
    """What only fed them becomes a result."""
    BRIDGE = auto()
    """The same, and their readers read what fed them, where that is described alike."""
    REUSE = auto()
    """As `SWEEP`, and their readers read the last node that is described alike and closes no cycle."""


def is_scaffolding(node: Node) -> bool:
    """Whether the node only brings values in or out. Cutting makes such nodes."""
    return node.op in INPUT_OPS or node.op in OUTPUT_OPS or node.op in ("Load", "Store")


def without(graph: Graph, dropped: Collection[NodeId], manner: Manner) -> Graph:
    """The graph less these nodes. What read one of them reads a new input, unless the gap is bridged."""
    cut = _Cut(graph, dropped, manner)
    cut.rewire()
    cut.remove()
    cut.tie_up()
    cut.renumber()
    return cut.edit.graph


def hoisted(graph: Graph, scope: str) -> Graph:
    """A subgraph as a graph of its own."""
    scopes, nodes = [scope], []
    for each in scopes:
        for node in graph.nodes_in(each):
            scopes += (inner for inner in node.subgraphs if inner not in scopes)
            nodes.append(replace(node, scope=ROOT) if each == scope else node)
    subgraphs = {name: attrs for name, attrs in graph.header.subgraphs.items() if name in scopes[1:]}
    return Graph.of(nodes, replace(graph.header, subgraphs=subgraphs))


class _Cut:
    def __init__(self, graph: Graph, dropped: Collection[NodeId], manner: Manner) -> None:
        self.edit = Editor(graph)
        self._graph = graph
        self._dropped = dropped
        self._manner = manner
        self._bridged: dict[Port, Port] = {}
        self._stand_ins: dict[Port, Port] = {}
        sinks = (node.id for node in graph.nodes_in() if node.op == "NetOutput" and node.id not in dropped)
        self._sink_id = next(sinks, None)

    def rewire(self) -> None:
        for node in with_checkpoints(self._graph.nodes_in()):
            reads_dropped = any(port.node in self._dropped for _, port in node.connected())
            if node.id in self._dropped or not reads_dropped:
                continue
            if node.op == "Output":
                self.edit.remove(node)
                continue
            inputs = [each._replace(source=each.source and self._across(each.source)) for each in node.inputs]
            if node.op == "NetOutput":
                inputs = [each for each in inputs if each.source and each.source.node not in self._dropped]
            fed = [each._replace(source=each.source and self._stand_in(each.source)) for each in inputs]
            self.edit.update(node, inputs=fed, input_names=node.input_names[: len(fed)])

    def remove(self) -> None:
        for node in reversed(self._graph.nodes):
            if node.id in self._dropped and node in self.edit.graph:
                self.edit.remove(node)

    def tie_up(self) -> None:
        """A node that has lost its readers goes, or becomes a result."""
        sweeps = self._manner in (Manner.SWEEP, Manner.REUSE)
        for old in with_checkpoints(reversed(self._graph.nodes_in())):
            node = self.edit.graph.get(old)
            if node is None or self.edit.graph.uses(node) or not self._graph.uses(old):
                continue
            if sweeps or is_scaffolding(node) or not any(node.connected()):
                self.edit.remove(node)
            else:
                sources = (self._graph.node(use.node).source(use.input) for use in self._graph.uses(old))
                for port in dict.fromkeys(filter(None, sources)):
                    self._make_result(node, port)

    def renumber(self) -> None:
        """Nodes that shared an index still do."""
        for kinds in (INPUT_OPS, ("Output",)):
            numbers: dict[str, int] = {}
            for node in self.edit.graph.nodes_in():
                if node.op in kinds and "index" in node.attrs:
                    self.edit.update_attrs(
                        node, index=numbers.setdefault(str(node.attrs["index"]), len(numbers))
                    )

    def _across(self, port: Port) -> Port:
        """Follow dropped nodes upwards, while one of their inputs looks like their output."""
        if self._manner is Manner.REUSE and port.node in self._dropped:
            return self._alike(port)
        if self._manner is not Manner.BRIDGE:
            return port
        path: dict[Port, None] = {}
        while port.node in self._dropped and port not in self._bridged and port not in path:
            path[port] = None
            sources = (source for _, source in self._graph.node(port.node).connected())
            wanted = _look(self._graph.output(port))
            port = next((each for each in sources if _look(self._graph.output(each)) == wanted), port)
        end = self._bridged.get(port, port)
        self._bridged.update(dict.fromkeys(path, end))
        return end

    def _alike(self, port: Port) -> Port:
        barred = {*self._dropped, *nx.descendants(to_networkx(self._graph), port.node)}
        nodes = (node for node in self._graph.nodes_in() if node.id not in barred and node.op != "Store")
        wanted = _look(self._graph.output(port))
        alike = [node.port() for node in nodes if _look(self._graph.output(node.port())) == wanted]
        return alike[-1] if alike else port

    def _stand_in(self, port: Port) -> Port:
        output = self._graph.output(port)
        if port.node not in self._dropped or output is None:
            return port
        if port not in self._stand_ins:
            producer = self._graph.node(port.node)
            name = (
                producer.name if port.output == 0 else self.edit.free_name(f"{producer.name}_{port.output}")
            )
            self._stand_ins[port] = self._add_input(name, producer, output).port()
        return self._stand_ins[port]

    def _add_input(self, name: str, producer: Node, output: Tensor | View) -> Node:
        attrs = {"index": f"new {self.edit.graph.next_id}"}
        if isinstance(output, Tensor):
            return self.edit.add(name, "Data", (), [output], attrs, after=producer)
        if not output.axes or producer.op in INPUT_OPS or producer.op == "Workspace":
            is_scalar = producer.op in ("Scalar", "ScalarData", "IndexExpr")
            return self.edit.add(
                name, "ScalarData" if is_scalar else "Data", (), [output], attrs, after=producer
            )
        buffer = self.edit.free_name(f"{name}_in")
        data = self.edit.add(buffer, "Data", (), [View(output.dtype)], attrs, after=producer)
        return self.edit.add(name, "Load", [data], [output], after=data, schedule=producer.schedule)

    def _make_result(self, node: Node, port: Port) -> None:
        edit, output = self.edit, self._graph.output(port)
        if isinstance(output, View):
            dense = View(output.dtype, output.axes, output.repeats, dense_strides(output.repeats))
            store = edit.add(
                edit.free_name(f"{node.name}_store"), "Store", [port], [dense], schedule=node.schedule
            )
            attrs = {"index": f"new {store.id}"}
            edit.add(edit.free_name(f"{node.name}_out"), "Output", [store], [View(output.dtype)], attrs)
        elif output is not None:
            sink = self._sink()
            edit.update(sink, inputs=(*sink.inputs, Input(port, output)))

    def _sink(self) -> Node:
        if self._sink_id is None:
            self._sink_id = self.edit.add(self.edit.free_name("out"), "NetOutput").id
        return self.edit.graph.node(self._sink_id)


def _look(output: Tensor | View | None) -> object:
    if isinstance(output, View):
        return output.dtype, output.axes, output.repeats
    return output and (output.dtype, output.shape, output.format, output.model_shape)
