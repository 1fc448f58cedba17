"""The shapes and small integer values that follow from a graph's inputs, whatever their sizes.

Symbolic inference decides on sample sizes and records guards. A derivation assumes only that the inputs are
not empty and that dims of one name are equal, and it believes no shape that a file declares for an inner
tensor. So a pass may rewrite on its word.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from math import prod

from passes._support.cancelling import checkpoint
from passes.ir import (
    ROOT,
    UNKNOWN_RANK,
    Constant,
    Expr,
    Graph,
    Node,
    NodeId,
    Port,
    Shape,
    Tensor,
    dtypes,
    is_known,
)
from passes.ir.expressions import symbol, symbols_in
from passes.ir.order import scopes_within
from passes.ir.records import updated
from passes.ops import stored
from passes.ops.calls import apply_rule
from passes.ops.cautious import CautiousSolver
from passes.ops.constants import CONSTANT_OPS, PARENT_INDEX, parameters_of
from passes.ops.onnx_nodes import opset_of, replacement_shape
from passes.ops.placeholders import has_placeholder
from passes.ops.registry import Call, Invalid, Operand, Unsupported
from passes.ops.structure import FUSED
from passes.ops.symbolic.control_flow import Arguments, results_of
from passes.ops.symbolic.kernel import KERNELS, Working
from passes.ops.symbolic.partial import with_known_elements
from passes.ops.symbolic.values import MAX_INPUT_ELEMENTS, elements, is_manageable

MAX_NESTING = 25
_UNKNOWN = Operand(dtypes.UNDEFINED, None)


class _Solver(CautiousSolver):
    """Knows that broadcasting a result again with one of its sources changes nothing."""

    def __init__(self, new_dim: Callable[[], Expr]) -> None:
        super().__init__("derived")
        self._new_dim = new_dim
        self._sources: dict[Expr, frozenset[Expr]] = {}
        self._results: dict[frozenset[Expr], Expr] = {}

    def broadcast(self, left: Expr, right: Expr) -> Expr:
        dim = super().broadcast(left, right)
        if not has_placeholder(dim) or has_placeholder(left) or has_placeholder(right):
            return dim
        sources = frozenset().union(*(self._sources.get(each, {each}) for each in (left, right)))
        if sources not in self._results:
            self._results[sources] = self._new_dim()
            self._sources[self._results[sources]] = sources
        return self._results[sources]


class Derivation:
    """Works on demand, and remembers. Set `graph` after edits that keep the meaning of every tensor."""

    def __init__(
        self, graph: Graph, *, trusts_defaults: bool = True, new_dim: Callable[[], Expr] | None = None
    ) -> None:
        """`trusts_defaults`: whether the default of an input counts as a constant."""
        self.graph = graph
        self._trusts_defaults = trusts_defaults
        # No file's name for a dim has a line break.
        names = (f"\n{number}" for number in count())
        self._new_dim = new_dim or (lambda: symbol(next(names)))
        self._solver: CautiousSolver = _Solver(self._new_dim)
        self._varying: set[str] = set()
        self._outputs: dict[NodeId, list[Operand]] = {}
        self._arguments: dict[str, Arguments] = {}
        self._running: list[str] = []

    def output(self, port: Port) -> Operand:
        if port.node not in self._outputs:
            self._derive_up_to(self.graph.node(port.node))
        outputs = self._outputs[port.node]
        return outputs[port.output] if port.output < len(outputs) else _UNKNOWN

    def input(self, node: Node, index: int) -> Operand | None:
        """None for an optional input that is not supplied."""
        source, tensor = node.inputs[index]
        if source is None or (tensor and tensor.is_absent):
            return None
        derived, produced = self.output(source), self.graph.output(source)
        if tensor is None or not isinstance(produced, Tensor):
            return derived
        if is_known(tensor.model_shape) and tensor.model_shape != produced.model_shape:
            # The ends of an edge disagree where a Reshape was removed, and the consumer's end counts.
            derived = Operand(derived.dtype, None if derived.shape is None else tensor.model_shape)
        return updated(derived, format=tensor.origin_format)

    def varies(self, dim: Expr) -> bool:
        """Whether the dim follows the size of an input, or changes in a loop. Others are merely unknown."""
        return not isinstance(dim, int) and symbols_in(dim) <= self._varying

    def new_dim(self, *, varies: bool = False) -> Expr:
        dim = self._new_dim()
        if varies:
            self._varying |= symbols_in(dim)
        return dim

    def through_subgraphs(self, owner: Node, inputs: Arguments, positive: frozenset[str]) -> list[Operand]:
        """The results for inputs that were found otherwise, in which the `positive` symbols are not 0."""
        self._solver.positive |= positive
        self._outputs[owner.id] = results_of(self, owner, inputs)
        return self._outputs[owner.id]

    def call(self, scope: str, arguments: Arguments) -> list[Operand]:
        if scope in self._running or len(self._running) > MAX_NESTING:
            raise Unsupported("its subgraphs are nested too deep")
        for inner in self._forget(scope):
            self._arguments.pop(inner, None)
        self._arguments[scope] = arguments
        self._running.append(scope)
        try:
            results = self._returned(scope)
        finally:
            self._running.pop()
        if len(self.graph.callers(scope)) > 1:
            # What one caller gives says nothing of a subgraph that others call too.
            self._arguments.update(dict.fromkeys(self._forget(scope), ()))
        return results

    def parameters(self, scope: str) -> list[Shape]:
        return [node.tensors[0].shape for node in parameters_of(self.graph, scope)]

    def _returned(self, scope: str) -> list[Operand]:
        """By the owner's outputs, or as listed where one is no output, like the condition of a Loop."""
        sinks = [node for node in self.graph.nodes_in(scope) if node.op == "NetOutput"]
        ports = [(sink, index, each.tensor) for sink in sinks for index, each in enumerate(sink.inputs)]
        results = [self.input(sink, index) or _UNKNOWN for sink, index, _ in ports]
        places = [tensor.attrs.get(PARENT_INDEX) if tensor else None for _, _, tensor in ports]
        by_place = dict(enumerate(results) if None in places else zip(places, results, strict=True))
        return [by_place.get(place, _UNKNOWN) for place in range(len(results))]

    def _forget(self, scope: str) -> list[str]:
        """What was derived in a subgraph and in those that it calls. Returns all of them."""
        scopes = scopes_within(self.graph, [scope])
        for node in (node for each in scopes for node in self.graph.nodes_in(each)):
            self._outputs.pop(node.id, None)
        return scopes

    def _derive_up_to(self, goal: Node) -> None:
        if goal.scope != ROOT and goal.scope not in self._arguments:
            self._arguments[goal.scope] = ()
            for owner in self.graph.callers(goal.scope)[:1]:
                self.output(owner.port())
        # Without recursion, since a model can be thousands of nodes deep.
        pending = [(goal, self._missing_producers(goal))] if goal.id not in self._outputs else []
        self._outputs.setdefault(goal.id, [])
        while pending:
            checkpoint()
            node, producers = pending[-1]
            if (producer := next(producers, None)) is None:
                self._outputs[node.id] = self._derived(pending.pop()[0])
            else:
                self._outputs[producer.id] = []  # What a cycle reads of it.
                pending.append((producer, self._missing_producers(producer)))

    def _missing_producers(self, node: Node) -> Iterator[Node]:
        return (self.graph.node(s.node) for _, s in node.connected() if s.node not in self._outputs)

    def _derived(self, node: Node) -> list[Operand]:
        if not any(node.connected()) and not node.subgraphs:
            return [self._source(node, each) for each in node.tensors]
        inputs = tuple(self.input(node, index) for index in range(len(node.inputs)))
        unknown = [Operand(each.dtype, None, format=each.origin_format) for each in node.tensors]
        with suppress(Unsupported, Invalid):
            if node.subgraphs:
                return results_of(self, node, inputs)
            call = Call(node.op, node.attrs, inputs, tuple(unknown), self._solver, opset_of(node))
            if stored.acts_on_stored(node):
                return [stored.converted(call)]
            if not node.attrs.get(FUSED):
                names: dict[Expr, Expr] = {}
                return [self._kept(each, names) for each in _results(call)]
        return unknown

    def _source(self, node: Node, tensor: Tensor) -> Operand:
        if node.scope != ROOT and node.op == "Data":
            arguments, index = self._arguments.get(node.scope, ()), node.attrs.get(PARENT_INDEX, -1)
            given = arguments[int(index)] if index in range(len(arguments)) else None
            return given or Operand(tensor.dtype, None)
        shape = tensor.model_shape
        if node.op in CONSTANT_OPS:
            replacement = None if self._trusts_defaults else replacement_shape(self.graph, node)
            if replacement is None:
                return constant_operand(node) or _UNKNOWN
            shape = replacement
        if shape == UNKNOWN_RANK:
            return Operand(tensor.dtype, None)
        named = tensor.symbolic_shape or ()
        dims = tuple(
            size if size >= 0 else self._input_dim(named[axis] if axis < len(named) else None)
            for axis, size in enumerate(shape)
        )
        return Operand(tensor.dtype, dims)

    def _input_dim(self, named: Expr | None) -> Expr:
        dim = named if getattr(named, "is_Symbol", False) else self._new_dim()
        self._varying |= symbols_in(dim)
        self._solver.positive |= symbols_in(dim)
        return dim

    def _kept(self, result: Operand, names: dict[Expr, Expr]) -> Operand:
        """With a new symbol for each dim that the rule left open, and no value that rounding could touch."""

        def lasting(dim: Expr) -> Expr:
            if isinstance(dim, int) or (is_manageable(dim) and not has_placeholder(dim)):
                return dim
            return names[dim] if dim in names else names.setdefault(dim, self._new_dim())

        value, contents = result.value, result.contents
        if value is not None and not _is_exact(result):
            value = None
        if contents:
            contents = replace(contents, items=tuple(self._kept(each, names) for each in contents.items))
        shape = None if result.shape is None else tuple(map(lasting, result.shape))
        return Operand(result.dtype, shape, value, result.format, result.partial, contents)


def constant_operand(node: Node) -> Operand | None:
    """Its shape, and its elements if they are few: a weight is never fetched."""
    tensor, constant = node.tensors[0], node.attrs.get("value")
    if not isinstance(constant, Constant):
        return Operand(tensor.dtype, tensor.model_shape) if is_known(tensor.model_shape) else None
    shape = tensor.model_shape if is_known(tensor.model_shape) else constant.shape
    is_readable = tensor.format == tensor.origin_format and prod(shape) == constant.size <= MAX_INPUT_ELEMENTS
    value = constant.array() if is_readable else None
    if value is not None and value.dtype.kind in "OSUc":
        value = None
    return Operand(tensor.dtype, shape, None if value is None else value.reshape(shape))


def _results(call: Call) -> list[Operand]:
    if kernel := KERNELS.get(call.op):
        with suppress(Unsupported, Invalid, ArithmeticError, TypeError, ValueError):
            return kernel.compute(call, Working(corrected=True))
    return with_known_elements(call, [updated(each, value=None) for each in apply_rule(call)])


def _is_exact(result: Operand) -> bool:
    """Floats are left to constant folding, which rounds as the op does. So are integers that wrap round."""
    if result.value is None or result.value.size > MAX_INPUT_ELEMENTS:
        return False
    if result.value.dtype.kind in "iub":
        return True
    items = elements(result.value) if result.dtype in ("int32", "int64") else []
    return any(not isinstance(each, int) for each in items) and all(map(is_manageable, items))
