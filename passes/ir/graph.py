"""The graph: immutable, and sharing all that an edit leaves alone with the graph it came from."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from rpds import HashTrieMap

from passes._support.cancelling import with_checkpoints
from passes._support.errors import GraphError
from passes._support.lazy import cached_property
from passes._support.wording import did_you_mean
from passes.ir.attributes import NO_ATTRS, Constant
from passes.ir.expressions import Guard
from passes.ir.frozen import freeze_fields
from passes.ir.id_map import IdMap
from passes.ir.index import IndexChange, Items, changed, listed
from passes.ir.node import ROOT, Node, NodeId, NodeRef, Port, Use, id_of, touched_inputs
from passes.ir.scopes import ScopeIndex
from passes.ir.tensors import Axis, Tensor, View

Level = Literal["operator", "kernel"]
Place = tuple[int, ...]
"""Sorts nodes into list order. A longer tuple fits between two others, so an insertion renumbers nothing."""


@dataclass(frozen=True, slots=True)
class Header:
    """All that a graph holds besides its nodes."""

    name: str = ""
    level: Level = "operator"
    kind: Literal["impl", "hint"] = "impl"
    """Of a kernel graph."""
    axes: tuple[Axis, ...] = ()
    size_vars: tuple[str, ...] = ()
    hints: Mapping[str, int] = NO_ATTRS
    """A sample size for each symbol."""
    guards: tuple[Guard, ...] = ()
    attrs: Mapping[str, Any] = NO_ATTRS
    subgraphs: Mapping[str, Mapping[str, Any]] = NO_ATTRS
    """The attributes of each subgraph, by its name."""
    fields: Mapping[str, Any] = NO_ATTRS
    """Whatever else the file said, kept so that it can be written back."""

    def __post_init__(self) -> None:
        freeze_fields(self, "axes", "size_vars", "hints", "guards", "attrs", "subgraphs", "fields")


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An operator graph with its subgraphs, or a kernel graph. An `Editor` makes changed copies of it."""

    header: Header
    next_id: NodeId
    _nodes: IdMap[Node]
    _places: IdMap[Place]
    """Only for nodes that were not simply appended."""
    _uses: IdMap[Items[Use]]
    _controlled: IdMap[Items[NodeId]]
    _named: HashTrieMap[str, Items[NodeId]]
    _scopes: ScopeIndex

    @classmethod
    def of(cls, nodes: Iterable[Node] = (), header: Header | None = None) -> Graph:
        """A graph of these nodes, listed in the order of their ids. Edges must lead to nodes among them."""
        by_id = {node.id: node for node in nodes}
        uses, controlled, named = defaultdict(list), defaultdict(list), defaultdict(list)
        for node in with_checkpoints(by_id.values()):
            named[node.name].append(node.id)
            for index, source in node.connected():
                uses[source.node].append(Use(node.id, index))
            for before in set(node.control_inputs):
                controlled[before].append(node.id)
        next_id = max(by_id, default=-1) + 1
        indexes = (
            IdMap.of(_frozen(uses)),
            IdMap.of(_frozen(controlled)),
            HashTrieMap(_frozen(named)),
            ScopeIndex.of(by_id.values()),
        )
        return cls(header or Header(), next_id, IdMap.of(by_id), IdMap.of({}), *indexes)

    @property
    def name(self) -> str:
        return self.header.name

    @property
    def level(self) -> Level:
        return self.header.level

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.header.axes

    @property
    def scopes(self) -> tuple[str, ...]:
        """The root (an empty name), then the name of each subgraph."""
        return (ROOT, *self.header.subgraphs)

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """Every node in list order, those of subgraphs included. The first use sorts the whole graph."""
        nodes = self._nodes.values()
        return tuple(sorted(nodes, key=self.place) if self._places else nodes)

    @property
    def constant_bytes(self) -> int:
        """What the elements of all constants take, wherever they are kept. None of them is read."""
        values = (each for node in self.nodes for each in node.attrs.values())
        return sum(each.nbytes for each in values if isinstance(each, Constant))

    def nodes_in(self, scope: str = ROOT) -> tuple[Node, ...]:
        """In list order. Listing a subgraph costs in proportion to its own size."""
        if scope == ROOT:
            return tuple([node for node in self.nodes if node.scope == ROOT])
        return tuple(self._in_list_order(self._scopes.members(scope)))

    def count_in(self, scope: str = ROOT) -> int:
        """The number of nodes in one scope, without listing them."""
        return len(self) - self._scopes.member_count if scope == ROOT else len(self._scopes.members(scope))

    def callers(self, scope: str) -> list[Node]:
        """The nodes that call this subgraph, in list order."""
        return self._in_list_order(self._scopes.callers(scope))

    def _in_list_order(self, ids: Iterable[NodeId]) -> list[Node]:
        return self._distinct(sorted(ids, key=self.place))

    def __len__(self) -> int:
        return len(self._nodes)

    def __contains__(self, node: NodeRef) -> bool:
        return self.get(node) is not None

    def __repr__(self) -> str:
        return f"<{self.level} graph {self.name!r} with {len(self)} nodes>"

    def get(self, node: NodeRef) -> Node | None:
        """The node as it is in this graph, or None if it is not here."""
        # `id_of` is spelled out here and in `node`, because nothing is called more often.
        return self._nodes.get(node if isinstance(node, int) else node.id)

    def node(self, node: NodeRef | str) -> Node:
        """The node with this id or name, or this graph's version of a node."""
        if isinstance(node, str):
            if named := self.named(node):
                return named[0]
            raise GraphError(f"There is no node {node!r}.{did_you_mean(node, self._named.keys())}")
        if (found := self._nodes.get(node if isinstance(node, int) else node.id)) is None:
            raise GraphError(f"Node {node if isinstance(node, int) else node.name!r} is not in the graph.")
        return found

    def named(self, name: str, scope: str | None = None) -> list[Node]:
        """The nodes of this name. Names need to be unique only within one scope."""
        nodes = map(self.node, listed(self._named.get(name)))
        return [node for node in nodes if scope in (None, node.scope)]

    def differing(self, other: Graph) -> list[NodeId]:
        """The nodes that the two graphs do not share. It is quick if one was edited from the other."""
        return list(self._nodes.differing(other._nodes))

    def place(self, node: NodeRef) -> Place:
        """A key that sorts nodes into list order."""
        return self._places.get(key := id_of(node)) or (key, 0)

    def output(self, port: Port) -> Tensor | View | None:
        outputs = self.node(port.node).outputs
        return outputs[port.output] if port.output < len(outputs) else None

    def producer(self, node: NodeRef, index: int = 0) -> Node | None:
        source = self.node(node).source(index)
        return None if source is None else self.node(source.node)

    def uses(self, of: NodeRef | Port) -> tuple[Use, ...]:
        """The inputs that read one output, or any output of a node, in the order the edges were made."""
        if not isinstance(of, Port):
            return listed(self._uses.get(id_of(of)))
        uses = listed(self._uses.get(of.node))
        return tuple([use for use in uses if self.node(use.node).inputs[use.input].source == of])

    def uses_by_output(self, node: NodeRef) -> dict[int, list[Use]]:
        """`uses` of each output that is read, in one go through them."""
        found: dict[int, list[Use]] = {}
        for use in self.uses(node):
            if source := self.node(use.node).source(use.input):
                found.setdefault(source.output, []).append(use)
        return found

    def producers(self, node: NodeRef) -> list[Node]:
        return self._distinct(source.node for _, source in self.node(node).connected())

    def consumers(self, of: NodeRef | Port) -> list[Node]:
        return self._distinct(use.node for use in self.uses(of))

    def control_predecessors(self, node: NodeRef) -> list[Node]:
        return self._distinct(self.node(node).control_inputs)

    def control_successors(self, node: NodeRef) -> list[Node]:
        return self._distinct(listed(self._controlled.get(id_of(node))))

    def predecessors(self, node: NodeRef) -> list[Node]:
        """By data and by control edges."""
        own = self.node(node)
        return self._distinct([*[source.node for source, _ in own.inputs if source], *own.control_inputs])

    def successors(self, node: NodeRef) -> list[Node]:
        """By data and by control edges."""
        return self._distinct(self.successor_ids(node))

    def successor_ids(self, node: NodeRef) -> list[NodeId]:
        """One for each data edge, and then for each control edge."""
        uses, waiting = listed(self._uses.get(id_of(node))), listed(self._controlled.get(id_of(node)))
        return [*[use.node for use in uses], *waiting]

    def shares_edges(self, other: Graph) -> bool:
        """Whether no edit between the two changed which nodes are joined. It compares nothing."""
        return self._uses is other._uses and self._controlled is other._controlled

    def _distinct(self, ids: Iterable[NodeId]) -> list[Node]:
        return list(map(self.node, dict.fromkeys(ids)))

    def edited(self, *edits: Edit) -> Graph:
        """The graph after these edits. This is the editor's primitive; it checks nothing."""
        header, next_id, nodes, places = self.header, self.next_id, self._nodes, self._places
        scopes = self._scopes
        uses: list[IndexChange[NodeId, Use]] = []
        controlled: list[IndexChange[NodeId, NodeId]] = []
        named: list[IndexChange[str, NodeId]] = []
        for edit in with_checkpoints(edits):
            if isinstance(edit, Header):
                header = edit
                continue
            key, old, new = edit.id, nodes.get(edit.id), edit.node
            next_id = max(next_id, key + 1)
            nodes = nodes.insert(key, new)
            places = places.insert(key, edit.place) if edit.place else places
            was, now = old or _NO_NODE, new or _NO_NODE
            if was.inputs is not now.inputs:
                uses += _use_entries(key, was, now)
            if was.control_inputs != now.control_inputs:
                controlled += _control_entries(key, was, now)
            if not (old and new and old.name == new.name):
                named += [(node.name, key, is_new) for node, is_new in ((old, False), (new, True)) if node]
            if was.scope != now.scope or was.subgraphs != now.subgraphs:
                scopes = scopes.exchanged(old, new)
        edges = changed(self._uses, uses), changed(self._controlled, controlled)
        return Graph(header, next_id, nodes, places, *edges, changed(self._named, named), scopes)


@dataclass(frozen=True, slots=True)
class NodeEdit:
    """Put a node into the graph, or with `node` None, take it out."""

    id: NodeId
    node: Node | None
    place: Place | None = None


Edit = NodeEdit | Header
_NO_NODE = Node(-1, "", "")
"""What an added node was, and what a removed one becomes, as far as edges and scopes go."""
_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


def axis_labels(graph: Graph) -> list[str]:
    """The name of each axis, with its number where the name is not unique."""
    uses = Counter(axis.name for axis in graph.axes)
    return [axis.name + (f"#{index}" if uses[axis.name] > 1 else "") for index, axis in enumerate(graph.axes)]


def _frozen(index: Mapping[_Key, list[_Item]]) -> dict[_Key, Items[_Item]]:
    return {key: tuple(items) for key, items in index.items()}


def _use_entries(node: NodeId, old: Node, new: Node) -> Iterator[IndexChange[NodeId, Use]]:
    """An input that moves to another output of the same producer keeps its position."""
    for index in touched_inputs(old, new):
        was, now = old.source(index), new.source(index)
        if was and now and was.node == now.node:
            continue
        if was:
            yield was.node, Use(node, index), False
        if now:
            yield now.node, Use(node, index), True


def _control_entries(node: NodeId, old: Node, new: Node) -> list[IndexChange[NodeId, NodeId]]:
    waits_for = set(new.control_inputs)
    return [(each, node, each in waits_for) for each in waits_for.symmetric_difference(old.control_inputs)]
