"""Works out the symbols of a whole graph without editing it, so that it can start again on better hints."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import prod

from passes.ir import (
    UNKNOWN_RANK,
    Graph,
    Guard,
    Input,
    Node,
    NodeId,
    Port,
    Tensor,
    dtypes,
    is_known,
)
from passes.ir.expressions import symbol
from passes.ir.order import scopes_within, topological
from passes.ir.records import updated
from passes.ops import Call, Invalid, Operand, Unsupported
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import opset_of
from passes.ops.onnx_only.blocked import is_nchwc
from passes.ops.stored import acts_on_stored
from passes.ops.structure import FUSED, GRAPH_INPUTS
from passes.ops.symbolic import Answer, Answerer, HintSolver, static_answer
from passes.ops.symbolic.derivation import Derivation, constant_operand
from passes.ops.symbolic.values import MAX_INPUT_ELEMENTS, elements, is_constant, operand
from passes.transforms.operators.infer_symbolic.inputs import GraphInput, named_symbols

MAX_ATTEMPTS = 8
_NOT_DERIVED = "its shape does not follow from the inputs of the subgraph"


@dataclass(frozen=True, slots=True)
class Visit:
    """One node: what it was given and what came of it."""

    node: Node
    inputs: tuple[Operand | None, ...]
    answer: Answer


class Inference:
    """One attempt, producers first, up to the end or to the first failure."""

    def __init__(self, graph: Graph, solver: HintSolver, answerer: Answerer) -> None:
        self.solver = solver
        self.constants: list[tuple[Node, Operand]] = []
        self.visits: list[Visit] = []
        self.guards: dict[NodeId, list[Guard]] = {}
        self.failure: tuple[Node, str] | None = None
        self._graph = graph
        self._answerer = answerer
        self._known: dict[Port, Operand] = {}

    def run(self, inputs: Sequence[GraphInput], visit: Callable[[Node], None]) -> None:
        for each in inputs:
            with self._recording(each.node):
                self._introduce(each)
        for node in topological(self._graph):
            visit(node)
            if node.op in GRAPH_INPUTS or node.op == "NetOutput" or not node.outputs:
                continue
            try:
                with self._recording(node):
                    self._infer(node)
            except Invalid as error:
                self.failure = node, str(error)
                return

    def resolved(self, each: Operand) -> Operand:
        """With its expressions simplified by the equalities recorded so far."""
        if each.shape is None:
            return each
        shape = tuple(map(self.solver.resolve, each.shape))
        if each.value is None or (each.value.dtype != object and shape == each.shape):
            return each if shape == each.shape else replace(each, shape=shape)
        items = list(map(self.solver.resolve, elements(each.value)))
        fits = not is_constant(shape) or prod(shape) == len(items)
        return operand(each.dtype, shape, items if fits else None)

    @contextmanager
    def _recording(self, node: Node) -> Iterator[None]:
        self.solver.turn_to(node.name)
        first = len(self.solver.guards)
        yield
        self.guards[node.id] = self.solver.guards[first:]

    def _introduce(self, each: GraphInput) -> None:
        if each.operand is None:
            return
        shape = each.operand.shape or ()
        if each.rank_symbol:
            self.solver.pin(each.rank_symbol, len(shape))
        for name in each.dim_symbols:
            self.solver.introduce(name, is_batch=len(shape) > 1 and shape[0] == symbol(name))
        for name in each.value_symbols:
            self.solver.introduce(name, is_dim=False)
        self._known[each.node.port()] = each.operand

    def _infer(self, node: Node) -> None:
        if node.op in CONSTANT_OPS and (constant := constant_operand(node)):
            self._known[node.port()] = constant
            self.constants.append((node, constant))
            return
        inputs = tuple(map(self._operand, node.inputs))
        answer = self._answer(node, inputs)
        answer = replace(answer, outputs=tuple(map(self.resolved, answer.outputs)))
        for index, output in enumerate(answer.outputs):
            for dim in output.shape or ():
                self.solver.require_size(dim)
            self._known[node.port(index)] = output
        self.visits.append(Visit(node, inputs, answer))

    def _answer(self, node: Node, inputs: tuple[Operand | None, ...]) -> Answer:
        if node.subgraphs and not self._answerer.carry_values:
            return Answer(None, obstacles=("it has subgraphs",))
        if obstacle := _why_unsupported(node):
            return Answer(None, obstacles=(obstacle,))
        call = Call(
            node.op, node.attrs, inputs, tuple(map(_declared, node.tensors)), self.solver, opset_of(node)
        )
        if node.subgraphs:
            return self._through_subgraphs(node, call)
        if node.attrs.get(FUSED):
            return static_answer(call, f"it stands for several fused ops, of which {node.op} is only one")
        if acts_on_stored(node):
            return static_answer(call, "it rearranges stored data, which says nothing of the origin shape")
        constants = {
            at for at, source in node.connected() if self._graph.node(source.node).op in CONSTANT_OPS
        }
        return self._answerer.answer(call, constants)

    def _through_subgraphs(self, owner: Node, call: Call) -> Answer:
        """They may not run at all, so nothing in them may add a guard."""
        derivation = Derivation(self._graph, new_dim=self.solver.data_dim)
        positive = frozenset(name for name, hint in self.solver.hints.items() if hint > 0)
        try:
            outputs = derivation.through_subgraphs(owner, call.inputs, positive)
        except Unsupported as obstacle:
            return static_answer(call, str(obstacle))
        for scope in scopes_within(self._graph, owner.subgraphs):
            for node in filter(lambda each: each.outputs, topological(self._graph, scope)):
                found = tuple(derivation.output(node.port(index)) for index in range(len(node.outputs)))
                is_found = any(each.shape is not None for each in found)
                answer = Answer("derivation", found) if is_found else Answer(None, (), (_NOT_DERIVED,))
                self.visits.append(Visit(node, (), answer))
        if any(each.shape is None for each in outputs) and (declared := static_answer(call)).source:
            return replace(declared, obstacles=("its subgraphs do not tell every result's shape",))
        return Answer("derivation", tuple(outputs))

    def _operand(self, port: Input) -> Operand | None:
        if port.source is None or (port.tensor and port.tensor.is_absent):
            return None
        described = port.tensor or Tensor(dtypes.UNDEFINED, UNKNOWN_RANK)
        if (known := self._known.get(port.source)) is None:
            return Operand(described.dtype, None, format=described.origin_format)
        if known.value is not None and known.value.size > MAX_INPUT_ELEMENTS:
            known = replace(known, value=None)
        return updated(self.resolved(known), format=described.origin_format)


def infer_symbols(
    graph: Graph,
    inputs: Sequence[GraphInput],
    hints: Mapping[str, int],
    answerer: Answerer,
    visit: Callable[[Node], None],
) -> Inference:
    """Try again while default hints are to blame for a failure. Gives the attempt that got furthest."""
    attempts: list[Inference] = []
    for start in _starting_guesses(inputs):
        guesses: Mapping[str, int] | None = start
        for _ in range(MAX_ATTEMPTS):
            attempt = Inference(graph, HintSolver(hints, named_symbols(graph), guesses), answerer)
            attempt.run(inputs, visit)
            if attempt.failure is None:
                return attempt
            attempts.append(attempt)
            if (guesses := attempt.solver.better_guesses()) is None:
                break
        if attempt.solver.hints.keys() <= hints.keys():
            break
    return max(attempts, key=lambda attempt: len(attempt.visits))


def _starting_guesses(inputs: Sequence[GraphInput]) -> Iterator[dict[str, int]]:
    """The usual sizes, and then ever smaller ones: a table of positions may be too short for 224."""
    names = list(dict.fromkeys(name for each in inputs for name in (*each.dim_symbols, *each.value_symbols)))
    yield {}
    for first, step in ((8, 8), (2, 1), (2, 0)):
        yield {name: first + step * index for index, name in enumerate(names)}


def _why_unsupported(node: Node) -> str:
    for index, _ in node.connected():
        tensor = node.inputs[index].tensor
        if tensor and not tensor.is_absent and tensor.format != tensor.origin_format and not is_nchwc(tensor):
            return (
                f"input {index} is stored as {tensor.format}, not in its origin format {tensor.origin_format}"
            )
    return ""


def _declared(tensor: Tensor) -> Operand:
    return Operand(
        tensor.dtype, tensor.model_shape if is_known(tensor.model_shape) else None, None, tensor.origin_format
    )
