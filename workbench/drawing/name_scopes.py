"""Collapsing name scopes: all of ``encoder/layer.3/…`` becomes one box until it is opened."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from passes import Graph, Node, NodeChange, Port
from passes._support.wording import count
from passes.analysis import scoped_name
from workbench.drawing.node_drawing import edges_into


def scopes_of(name: str) -> list[str]:
    """The name scopes around a name, outermost first: ``a/b/c`` is in ``a/`` and ``a/b/``."""
    return [name[: match.end()] for match in re.finditer(r"(?<=[^/])/(?=.)", name)]


@dataclass
class ScopeBox:
    """What it takes to draw a name scope at any step, without going through all of its nodes."""

    name: str
    permanent: int = 0
    """The number of its nodes that are there at every step."""
    transient: list[int] = field(default_factory=list)
    """The others."""
    border: set[int] = field(default_factory=set)
    """The nodes that at some step have an edge from outside."""
    summary: str = ""
    """What the box says in place of its name."""


@dataclass(frozen=True)
class CollapsedScopes:
    """Which nodes are hidden in which box. Boxes have negative ids, so that no node shares one."""

    box_of: Mapping[int, int] = field(default_factory=dict)
    boxes: Mapping[int, ScopeBox] = field(default_factory=dict)
    loose: Sequence[int] = ()
    """The nodes that are in no box."""

    def shown_as(self, node: int) -> int:
        return self.box_of.get(node, node)

    def nodes(self, nodes: Iterable[Node]) -> list[Node]:
        """The nodes that stay, wired to the boxes, and a box for each scope that has any of these nodes."""
        shown, members = [], defaultdict(list)
        for node in nodes:
            if node.id in self.box_of:
                members[self.box_of[node.id]].append(node)
            else:
                shown.append(self._rewired(node))
        return shown + [self._box(box, inside, len(inside)) for box, inside in members.items()]

    def view(
        self, before: Graph, after: Graph, changes: Mapping[int, NodeChange], scope: str
    ) -> tuple[Graph, Graph, Mapping[int, NodeChange]]:
        """Two graphs and their changes, collapsed."""
        if not self.boxes:
            return before, after, changes
        before, after = self.graph(before, scope), self.graph(after, scope)
        return before, after, self.changes(changes, before, after)

    def graph(self, graph: Graph, scope: str) -> Graph:
        def present(nodes: Iterable[int]) -> list[Node]:
            return [node for node in map(graph.get, nodes) if node and node.scope == scope]

        sizes = {box: each.permanent + len(present(each.transient)) for box, each in self.boxes.items()}
        boxes = [
            self._box(box, present(sorted(self.boxes[box].border)), size)
            for box, size in sizes.items()
            if size
        ]
        return Graph.of([*map(self._rewired, present(self.loose)), *boxes], graph.header)

    def changes(
        self, changes: Mapping[int, NodeChange], before: Graph, after: Graph
    ) -> dict[int, NodeChange]:
        """The changes between two collapsed graphs. A box counts as changed if anything in it is."""
        collapsed = {}
        for node in dict.fromkeys(map(self.shown_as, changes)):
            old, new = before.get(node), after.get(node)
            if old and new and node in self.boxes:
                new = replace(new, attrs={"changed inside": True})
            if old or new:
                collapsed[node] = NodeChange(old, new)
        return collapsed

    def _port(self, port: Port) -> Port:
        return Port(self.box_of[port.node]) if port.node in self.box_of else port

    def _rewired(self, node: Node) -> Node:
        inputs = tuple(each._replace(source=each.source and self._port(each.source)) for each in node.inputs)
        return replace(node, inputs=inputs, control_inputs=tuple(map(self.shown_as, node.control_inputs)))

    def _box(self, box: int, members: Sequence[Node], size: int) -> Node:
        """`members` need only hold those with edges from outside."""
        inputs = {
            self._port(each.source): each._replace(source=self._port(each.source), tensor=None)
            for node in members
            for each in node.inputs
            if each.source and self.shown_as(each.source.node) != box
        }
        controls = {self.shown_as(each) for node in members for each in node.control_inputs} - {box}
        label = f"{count(size, 'node')} ▸"
        name, attrs = self.boxes[box].name, {"summary": self.boxes[box].summary}
        return Node(box, name, label, tuple(inputs.values()), (), tuple(sorted(controls)), attrs)


def collapse_scopes(
    nodes: Sequence[Node], transient: Collection[int], opened: Collection[str]
) -> CollapsedScopes:
    """Hide each node in its outermost scope that is not open.

    `nodes` may hold several versions of one. Those in `transient` are not there at every step.
    """
    first = {node.id: node for node in reversed(nodes)}
    scopes = {node: scopes_of(scoped_name(each)) for node, each in first.items()}
    # A scope around everything would collapse the graph into a single box.
    around_all = _common([each for each in scopes.values() if each])
    members = defaultdict(list)
    for node in sorted(first):
        if closed := [each for each in scopes[node] if each not in opened and each not in around_all]:
            members[closed[0]].append(node)
    boxes = {-1 - index: ScopeBox(scope) for index, scope in enumerate(members) if len(members[scope]) > 1}
    box_of = {node: box for box, each in boxes.items() for node in members[each.name]}
    box_of |= dict(_constants_in_boxes(first.values(), nodes, box_of))
    _fill_boxes(boxes, box_of, nodes, transient)
    return CollapsedScopes(box_of, boxes, [node for node in first if node not in box_of])


def _fill_boxes(
    boxes: Mapping[int, ScopeBox],
    box_of: Mapping[int, int],
    versions: Iterable[Node],
    transient: Collection[int],
) -> None:
    for member, box in box_of.items():
        if member in transient:
            boxes[box].transient.append(member)
        else:
            boxes[box].permanent += 1
    for node in versions:
        own = box_of.get(node.id)
        if own is not None and any(box_of.get(source) != own for source, _, _ in edges_into(node)):
            boxes[own].border.add(node.id)


def _common(scopes: Sequence[list[str]]) -> set[str]:
    return set(scopes[0]).intersection(*scopes[1:]) if scopes else set()


def _constants_in_boxes(
    nodes: Iterable[Node], versions: Iterable[Node], box_of: Mapping[int, int]
) -> Iterator[tuple[int, int]]:
    """Constants are seldom named after the scope that uses them, but belong in its box."""
    readers = defaultdict(set)
    for node in versions:
        for _, source in node.connected():
            readers[source.node].add(box_of.get(node.id))
    for node in nodes:
        if node.op in ("Const", "Constant") and len(readers[node.id]) == 1:
            (box,) = readers[node.id]
            if box is not None:
                yield node.id, box
