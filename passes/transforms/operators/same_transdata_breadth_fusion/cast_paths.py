"""The paths from an output through Casts, and in and out of called subgraphs, to TransData nodes."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from passes.ir import Graph, Node, NodeId, Port, Use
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
    def __init__(self, graph: Graph) -> None:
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


def outside_reader(path: Path, inside: set[Use], graph: Graph) -> Node | None:
    """A node that reads from the middle of the path, other than by one of these inputs."""
    uses = (use for hop in path.hops for use in graph.uses(hop.exit) if use not in inside)
    return next((graph.node(use.node) for use in uses), None)


def uses_on(paths: Sequence[Path]) -> set[Use]:
    return {use for path in paths for use in path.uses}
