"""Which changes between two graphs only hold together.

The smallest changes are a `Handover`, a node that is altered in place, and a node that nothing reads and
that comes or goes. Wherever the two graphs hold the same tensor, the changes on its two sides are
independent. All others are joined into one `Replacement`.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from passes._support.cancelling import checkpoint, with_checkpoints
from passes._support.slow_imports import nx
from passes.analysis.diff.attribute_values import same_value
from passes.analysis.diff.changes import Change
from passes.analysis.diff.steps.evidence import Evidence, Version
from passes.ir import ROOT, Node, NodeId, Port, Use
from passes.ir.node import predecessor_ids
from passes.ops.constants import CONSTANT_OPS

_INTERFACE = ("Data", "NetOutput")
_MOST_STEPS_AT_A_NODE = 128
"""Each step holds a copy of the node's inputs. If more of them change, they do so in one step."""


class Handover(NamedTuple):
    """What read one tensor in the first graph reads another in the second."""

    was: Port
    now: Port


@dataclass
class Replacement:
    """Nodes that only one graph has are not listed: they come when first read, and go when last read."""

    nodes: list[NodeId] = field(default_factory=list)
    """Those that take their form in the second graph as a whole, or go if it lacks them."""
    readers: list[Use] = field(default_factory=list)
    """The inputs that take their source in the second graph."""
    equal: list[Handover] = field(default_factory=list)
    """Tensors that stand for each other, so that nodes which are yet to go can read the new one."""


def replacements(evidence: Evidence, changes: Mapping[NodeId, Change]) -> list[Replacement]:
    """In the order of the graph."""
    return _Grouping(evidence, changes).run()


class _Grouping:
    def __init__(self, evidence: Evidence, changes: Mapping[NodeId, Change]) -> None:
        self._evidence, self._changes = evidence, changes
        self._old, self._new = evidence.old, evidence.new
        self._sets = nx.utils.UnionFind()
        """Of handovers and node ids."""
        self._readers: dict[Handover, list[Use]] = defaultdict(list)
        self._whole: set[NodeId] = set()
        """The nodes that are altered in place, and those that nothing reads and that come or go."""
        self._unequal: set[NodeId] = set()
        """The nodes whose outputs may be no tensors of the other graph."""

    def run(self) -> list[Replacement]:
        old, new = self._old, self._new
        for node in with_checkpoints(new.order):
            if node.id not in new.own:
                self._classify(old.graph.node(node), node)
        for was, now in self._evidence.namesakes.items():
            if (was.node in old.own or now.node in new.own) and not self._evidence.conflict(was, now):
                self._readers.setdefault(Handover(was, now), [])
        for side in old, new:
            self._whole.update(each for each in side.own if not side.graph.successors(each))
            self._sets.union(("results",), *(each for each in side.own if _is_result(side.graph.node(each))))
        scopes = self._restructured_scopes()
        position, cyclic = self._positions()
        equal = {each for each in self._readers if self._is_equal(each) and each.now.node not in cyclic}
        self._join_at_producers()
        self._join_downstream(old, {each.was for each in equal})
        self._join_downstream(new, {each.now for each in equal})
        self._join_stretches(position)
        for each in self._parts():
            nodes = [each] if isinstance(each, int) else [each.now.node, *self._reading(each)]
            self._sets.union(each, *(("cycle", cyclic[node]) for node in nodes if node in cyclic))
            self._sets.union(each, *(scope for scope in self._scopes_of(nodes) if scope in scopes))
        return self._collected(position, equal)

    def _classify(self, old: Node, new: Node) -> None:
        """Of a node that both graphs have. Its producers have had their turn."""
        evidence, change = self._evidence, self._changes.get(new.id)
        pairs = [(old.source(at), new.source(at)) for at in range(max(len(old.inputs), len(new.inputs)))]
        edges = {at: Handover(was, now) for at, (was, now) in enumerate(pairs) if was and now}
        moved = {at: each for at, each in edges.items() if each.was != each.now}
        follows = [
            each.now for each in edges.values() if each.was == each.now and each.now.node in self._unequal
        ]
        is_altered = (
            bool(change and change.mark == "changed")
            or any((was is None) != (now is None) for was, now in pairs)
            or set(old.control_inputs) != set(new.control_inputs)
            or any(map(self._is_another_operand, moved.values()))
        )
        joined = [
            each.node for each in follows if each.node in self._new.constant or evidence.conflict(each, each)
        ]
        clashing = [
            each for at, each in moved.items() if (old.op == new.op or not at) and self._clashes(each)
        ]
        is_other = bool(is_altered or follows or moved) and evidence.gives_another_tensor(new)
        is_whole = is_altered or is_other or bool(joined or clashing)
        # Many nodes may exchange one constant for another, and that does not tie them together.
        moved = {at: each for at, each in moved.items() if not (is_whole and self._are_constants(each))}
        for at, each in moved.items():
            self._readers[each].append(Use(new.id, at))
        if is_whole or len(moved) > _MOST_STEPS_AT_A_NODE:
            self._sets.union(new.id, *moved.values())
        if not is_whole:
            return
        self._whole.add(new.id)
        members = [each.id for each in change.members] if change else []
        self._sets.union(new.id, *joined, *members)
        self._sets.union(new.id, *(each.node for each in follows if is_other))
        self._unequal.update(port.node for each in clashing for port in each if self._is_own(port.node))
        self._unequal.update(members)
        if is_other or not evidence.keeps_its_names(new):
            self._unequal.add(new.id)

    def _is_own(self, node: NodeId) -> bool:
        return node in self._old.own or node in self._new.own

    def _producers(self, each: Handover) -> tuple[Node, Node]:
        return self._old.graph.node(each.was.node), self._new.graph.node(each.now.node)

    def _are_constants(self, each: Handover) -> bool:
        return all(node.op in CONSTANT_OPS and node.id not in self._unequal for node in self._producers(each))

    def _is_another_operand(self, each: Handover) -> bool:
        """Whether nothing was put in the place of the old tensor: the reader just reads something else."""
        was, now = self._producers(each)
        if was.op in CONSTANT_OPS and now.op in CONSTANT_OPS:
            return not same_value(was.attrs.get("value"), now.attrs.get("value"))
        return not (self._is_own(was.id) or self._is_own(now.id))

    def _clashes(self, each: Handover) -> bool:
        return each.was.node not in self._old.constant and self._evidence.conflict(*each)

    def _is_equal(self, each: Handover) -> bool:
        if self._evidence.namesakes.get(each.was) == each.now:
            return not self._clashes(each)
        is_plain = self._whole.isdisjoint(self._reading(each))
        return is_plain and each.was.node in self._old.own and each.was.node not in self._old.constant

    def _reading(self, each: Handover) -> list[NodeId]:
        return [use.node for use in self._readers[each]]

    def _parts(self) -> list[Handover | NodeId]:
        return [*self._readers, *sorted(self._whole)]

    def _scopes_of(self, nodes: Iterable[NodeId]) -> set[str]:
        versions = (side.graph.get(each) for each in nodes for side in (self._old, self._new))
        return {node.scope for node in versions if node}

    def _restructured_scopes(self) -> set[str]:
        """The subgraphs that come, go or change their interface. Each changes as one with its callers."""
        old, new = self._old.graph, self._new.graph
        callers = {
            scope: [{node.id for node in graph.callers(scope)} for graph in (old, new)]
            for scope in (*old.header.subgraphs, *new.header.subgraphs)
        }
        scopes = {scope for scope, (was, now) in callers.items() if was != now}
        for key, change in self._changes.items():
            homes = self._scopes_of([key])
            if len(homes) > 1 or (change.node.op in _INTERFACE and (key in self._whole or self._is_own(key))):
                scopes |= homes - {ROOT}
        for scope in scopes:
            for caller in set().union(*callers.get(scope, ())):
                self._sets.union(scope, caller)
                self._whole.add(caller)
                self._unequal.add(caller)
        return scopes

    def _positions(self) -> tuple[dict[NodeId, int], dict[NodeId, int]]:
        """An order that fits both graphs, and for each node that stands in its way the cycle that it is on.

        Outside of those cycles, any mixture of the two graphs is free of cycles too.
        """
        union: nx.DiGraph[NodeId] = nx.DiGraph()
        for side in self._new, self._old:
            union.add_nodes_from(node.id for node in side.order)
        rank = {each: at for at, each in enumerate(union)} | dict.fromkeys(self._old.own, -1)
        for node in with_checkpoints((*self._old.order, *self._new.order)):
            union.add_edges_from((each, node.id) for each in predecessor_ids(node))
        for was, now in with_checkpoints(self._readers):
            if self._is_equal(Handover(was, now)):
                doomed = (use.node for use in self._old.graph.uses(was) if use.node in self._old.own)
                union.add_edges_from((now.node, each) for each in doomed)
        knots = nx.condensation(union, with_checkpoints(nx.strongly_connected_components(union)))
        members = dict(knots.nodes(data="members"))
        order = nx.lexicographical_topological_sort(
            knots, lambda knot: min(map(rank.__getitem__, members[knot]))
        )
        position = {each: at for at, knot in enumerate(with_checkpoints(order)) for each in members[knot]}
        return position, {each: knot for knot, nodes in members.items() if len(nodes) > 1 for each in nodes}

    def _join_at_producers(self) -> None:
        """All outputs of a node come or go together."""
        for each in self._readers:
            for side, port in (self._old, each.was), (self._new, each.now):
                if port.node in self._unequal or (port.node in side.own and port.node not in side.constant):
                    self._sets.union(each, port.node)

    def _join_downstream(self, side: Version, equal: set[Port]) -> None:
        """What is computed from an unequal tensor changes with it, up to where the graphs agree again."""
        due = [each for each in self._unequal if each in side.graph]
        seen = set(due)
        while due:
            checkpoint()
            node = side.graph.node(due.pop())
            ports = [port for port in map(node.port, range(len(node.outputs))) if port not in equal]
            for reader in {use.node for port in ports for use in side.graph.uses(port)} & side.own:
                self._sets.union(node.id, reader)
                due += {reader} - seen
                seen.add(reader)
        for each in self._readers:
            if (end := (each.was if side is self._old else each.now).node) in seen:
                self._sets.union(each, end)

    def _join_stretches(self, position: Mapping[NodeId, int]) -> None:
        """Two replacements are one if the later read the result of the earlier, and now reads its insides."""
        cones = (
            _Cones(self._old, {each.was.node: each for each in self._readers}),
            _Cones(self._new, {each.now.node: each for each in self._readers}),
        )
        for each in sorted(self._parts(), key=lambda each: _position(each, position)):
            starts = [each] * 2 if isinstance(each, int) else [each.was.node, each.now.node]
            old, new = (cone.claim(start, each) for cone, start in zip(cones, starts, strict=True))
            for results, insides in (old.results, new.insides), (new.results, old.insides):
                both = {self._sets[one] for one in results} & {self._sets[one] for one in insides}
                self._sets.union(each, *both)

    def _collected(self, position: Mapping[NodeId, int], equal: set[Handover]) -> list[Replacement]:
        found: dict[Hashable, Replacement] = {}
        for each in sorted(self._parts(), key=lambda each: _position(each, position)):
            # A replacement stands where its last part does.
            found[self._sets[each]] = group = found.pop(self._sets[each], None) or Replacement()
            if isinstance(each, int):
                group.nodes.append(each)
            else:
                group.readers += self._readers[each]
                group.equal += {each} & equal
        return list(found.values())


def _is_result(node: Node) -> bool:
    return node.op == "NetOutput" and node.scope == ROOT


def _position(part: Handover | NodeId, position: Mapping[NodeId, int]) -> int:
    return position[part] if isinstance(part, int) else max(position[port.node] for port in part)


class _Met(NamedTuple):
    results: list[Hashable]
    """The other changes whose results it reads."""
    insides: list[Hashable]
    """Those that compute something that it reads on the way to their results."""


class _Cones:
    """Hands the nodes that only one graph has to the first change whose result they lead to."""

    def __init__(self, side: Version, results: Mapping[NodeId, Handover]) -> None:
        self._side, self._results = side, results
        self._owners: dict[NodeId, Hashable] = {}

    def claim(self, start: NodeId, owner: Hashable) -> _Met:
        met = _Met([], [])
        due = [start] if start in self._side.graph and (start in self._side.own or start == owner) else []
        while due:
            checkpoint()
            for each in self._own_producers(due.pop()):
                if each in self._results:
                    met.results.append(self._results[each])
                elif each in self._owners:
                    met.insides.append(self._owners[each])
                else:
                    self._owners[each] = owner
                    due.append(each)
        return met

    def _own_producers(self, node: NodeId) -> Iterator[NodeId]:
        side = self._side
        producers = predecessor_ids(side.graph.node(node))
        return (each for each in producers if each in side.own and each not in side.constant)
