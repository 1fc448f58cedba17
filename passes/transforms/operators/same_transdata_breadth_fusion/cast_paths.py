"""The paths from an output through Casts, and in and out of called subgraphs, to TransData nodes."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from passes.ir import ROOT, Graph, Node, NodeId, Port, Use
from passes.ops.constants import PARENT_INDEX
from passes.ops.structure import CALLS
from passes.transforms.operators._trans_ops import TransOp


class Hop(NamedTuple):
    """An input, and the output on which its data comes out again in the same layout."""

    entry: Use
    exit: Port


class Path(NamedTuple):
    hops: tuple[Hop, ...]
    transdata: TransOp

    @property
    def uses(self) -> list[Use]:
        return [*(hop.entry for hop in self.hops), Use(self.transdata.node.id, 0)]


class PathFinder:
    def __init__(self, graph: Graph, *, sees_results: bool) -> None:
        self._sees_results = sees_results
        callers: dict[str, list[Node]] = {}
        self._inner_inputs: dict[tuple[str, object], list[NodeId]] = {}
        for node in graph.nodes:
            for scope in node.subgraphs:
                callers.setdefault(scope, []).append(node)
            if node.op == "Data" and isinstance(index := node.attrs.get(PARENT_INDEX), int):
                self._inner_inputs.setdefault((node.scope, index), []).append(node.id)
        self._call_of = {
            scope: call.id for scope, (call, *others) in callers.items() if call.op in CALLS and not others
        }

    def paths_from(self, start: Port, graph: Graph) -> list[Path]:
        """Each path that ends in a TransData with consumers."""
        came_by: dict[Port, tuple[Hop, Port]] = {}
        paths, pending = [], deque([start])
        while pending:
            port = pending.popleft()
            for use in graph.uses(port):
                node = graph.node(use.node)
                if node.op == "TransData" and use.input == 0:
                    if (conversion := TransOp.of(node)) and graph.uses(node):
                        paths.append(Path(_hops_to(port, came_by), conversion))
                elif (onward := self._onward(use, graph)) and onward != start and onward not in came_by:
                    came_by[onward] = Hop(use, onward), port
                    pending.append(onward)
        return paths

    def outside_reader(self, port: Port, inside: Collection[Use], graph: Graph) -> Node | None:
        """A node that reads the port by none of these inputs, if need be across a subgraph's boundary."""
        for node in self.readers(port, inside, graph):
            if self._sees_results or (node.op, node.scope) != ("NetOutput", ROOT):
                return node
        return None

    def readers(self, port: Port, but: Collection[Use], graph: Graph) -> Iterator[Node]:
        pending, seen = [port], {port}
        while pending:
            for use in (each for each in graph.uses(pending.pop()) if each not in but):
                node = graph.node(use.node)
                if node.op == "Cast" or (onward := self._onward(use, graph)) is None:
                    yield node
                elif onward not in seen:
                    seen.add(onward)
                    pending.append(onward)

    def _onward(self, use: Use, graph: Graph) -> Port | None:
        node = graph.node(use.node)
        tensor = node.inputs[use.input].tensor
        port = None
        if node.op == "Cast" and use.input == 0:
            port = node.port()
        elif len(node.subgraphs) == 1 and node.subgraphs[0] in self._call_of:
            inner = self._inner_inputs.get((node.subgraphs[0], use.input), [])
            port = Port(inner[0]) if len(inner) == 1 else None
        elif node.op == "NetOutput" and node.scope in self._call_of and tensor:
            output = tensor.attrs.get(PARENT_INDEX, use.input)
            port = Port(self._call_of[node.scope], output) if isinstance(output, int) else None
        return port if port and tensor and graph.output(port) else None


def _hops_to(port: Port, came_by: dict[Port, tuple[Hop, Port]]) -> tuple[Hop, ...]:
    hops = []
    while port in came_by:
        hop, port = came_by[port]
        hops.append(hop)
    return tuple(reversed(hops))


def uses_on(paths: Sequence[Path]) -> set[Use]:
    return {use for path in paths for use in path.uses}
