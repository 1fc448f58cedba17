"""The shapes that follow from a graph's inputs, for display. The graph itself stays as it is."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress, count
from operator import is_not
from typing import NamedTuple
from weakref import WeakKeyDictionary

from passes.ir import ROOT, Expr, Graph, Node, NodeId
from passes.ir.expressions import symbol, symbols_in
from passes.ops.cautious import CautiousSolver
from passes.ops.placeholders import has_placeholder
from passes.ops.registry import Operand
from passes.ops.symbolic.derivation import Derivation
from passes.ops.symbolic.values import elements

_UNNAMED = "\n"
"""Starts the symbol of a dim that the file does not name."""
_MOST_ELEMENTS = 16


class InferredTensor(NamedTuple):
    dtype: str
    shape: tuple[Expr | None, ...] | None
    """In origin terms. None stands for a dim, or a rank, that does not follow from named sizes."""
    value: tuple[Expr | None, ...] | None
    """The elements of a short vector of integers, such as the target of a Reshape."""


class _Solver(CautiousSolver):
    def broadcast(self, left: Expr, right: Expr) -> Expr:
        """A size that the file names is taken not to be 1, so it is the result."""
        named = [dim for dim in (left, right) if not isinstance(dim, int) and _is_named(dim)]
        if len(named) == 1 and not isinstance(left, int) and not isinstance(right, int):
            return named[0]
        return super().broadcast(left, right)


class _RepeatableDerivation(Derivation):
    """Names each unknown dim after its node, so that deriving a node again gives an equal result."""

    def __init__(self, graph: Graph, known: dict[NodeId, list[Operand]], positive: frozenset[str]) -> None:
        super().__init__(graph, new_dim=self._next_dim)
        self._outputs = self.known = known
        self._solver = self.solver = _Solver("inferred")
        self.solver.positive = positive
        self._names = (f"{_UNNAMED}{number}" for number in count())

    def _next_dim(self) -> Expr:
        return symbol(next(self._names))

    def _derived(self, node: Node) -> list[Operand]:
        outer, self._names = self._names, (f"{_UNNAMED}{node.id}.{number}" for number in count())
        try:
            return super()._derived(node)
        finally:
            self._names = outer

    def derive(self, nodes: Iterable[NodeId]) -> None:
        for node in filter(None, map(self.graph.get, nodes)):
            if node.outputs or node.subgraphs:
                self.output(node.port())
            else:
                # The sink of a graph can have thousands of inputs, and nothing follows from them.
                self.known[node.id] = []


class InferredShapes:
    """Worked out by the ops' shape rules, with no sample sizes. It assumes that named sizes exceed 1."""

    _known: dict[NodeId, list[Operand]]
    _positive: frozenset[str]

    def __init__(self, graph: Graph, similar: InferredShapes | None = None) -> None:
        """With the shapes of a graph that this one was edited from or into, only the difference is work."""
        self.graph = graph
        known = dict(similar._known) if similar else {}
        derivation = _RepeatableDerivation(graph, known, similar._positive if similar else frozenset())
        due = _outdated(derivation, similar) if similar else None
        if due is None:
            known.clear()
            due = {node.id for node in graph.nodes}
        derivation.derive(sorted(due))
        self._known, self._positive = known, derivation.solver.positive
        self._shown: dict[NodeId, tuple[list[Operand], tuple[InferredTensor, ...]]] = (
            similar._shown if similar else {}
        )
        self._differing = WeakKeyDictionary[InferredShapes, list[NodeId]]()

    def outputs(self, node: NodeId) -> tuple[InferredTensor, ...]:
        """Empty for a node that the graph lacks."""
        if (operands := self._known.get(node)) is None:
            return ()
        if (shown := self._shown.get(node)) is None or shown[0] is not operands:
            shown = self._shown[node] = operands, tuple(map(_inferred, operands))
        return shown[1]

    def differing(self, other: InferredShapes) -> list[NodeId]:
        """The nodes for which the other has other results, or none."""
        if other not in self._differing:
            ours, theirs = self._known, other._known
            suspects = compress(ours, map(is_not, ours.values(), map(theirs.get, ours)))
            self._differing[other] = [node for node in suspects if self.outputs(node) != other.outputs(node)]
        return self._differing[other].copy()


def _outdated(derivation: _RepeatableDerivation, similar: InferredShapes) -> set[NodeId] | None:
    """Derive the edited nodes, and forget all that follows from a result that differs.

    None if that reaches a subgraph, whose shapes depend on its caller.
    """
    graph, known = derivation.graph, derivation.known
    edited = set(graph.differing(similar.graph))
    if not _are_flat(graph, edited):
        return None
    for node in edited:
        known.pop(node, None)
    derivation.derive(sorted(edited))
    pending = []
    for node in edited:
        if node in graph and node in similar._known:
            if _same(known[node], similar._known[node]):
                known[node] = similar._known[node]  # What is drawn from it is remembered by identity.
            else:
                pending.append(node)
    stale: set[NodeId] = set()
    while pending:
        readers = {use.node for use in graph.uses(pending.pop())} - stale
        stale |= readers
        pending += readers
    for node in stale:
        known.pop(node, None)
    return stale if _are_flat(graph, stale) else None


def _are_flat(graph: Graph, nodes: Iterable[NodeId]) -> bool:
    return all(node.scope == ROOT and not node.subgraphs for node in filter(None, map(graph.get, nodes)))


def _same(first: list[Operand], second: list[Operand]) -> bool:
    def facts(each: Operand) -> object:
        value = None if each.value is None else each.value.tolist()
        return each.dtype, each.shape, each.format, each.partial, value, id(each.contents)

    return list(map(facts, first)) == list(map(facts, second))


def _is_named(dim: Expr) -> bool:
    return not any(name.startswith(_UNNAMED) for name in symbols_in(dim)) and not has_placeholder(dim)


def _inferred(operand: Operand) -> InferredTensor:
    def named(dims: Iterable[Expr | None] | None) -> tuple[Expr | None, ...] | None:
        if dims is None:
            return None
        return tuple(dim if dim is not None and _is_named(dim) else None for dim in dims)

    value = operand.value
    is_short = value is not None and value.size <= _MOST_ELEMENTS and value.dtype.kind in "iuO"
    items = elements(value) if value is not None and is_short else operand.partial
    return InferredTensor(operand.dtype, named(operand.shape), named(items))
