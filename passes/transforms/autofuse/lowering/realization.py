"""Decides which values are stored. A value that is not is inlined: its reader copies its formula."""

from collections.abc import Collection
from dataclasses import dataclass

from passes._support.cancelling import with_checkpoints
from passes._support.wording import count
from passes.engine import Declined
from passes.ir import Graph, Node, NodeId, Port
from passes.ir.order import topological
from passes.ops import Unsupported
from passes.ops.symbolic.solver import HintSolver
from passes.transforms.autofuse.lowering.operators import Formula, kind_of, lower_operator
from passes.transforms.operators._vocabulary import STREAM_LABEL

MOST_LOADS = 4
OPTIONAL_KINDS = ("reduce", "slice", "transpose")
_SCOPE_ATTRIBUTES = ("_disable_autofuse_scope", "_super_kernel_scope")
_LEFT_OUT = (
    "Concat", "Pack", "Split", "Gather", "MatMul", "BatchMatMul", "Conv2D",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Limits:
    kinds: Collection[str]
    """Those of the optional kinds that are switched on."""
    loop_ops: int
    readers: int


class Plan:
    """Visits the operators in topological order, and gives each a formula or a reason why it has none."""

    def __init__(self, graph: Graph, limits: Limits) -> None:
        self.order = topological(graph)
        self.formulas: dict[NodeId, Formula] = {}
        self.stored: dict[NodeId, str] = {}
        """Why each of these values becomes a kernel."""
        self.refusals: dict[NodeId, Declined] = {}
        self.unread: dict[NodeId, list[Port]] = {}
        """The inputs of each operator whose elements its formula does not need."""
        self._graph = graph
        self._limits = limits
        self._solver = HintSolver(graph.header.hints)
        for name in graph.header.hints:
            self._solver.introduce(name)
        for node in with_checkpoints(self.order):
            try:
                self._visit(node)
            except Unsupported as reason:
                self._fall_back(node, str(reason), met=kind_of(node.op) is not None)

    def _visit(self, node: Node) -> None:
        kind = self._allowed_kind(node)
        for source, formula in self._inlinable_inputs(node):
            if kind == "transpose" or (kind == "slice" and "slice" not in formula.kinds):
                self._store(source.node, f"the {kind} {node.name} reads it")
            elif kind == "reduce" and "slice" in formula.kinds:
                self._store(source.node, f"it holds a slice, and the reduce {node.name} reads it")
        formula, read = lower_operator(self._graph, node, self._solver, self._inlined)
        if self._is_too_large(formula):
            self._store_inputs(node, f"the formula of {node.name} would be too large with it")
            formula, read = lower_operator(self._graph, node, self._solver, self._inlined)
            if self._is_too_large(formula):
                raise Unsupported(
                    f"its formula alone has {formula.loop_ops} ops, more than {self._limits.loop_ops}"
                )
        self.formulas[node.id] = formula
        self.unread[node.id] = [source for index, source in node.connected() if index not in read]
        for source in self.unread[node.id]:
            self._store(source.node, f"{node.name} takes it without reading its elements")
        if reason := self._reason_to_store(node, kind, formula):
            self._store(node.id, reason)

    def _allowed_kind(self, node: Node) -> str:
        if (kind := kind_of(node.op)) is None:
            if node.op.startswith(_LEFT_OUT):
                raise Unsupported(
                    f"{node.op} is not lowered here; the original lowers such ops only on request"
                )
            raise Unsupported(f"there is no lowering rule for {node.op}")
        if kind in OPTIONAL_KINDS and kind not in self._limits.kinds:
            raise Unsupported(f"it is a {kind}, and the option {kind} is off")
        if attribute := next((each for each in _SCOPE_ATTRIBUTES if node.attrs.get(each)), None):
            raise Unsupported(f"it has the attribute {attribute}")
        if node.op in ("Fill", "ZerosLike") and any(
            kind_of(each.op) == "reduce" for each in self._graph.consumers(node)
        ):
            raise Unsupported("it only fills a tensor, and a reduce reads that")
        return kind

    def _is_too_large(self, formula: Formula) -> bool:
        return formula.loop_ops > self._limits.loop_ops or (
            formula.loads > MOST_LOADS and len(formula.operators) > 1
        )

    def _reason_to_store(self, node: Node, kind: str, formula: Formula) -> str:
        readers = len(self._graph.uses(node))
        if kind in ("reduce", "transpose"):
            return f"it is the result of a {kind}"
        if readers > self._limits.readers and formula.kinds != {"slice"}:
            return f"{readers} edges read it"
        if node.op == "Exp":
            return "Exp is too costly to compute twice"
        if node.control_inputs or self._graph.control_successors(node):
            return "it has a control edge"
        label = node.attrs.get(STREAM_LABEL)
        if any(each.attrs.get(STREAM_LABEL) != label for each in self._graph.consumers(node)):
            return "a reader has another stream label"
        if formula.loads >= MOST_LOADS:
            return f"its formula has {count(formula.loads, 'Load')}"
        return f"its formula has {formula.loop_ops} ops" if formula.loop_ops == self._limits.loop_ops else ""

    def _inlined(self, source: Port) -> Formula | None:
        return None if source.node in self.stored else self.formulas.get(source.node)

    def _inlinable_inputs(self, node: Node) -> list[tuple[Port, Formula]]:
        return [(source, formula) for _, source in node.connected() if (formula := self._inlined(source))]

    def _store_inputs(self, node: Node, reason: str) -> None:
        for _, source in node.connected():
            self._store(source.node, reason)

    def _store(self, value: NodeId, reason: str) -> None:
        """Makes a kernel of the value, or if that is not worth one, leaves its operator as it is."""
        pending = [(value, reason)]
        while pending:
            value, reason = pending.pop()
            if value in self.stored or value not in self.formulas:
                continue
            node = self._graph.node(value)
            if objection := self._objection(node, self.formulas[value]):
                del self.formulas[value]
                self.refusals[value] = Declined(objection, met=2)
                pending += [(source.node, f"{node.name} stays an operator") for _, source in node.connected()]
            else:
                self.stored[value] = reason

    def _objection(self, node: Node, formula: Formula) -> str:
        if not formula.sizes or (set(formula.sizes) == {1} and "slice" not in formula.kinds):
            return "its kernel would compute a single element"
        is_lone_reshape = node.op == "Reshape" and len(formula.operators) == len(self._graph.uses(node)) == 1
        if formula.kinds == {"reshape"} and not is_lone_reshape:
            return "its kernel would only add or remove dims of size 1"
        return ""

    def _fall_back(self, node: Node, reason: str, met: int) -> None:
        self.refusals[node.id] = Declined(reason, met=int(met))
        self._store_inputs(
            node,
            "it is a result of the graph" if node.op == "NetOutput" else f"{node.name} stays an operator",
        )
