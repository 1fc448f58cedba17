"""The original's rules of matching, as a variant of the engine's matcher."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from passes import ir
from passes.engine.patterns.matching import Bindings, Edge, Matcher, matched_nodes
from passes.engine.patterns.sameness import same_attribute
from passes.engine.patterns.terms import OpCall, Output, Term, Variable, heads, in_order, numbers_text
from passes.ir.order import topological
from passes.ops.constants import CONSTANT_OPS
from passes.ops.signatures import SIGNATURES, attribute
from passes.plugins.ge.declaring import NodeIo, Pattern, PatternMatcherConfig
from passes.plugins.ge.enums import NamesWhatItLacks
from passes.plugins.ge.handles import Host, Node


class InvalidPattern(Exception):
    pass


@dataclass(frozen=True, eq=False)
class PatternNode(OpCall):
    """A call, with the node of the pattern's graph that it was made from."""

    node: ir.Node = field(kw_only=True)


class Compiled:
    """A pattern's graph as terms of the engine."""

    def __init__(self, pattern: Pattern) -> None:
        graph, lines = pattern._graph._graph, pattern._graph._host.lines
        self.name, self.captures = graph.name, pattern._captures
        self.terms: dict[ir.NodeId, Term] = {}
        self.outputs: list[Term] = []
        for node in topological(graph):
            _vet(node)
            inputs = tuple(self._term(source) for _, source in node.connected())
            if node.op == "NetOutput":
                self.outputs += inputs
            elif node.op == "Data":
                self.terms[node.id] = Variable(node.name)
            else:
                self.terms[node.id] = PatternNode(node.op, inputs, node.attrs, lines.get(node.id), node=node)
        if not self.outputs or any(isinstance(each, Variable) for each in self.outputs):
            raise InvalidPattern("it has no output that comes from an op")
        used = in_order(self.outputs)
        placeholders = sorted(
            (node for node in graph.nodes if node.op == "Data"), key=lambda node: node.attrs["index"]
        )
        self.inputs = [self.terms[node.id] for node in placeholders if self.terms[node.id] in used]

    def _term(self, port: ir.Port) -> Term:
        term = self.terms[port.node]
        return (
            Output(term, port.output, port.output + 1) if port.output and isinstance(term, OpCall) else term
        )


def _vet(node: ir.Node) -> None:
    signature = SIGNATURES.get(node.op)
    if node.control_inputs:
        raise InvalidPattern(f"{node.name} has a control edge")
    if signature and any(each.endswith("*") for each in (*signature.inputs, *signature.outputs)):
        raise InvalidPattern(f"{node.op} has a dynamic input or output")


class OriginalMatcher(Matcher):
    """Nothing commutes, no op has a synonym, and a Const is a node like any other."""

    def __init__(
        self, graph: ir.Graph, pattern: Compiled, config: PatternMatcherConfig, corrected: bool
    ) -> None:
        super().__init__(graph, pattern.outputs)
        self._config, self._corrected = config, corrected
        self._ends = {head for each in pattern.outputs for head in heads(each)}

    def may_meet(self, head: Term | None, node: ir.Node) -> bool:
        if not isinstance(head, OpCall):
            return True
        if head.op in CONSTANT_OPS or node.op in CONSTANT_OPS:
            return head.op in CONSTANT_OPS and node.op in CONSTANT_OPS
        ignores_op = self._config.is_enable_ir_attr_match() and head not in self._ends and not self._corrected
        return head.op == node.op or (ignores_op and _declared(head.op) == _declared(node.op))

    def are_same(self, first: ir.Port, second: ir.Port) -> bool:
        return first == second if self._corrected else first.node == second.node

    def fit(self, call: OpCall, node: ir.Node, edge: Edge | None, bindings: Bindings) -> Bindings | None:
        for wanted, found in self._misfits(call, node, bindings):
            self.miss(bindings, call, edge, node, wanted, found)
            return None
        return bindings

    def _misfits(self, call: OpCall, node: ir.Node, bindings: Bindings) -> Iterator[tuple[str, str]]:
        assert isinstance(call, PatternNode)
        if call.op in CONSTANT_OPS:
            wanted, found = call.attrs.get("value"), node.attrs.get("value")
            if self._config.is_enable_const_value_match() and wanted != found:
                yield f"the constant {_constant_text(wanted)}", _constant_text(found)
            return
        own, theirs = _ports(call.node), _ports(node)
        if len(own) != len(theirs) or (self._corrected and own != theirs):
            yield f"{call.op} with the inputs {own}", f"the inputs {theirs}"
        if self._corrected and node in matched_nodes(self.graph, bindings):
            yield f"another {call.op}", f"{node.name} again"
        if self._config.is_enable_ir_attr_match():
            for name in _declared(call.op) if call.op in SIGNATURES else call.attrs:
                wanted, found = attribute(call.node, name), attribute(node, name)
                if not same_attribute(wanted, found):
                    yield f"{call.op} with {name}={wanted!r}", f"{name}={found!r}"

    def pairings(self, call: OpCall, node: ir.Node) -> list[list[tuple[int, ir.Port | None]]]:
        return [list(enumerate([source for _, source in node.connected()][: len(call.inputs)]))]

    def faults(self, bindings: Bindings) -> Iterator[str]:
        """What the original overlooks in this match."""
        met: dict[ir.NodeId, OpCall] = {}
        for call, port in bindings.items():
            if not isinstance(call, PatternNode) or call.op in CONSTANT_OPS:
                continue
            node = self.graph.node(port.node)
            if call.op != node.op:
                yield f"Attribute matching skips inner ops: {call.op} meets the {node.op} {node.name}."
            if (own := _ports(call.node)) != (theirs := _ports(node)):
                yield f"The inputs {own} of {call.op} are paired with the inputs {theirs} of {node.name}."
            if met.setdefault(node.id, call) is not call:
                yield f"Two nodes of the pattern meet the one node {node.name}."
            for term, (_, source) in zip(call.inputs, node.connected(), strict=False):
                if isinstance(term, Variable) and bindings[term] != source:
                    yield f"{term.name} meets two different outputs of {self.graph.node(source.node).name}."


def _declared(op: str) -> tuple[str, ...]:
    return tuple(SIGNATURES[op].attrs) if op in SIGNATURES else (op,)


def _ports(node: ir.Node) -> list[int]:
    return [index for index, _ in node.connected()]


def _constant_text(value: object) -> str:
    if not isinstance(value, ir.Constant) or (array := value.array()) is None:
        return "a constant without values"
    return f"{value.dtype} {numbers_text(array)}"


class MatchResult(NamesWhatItLacks):
    def __init__(self, host: Host, pattern: Compiled, bindings: Bindings) -> None:
        self._host, self._pattern, self._bindings = host, pattern, bindings
        self._nodes = matched_nodes(host.edit.graph, bindings)
        self._inputs: list[ir.Port] = [bindings[each] for each in pattern.inputs]
        self._outputs: list[ir.Port] = [bindings[each] for each in pattern.outputs]
        self._is_valid = True

    def __str__(self) -> str:
        return f"{self._pattern.name}: {', '.join(node.name for node in self._nodes)}"

    def get_pattern_graph_name(self) -> str:
        return self._pattern.name

    def get_matched_nodes(self) -> list[Node]:
        self._require_valid()
        inside, ordered = {node.id: node for node in self._nodes}, dict[ir.NodeId, None]()

        def place(node: ir.Node) -> None:
            for _, source in node.connected():
                if source.node in inside and source.node not in ordered:
                    place(inside[source.node])
            ordered[node.id] = None

        for each in self._nodes:
            place(each)
        return [Node(self._host, inside[each]) for each in ordered]

    def get_captured_tensor(self, capture_index: int) -> NodeIo:
        self._require_valid()
        captures = self._pattern.captures
        capture = captures[capture_index] if 0 <= capture_index < len(captures) else None
        term = self._pattern.terms.get(capture.node) if capture else None
        if capture is None or term is None or term not in self._bindings:
            raise RuntimeError(f"{self._pattern.name} has captured no tensor {capture_index}")
        port = self._bindings[term]
        node = self._host.edit.graph.node(port.node)
        if capture.meant != capture.output and not self._host.corrected:
            self._host.report(
                "warning", node, f"capture_tensor takes its output 0, and not the holder's {capture.meant}."
            )
        index = (
            port.output
            if isinstance(term, Variable)
            else capture.meant
            if self._host.corrected
            else capture.output
        )
        return NodeIo(Node(self._host, node), index)

    def _require_valid(self) -> None:
        if not self._is_valid:
            raise RuntimeError("A MatchResult is valid only during the hook that it is given to")
