"""What a pass replaces a region with by hand, and ``infer_shape``."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from passes import ir, ops
from passes.engine.outcomes import calling_line
from passes.engine.patterns.legality import makes_cycle, read_elsewhere
from passes.engine.patterns.values import array_at, constant_at
from passes.ir.order import topological
from passes.ops.constants import small_array
from passes.ops.structure import GRAPH_INPUTS
from passes.plugins.ge.declaring import PassContext
from passes.plugins.ge.describing import in_formats_of, infer_outputs, known
from passes.plugins.ge.enums import NamesWhatItLacks, require
from passes.plugins.ge.handles import Graph, Host, Node
from passes.plugins.ge.matching import MatchResult
from passes.plugins.ge.splicing import CannotReplace, Region, Running, disagreement, records
from passes.plugins.ge.tensors import BLANK

SUCCESS, FAILED = 0, 1


class SubgraphInput(NamesWhatItLacks):
    """The readers of one tensor, each as a node inside the region and its input."""

    def __init__(self, node_inputs: Iterable[tuple[Node, int]] = ()) -> None:
        self._readers: list[tuple[Node, int]] = []
        for node, index in node_inputs:
            if self.add_input(node, index):
                raise RuntimeError(f"Input {index} of {node.name} is not connected")

    def add_input(self, node: Node, out_index: int) -> int:
        require(node, Node, "a node")
        if out_index < 0 or node._node.source(out_index) is None:
            return FAILED
        self._readers.append((node, out_index))
        return SUCCESS


class SubgraphOutput(NamesWhatItLacks):
    def __init__(self, node: Node | None = None, out_index: int = 0) -> None:
        self._output: tuple[Node, int] | None = None
        if node is not None and self.set_output(node, out_index):
            raise RuntimeError(f"{node.name} has no output {out_index}")

    def set_output(self, node: Node, out_index: int) -> int:
        require(node, Node, "a node")
        if not 0 <= out_index < node.get_outputs_size():
            return FAILED
        self._output = node, out_index
        return SUCCESS


class SubgraphBoundary(NamesWhatItLacks):
    def __init__(self) -> None:
        self._inputs: dict[int, SubgraphInput] = {}
        self._outputs: dict[int, SubgraphOutput] = {}

    def add_input(self, index: int, input: SubgraphInput) -> int:
        require(input, SubgraphInput, "an input of a boundary")
        return _enter(self._inputs, index, input)

    def add_output(self, index: int, output: SubgraphOutput) -> int:
        require(output, SubgraphOutput, "an output of a boundary")
        return _enter(self._outputs, index, output)

    def _host(self) -> Host:
        if not (ends := [each._output for each in self._outputs.values() if each._output]):
            raise CannotReplace("the boundary has no output")
        return ends[0][0]._host

    def _region(self) -> Region:
        inputs, outputs = [], []
        for index, each in sorted(self._inputs.items()):
            sources = {node._node.source(port) for node, port in each._readers}
            if len(sources) != 1 or (source := sources.pop()) is None:
                raise CannotReplace(f"input {index} of the boundary must list the readers of one tensor")
            inputs.append(source)
        for index, output in sorted(self._outputs.items()):
            if output._output is None:
                raise CannotReplace(f"output {index} of the boundary is not set")
            outputs.append(output._output[0]._node.port(output._output[1]))
        return Region(inputs, outputs)


def _enter(ends: dict[int, Any], index: int, end: object) -> int:
    if index in ends:
        return FAILED
    ends[index] = end
    return SUCCESS


class SubgraphRewriter:
    @staticmethod
    def replace(
        boundary: SubgraphBoundary, replacement: Graph, *, context: PassContext | None = None
    ) -> int | None:
        """Without a context it returns a status. With one it also vets and records the fusion, and raises."""
        require(boundary, SubgraphBoundary, "a boundary")
        require(replacement, Graph, "a replacement")
        host, old = None, []
        try:
            host, region = boundary._host(), boundary._region()
            if not isinstance(host, Running):
                raise NotImplementedError(
                    "The stand-in for the ge package replaces only in the graph of a pass."
                )
            old = region.old_nodes(host.edit.graph)
            if missing := [node.name for node in old if node.op in GRAPH_INPUTS]:
                raise CannotReplace(f"no input of the boundary lies between the region and {missing[0]}")
            graph = host.edit.graph
            if why := read_elsewhere(graph, old, region.outputs) or (context and makes_cycle(graph, old)):
                raise CannotReplace(why.reason)
            name = context.get_pass_name() if context else None
            host.replace(region, replacement, name, "The pass names the region itself.", calling_line())
        except CannotReplace as error:
            if host:
                host.report("warning", old[0] if old else None, f"SubgraphRewriter.replace fails: {error}.")
            if context:
                raise RuntimeError(f"SubgraphRewriter.replace fails: {error}") from None
            return FAILED
        return None if context else SUCCESS


@dataclass(frozen=True)
class FuseCheckResult:
    ok: bool
    reason: str = ""


def can_fuse(nodes: Iterable[Node]) -> FuseCheckResult:
    handles = list(nodes)
    if not handles:
        return FuseCheckResult(False, "there are no nodes")
    if len({(each._host, each._node.scope) for each in handles}) > 1:
        return FuseCheckResult(False, "the nodes are in several graphs")
    own = [each._node for each in handles]
    cycle = makes_cycle(handles[0]._graph, own)
    reason = disagreement(own) or (cycle.reason if cycle else "")
    return FuseCheckResult(not reason, reason)


def report_fuse(nodes_before: Iterable[Node], nodes_after: Iterable[Node], context: PassContext) -> None:
    attrs = records([each._node for each in nodes_before], context.get_pass_name())
    for each in nodes_after:
        each._host.edit.update_attrs(each._node, **attrs)


def region_of_node(node: ir.Node) -> Region:
    """A tensor that is read twice counts once."""
    inputs = list(dict.fromkeys(source for _, source in node.connected()))
    return Region(inputs, [node.port(index) for index in range(len(node.outputs))])


def infer_shape(replacement: Graph, source: MatchResult | Node | SubgraphBoundary) -> None:
    """Describe a built graph in place, from the tensors that will feed it."""
    require(replacement, Graph, "a replacement")
    require(source, MatchResult | Node | SubgraphBoundary, "the source of shapes")
    host = source._host() if isinstance(source, SubgraphBoundary) else source._host
    graph, edit, feeds = host.edit.graph, replacement._host.edit, _inputs_of(source)
    values = {}
    for node in topological(edit.graph):
        if node.op == "Data":
            if (index := node.attrs["index"]) >= len(feeds):
                raise RuntimeError(f"infer_shape fails: the source has no input {index}")
            edit.set_output(node, 0, known(graph, feeds[index]))
            is_small = small_array(constant_at(graph, feeds[index])) is not None
            if is_small and (array := array_at(graph, feeds[index])) is not None:
                values[node.id] = array
        for index, port in node.connected():
            given = edit.graph.node(port.node).tensors[port.output]
            node = edit.set_input_tensor(
                node, index, in_formats_of(node.inputs[index].tensor or BLANK, given)
            )
        if any(node.connected()) and node.outputs:
            try:
                edit.update(node, outputs=infer_outputs(edit.graph, node, values))
            except ops.Invalid as why:
                raise RuntimeError(f"infer_shape fails at {node.name}: {why}") from None


def _inputs_of(source: MatchResult | Node | SubgraphBoundary) -> Sequence[ir.Port]:
    if isinstance(source, MatchResult):
        return source._inputs
    return (region_of_node(source._node) if isinstance(source, Node) else source._region()).inputs
