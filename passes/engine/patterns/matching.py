"""Finds the ways in which a pattern meets the graph, and remembers the nearest miss."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from passes._support.wording import count
from passes.engine.patterns.sameness import instead_of, same_attribute, same_tensor
from passes.engine.patterns.terms import (
    Either,
    Literal,
    Named,
    OpCall,
    Output,
    Term,
    Variable,
    heads,
    in_order,
    label,
)
from passes.engine.patterns.values import constant_at
from passes.ir import Graph, Node, NodeId, Port
from passes.ops.signatures import attribute

COMMUTATIVE = frozenset({
    "Add", "AddV2", "Mul", "Maximum", "Minimum", "SquaredDifference", "Equal", "NotEqual",
    "LogicalAnd", "LogicalOr", "BitwiseAnd", "BitwiseOr", "BitwiseXor",
})  # fmt: skip
SYNONYMS = {"Add": ("AddV2",), "Div": ("RealDiv",), "Const": ("Constant",)}

Bindings = Mapping[Term, Any]
"""The port that each term met. For a variable in the place of an attribute, its value."""


class Edge(NamedTuple):
    """An input of one of the pattern's calls, and the node which that call met."""

    call: OpCall
    position: int
    node: Node


@dataclass(frozen=True, slots=True)
class Mismatch:
    """Where a search ended."""

    bindings: Bindings
    term: Term | None
    edge: Edge | None
    """None at an output of the pattern."""
    at: Node | None
    wanted: str
    found: str

    @property
    def met(self) -> int:
        return sum(isinstance(term, OpCall | Literal) for term in self.bindings)


def spellings(op: str) -> tuple[str, ...]:
    return (op, *SYNONYMS.get(op, ()))


def matched_nodes(graph: Graph, bindings: Bindings) -> list[Node]:
    """The nodes that calls met, in list order."""
    ids = {port.node for term, port in bindings.items() if isinstance(term, OpCall)}
    return sorted(map(graph.node, ids), key=graph.place)


class Matcher:
    """Searches backwards from a node, depth first, through every choice and both orders of an Add."""

    def __init__(self, graph: Graph, outputs: Sequence[Term]) -> None:
        self.graph = graph
        self.nearest: Mismatch | None = None
        self._outputs = outputs
        self._nearness = (-1, 0)

    def matches(self, root: Node) -> Iterator[Bindings]:
        """Each match in which this node gives the pattern's first output."""
        for bindings in self._meet_output(self._outputs[0], root, {}):
            yield from self._further_outputs(self._outputs[1:], root, bindings)

    def _meet_output(self, term: Term, node: Node, bindings: Bindings) -> Iterator[Bindings]:
        index = next((each.index for each in (term, *term.parts) if isinstance(each, Output)), 0)
        return self.meet(term, node.port(index), None, bindings)

    def _further_outputs(self, terms: Sequence[Term], root: Node, bindings: Bindings) -> Iterator[Bindings]:
        if not terms:
            yield bindings
            return
        candidates = self._candidates(terms[0], root, bindings)
        if not candidates:
            self.miss(bindings, terms[0], None, None, found="none beside it")
        for node in candidates:
            for extended in self._meet_output(terms[0], node, bindings):
                yield from self._further_outputs(terms[1:], root, extended)

    def _candidates(self, term: Term, root: Node, bindings: Bindings) -> list[Node]:
        """An output that shares a term with what is matched lies a few edges behind that."""
        parts = in_order([term])
        near = {port.node for each in parts if isinstance(port := bindings.get(each), Port)}
        frontier = near
        for _ in range(sum(isinstance(each, OpCall) and each not in bindings for each in parts)):
            frontier = {use.node for each in frontier for use in self.graph.uses(each)} - near
            near = near | frontier
        nodes = sorted(map(self.graph.node, near), key=self.graph.place) or self.graph.nodes_in(root.scope)
        return [node for node in nodes if any(self.may_meet(each, node) for each in heads(term))]

    def may_meet(self, head: Term | None, node: Node) -> bool:
        return node.op in spellings(head.op) if isinstance(head, OpCall) else head is not None

    def meet(
        self, term: Term | None, port: Port | None, edge: Edge | None, bindings: Bindings
    ) -> Iterator[Bindings]:
        """Each way of extending the bindings so that the term meets the port."""
        node = self.graph.node(port.node) if port else None
        choices = heads(term)
        if port is None or node is None or term is None:
            variables = [each for each in choices if isinstance(each, Variable)]
            if port is None and None in choices and not any(map(bindings.get, variables)):
                yield {**bindings, **dict.fromkeys(variables)}
            else:
                self.miss(bindings, term, edge, node)
        elif not any(self.may_meet(each, node) for each in choices):
            self.miss(bindings, term, edge, node)
        elif isinstance(term, Either) and term in bindings and not self.are_same(bindings[term], port):
            self._miss_again(bindings, term, edge, node)
        elif isinstance(term, Either | Named):
            for choice in term.parts:
                if any(self.may_meet(each, node) for each in heads(choice)):
                    yield from ({**each, term: port} for each in self.meet(choice, port, edge, bindings))
        elif isinstance(term, OpCall | Output):
            call, index = (term.call, term.index) if isinstance(term, Output) else (term, 0)
            if port.output == index:
                yield from ({term: port, **each} for each in self._meet_call(call, node, edge, bindings))
            else:
                self.miss(bindings, call, edge, node, f"output {index} of {call.op}", f"output {port.output}")
        else:
            yield from self._meet_leaf(term, port, edge, bindings)

    def _meet_leaf(self, term: Term, port: Port, edge: Edge | None, bindings: Bindings) -> Iterator[Bindings]:
        node = self.graph.node(port.node)
        if isinstance(term, Literal):
            if found := instead_of(term.value, self.graph, port, edge.node if edge else None):
                self.miss(bindings, term, edge, node, f"the constant {label(term)}", found)
                return
        elif term in bindings and bindings[term] is None:
            self.miss(bindings, term, edge, node, f"no {label(term)}, as before")
            return
        elif term in bindings and not self.are_same(bindings[term], port):
            self._miss_again(bindings, term, edge, node)
            return
        yield {term: port, **bindings}

    def _meet_call(
        self, call: OpCall, node: Node, edge: Edge | None, bindings: Bindings
    ) -> Iterator[Bindings]:
        if call in bindings:
            if bindings[call].node == node.id:
                yield bindings
            elif self.are_same(bindings[call], node.port()):
                yield {**bindings, replace(call): node.port()}
            else:
                self._miss_again(bindings, call, edge, node)
        elif (fitted := self.fit(call, node, edge, bindings)) is not None:
            for pairs in self.pairings(call, node):
                yield from self._meet_inputs(call, node, pairs, {**fitted, call: node.port()})

    def fit(self, call: OpCall, node: Node, edge: Edge | None, bindings: Bindings) -> Bindings | None:
        """The bindings with the call's attribute variables, if the node's own properties fit it."""
        if node.subgraphs:
            self.miss(bindings, call, edge, node, found=f"{node.op} with subgraphs")
            return None
        if (has := max((index + 1 for index, _ in node.connected()), default=0)) > len(call.inputs):
            self.miss(
                bindings, call, edge, node, f"{call.op} with {count(len(call.inputs), 'input')}", str(has)
            )
            return None
        if edge is None and node in matched_nodes(self.graph, bindings):
            self.miss(bindings, call, edge, node, f"another {call.op}", f"{node.name} again")
            return None
        for name, wanted in call.attrs.items():
            found = attribute(node, name)
            if isinstance(wanted, Variable):
                bindings = {wanted: found, **bindings}
                wanted = bindings[wanted]
            if not same_attribute(wanted, found):
                seen = f"no attribute {name}" if found is None else f"{name}={found!r}"
                self.miss(bindings, call, edge, node, f"{call.op} with {name}={wanted!r}", seen)
                return None
        return bindings

    def pairings(self, call: OpCall, node: Node) -> list[list[tuple[int, Port | None]]]:
        """Each order in which the call's inputs, by position, may meet the node's."""
        sources = [node.source(index) for index in range(len(call.inputs))]
        can_swap = node.op in COMMUTATIVE and len(set(sources)) == 2
        return [list(enumerate(each)) for each in ((sources, sources[::-1]) if can_swap else (sources,))]

    def _meet_inputs(
        self, call: OpCall, node: Node, pairs: Sequence[tuple[int, Port | None]], bindings: Bindings
    ) -> Iterator[Bindings]:
        if not pairs:
            yield bindings
            return
        position, port = pairs[0]
        for extended in self.meet(call.inputs[position], port, Edge(call, position, node), bindings):
            yield from self._meet_inputs(call, node, pairs[1:], extended)

    def are_same(self, first: Port, second: Port) -> bool:
        return same_tensor(self.graph, first, second)

    def _miss_again(self, bindings: Bindings, term: Term, edge: Edge | None, node: Node) -> None:
        earlier: NodeId = bindings[term].node
        found = node.name if node.id != earlier else "another of its outputs"
        self.miss(bindings, term, edge, node, f"{label(term)} again ({self.graph.node(earlier).name})", found)

    def miss(
        self,
        bindings: Bindings,
        term: Term | None,
        edge: Edge | None,
        at: Node | None,
        wanted: str = "",
        found: str = "",
    ) -> None:
        mismatch = Mismatch(
            bindings, term, edge, at, wanted or label(term), found or (at.op if at else "nothing")
        )
        # Among equals, a wrong detail is nearest, then a wrong op, then a constant or an input.
        is_detail = at is not None and isinstance(term, OpCall) and self.may_meet(term, at)
        is_constant = (
            at is not None and isinstance(term, Literal) and constant_at(self.graph, at.port()) is not None
        )
        nearness = (mismatch.met, 2 if is_detail or is_constant else bool(at and any(at.connected())))
        if nearness > self._nearness:
            self.nearest, self._nearness = mismatch, nearness
