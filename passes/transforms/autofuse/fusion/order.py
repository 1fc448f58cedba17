"""A topological order that is kept up while nodes are merged, so that a search for a cycle stays local."""

from collections import deque
from collections.abc import Callable, Iterator

from passes.ir import Graph, Node, NodeId
from passes.ir.order import topological


class Order:
    def __init__(self, graph: Graph) -> None:
        self.position = {node.id: at for at, node in enumerate(topological(graph))}

    def node_between(self, graph: Graph, first: NodeId, second: NodeId) -> Node | None:
        """A third node on a path from the first to the second."""
        for node in self._reached(graph.predecessors, second, first, second):
            if first in node.control_inputs or any(source.node == first for _, source in node.connected()):
                return node
        return None

    def merge(self, graph: Graph, first: NodeId, second: NodeId, merged: NodeId) -> None:
        """`graph` still has both. What leads to the second moves ahead, and what follows the first behind."""
        place = self.position.__getitem__
        ahead, behind = (
            sorted((node.id for node in self._reached(neighbours, start, first, second)), key=place)
            for neighbours, start in ((graph.predecessors, second), (graph.successors, first))
        )
        places = sorted(map(place, (*ahead, first, second, *behind)))
        del places[len(ahead)]
        self.position.update(zip((*ahead, merged, *behind), places, strict=True))

    def _reached(
        self, neighbours: Callable[[NodeId], list[Node]], start: NodeId, first: NodeId, second: NodeId
    ) -> Iterator[Node]:
        """Nearest first, and only nodes that lie between the two."""
        low, high = self.position[first], self.position[second]
        pending, seen = deque([start]), {start}
        while pending:
            for node in neighbours(pending.popleft()):
                if node.id not in seen and low < self.position.get(node.id, low) < high:
                    seen.add(node.id)
                    pending.append(node.id)
                    yield node
