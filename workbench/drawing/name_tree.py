"""The name scopes of the graphs on show, as a tree."""

from collections import defaultdict
from collections.abc import Iterable

from passes import Node
from passes.analysis import scoped_name
from workbench.drawing.name_scopes import scopes_of
from workbench.state.page_state import PageState


class NameTree:
    """A scope is named by its prefix, as in ``encoder/layer.3/``. The root is the empty string."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._members: dict[str, list[int]] = defaultdict(list)
        self._children: dict[str, dict[str, None]] = defaultdict(dict)
        self._places: dict[int, int] = {}
        for node in nodes:
            self._places[node.id] = len(self._places)
            scopes = scopes_of(scoped_name(node))
            for parent, scope in zip(("", *scopes), scopes, strict=False):
                self._members[scope].append(node.id)
                self._children[parent][scope] = None

    def members(self, scope: str) -> list[int]:
        """With those of the scopes inside it."""
        return self._members.get(scope, [])

    def children(self, scope: str) -> list[str]:
        """In list order. A scope of one node is none to speak of."""
        found = (each for each in self._children.get(scope, ()) if len(self._members[each]) > 1)
        return sorted(found, key=self._middle)

    def _middle(self, scope: str) -> int:
        """Its first node would mislead: a constant that all layers share stands early, under one's name."""
        members = self._members[scope]
        return self._places[members[len(members) // 2]]

    def top(self) -> list[str]:
        """The outermost scopes, past any that holds all the others."""
        scopes = self.children("")
        while len(scopes) == 1 and self.children(scopes[0]):
            scopes = self.children(scopes[0])
        return scopes if len(scopes) > 1 or len(self._children.get("", ())) > 1 else []


def name_tree(state: PageState) -> NameTree:
    """One serves a whole pass: it has the nodes of the pass's input and of its output."""
    pair, stage = state.pair, state.position.stage

    if pair.holder:
        return NameTree(())

    def build() -> NameTree:
        graphs = (pair.stage.before, pair.stage.after) if pair.stage else (pair.before, pair.after)
        return NameTree({node.id: node for graph in graphs for node in graph.nodes_in(state.scope)}.values())

    key = ("name tree", state.timeline.key(stage), stage, state.scope, state.hides_outcome)
    return state.timeline.cache.get(key, build, lambda _: 1 + len(pair.after) // 10)
