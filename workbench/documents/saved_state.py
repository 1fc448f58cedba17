"""The page's state as a workspace keeps it: without its source, and with the selection by name."""

from collections.abc import Mapping
from dataclasses import dataclass

from passes import Graph, Node


@dataclass(frozen=True)
class Selection:
    """Ids do not survive a file, and names need not be unique."""

    name: str
    scope: str = ""
    namesake: int = 0
    """How many nodes of the same name and scope come before it."""

    @classmethod
    def of(cls, node: Node, before: Graph, after: Graph) -> "Selection":
        return cls(node.name, node.scope, cls(node.name, node.scope)._ids(before, after).index(node.id))

    def find(self, before: Graph, after: Graph) -> int | None:
        return dict(enumerate(self._ids(before, after))).get(self.namesake)

    def _ids(self, *graphs: Graph) -> list[int]:
        named = (sorted(graph.named(self.name, self.scope), key=graph.place) for graph in graphs)
        return list(dict.fromkeys(node.id for nodes in named for node in nodes))


@dataclass(frozen=True)
class SavedState:
    keys: Mapping[str, str]
    selection: Selection | None = None
