"""Our shape rules over a whole graph, from its inputs alone, concluding only what holds at every size."""

from collections.abc import Iterable, Mapping, Sequence

from onnx import ValueInfoProto

from passes._support.cancelling import with_checkpoints
from passes.files.onnx_model import values
from passes.files.onnx_model.fingerprints import MAX_SHAPING_SIZE
from passes.files.onnx_writer import constants, edges
from passes.formats.names import keeps_order
from passes.ir import NO_ATTRS, ROOT, Expr, Graph, Input, Node, Port, dtypes
from passes.ir.order import topological
from passes.ops import Call, Invalid, Operand, Unsupported, apply_rule, stored
from passes.ops.alternatives import common
from passes.ops.cautious import CautiousSolver
from passes.ops.constants import CAPTURED, CONSTANT_OPS, PARENT_INDEX
from passes.ops.onnx_nodes import is_input_default, opset_of
from passes.ops.placeholders import has_placeholder, unknown_dim
from passes.ops.structure import GRAPH_INPUTS, is_call
from passes.ops.symbolic import Answerer

_MAX_TURNS = 4


def _is_fixed(operand: Operand) -> bool:
    return operand.shape is not None and all(isinstance(dim, int) for dim in operand.shape)


class ShapeWalk:
    """`sizes` binds some of the inputs' named dims, by their labels."""

    def __init__(
        self, graph: Graph, inputs: Iterable[tuple[Node, ValueInfoProto]], sizes: Mapping[str, int] = NO_ATTRS
    ) -> None:
        self.labels: dict[Expr, str] = {}
        self._graph, self._solver = graph, CautiousSolver("written")
        self._known: dict[Port, Operand] = {}
        for data, info in inputs:
            dims = self._solver.open(values.declared_tensor(info).shape)
            if dims is not None:
                labels = (dim.dim_param for dim in info.type.tensor_type.shape.dim)
                dims = tuple(
                    sizes.get(label) or self._named(label) if label else size
                    for size, label in zip(dims, labels, strict=True)
                )
            self._known[data.port()] = Operand(data.tensors[0].dtype, dims)
        self._run(ROOT)

    def _run(self, scope: str) -> None:
        for node in with_checkpoints(topological(self._graph, scope)):
            if node.outputs and node.op not in GRAPH_INPUTS:
                found = self._outputs(node)
                for index, tensor in enumerate(node.tensors):
                    self._known[node.port(index)] = (
                        found[index] if index < len(found) else Operand(tensor.dtype, None)
                    )

    def arriving(self, end: Input) -> Operand:
        assert end.source is not None
        produced = self._graph.node(end.source.node).tensors[end.source.output]
        known = self._known.get(end.source)
        if known is None or edges.converts(produced, end.tensor) or not keeps_order(produced):
            return Operand(produced.dtype, None)
        layout = (end.tensor or produced).origin_format
        return Operand(known.dtype, known.shape, known.value, layout, contents=known.contents)

    def _named(self, label: str) -> Expr:
        self.labels[dim := unknown_dim(f"named {label}")] = label
        return dim

    def _outputs(self, node: Node) -> Sequence[Operand]:
        if node.op in CONSTANT_OPS:
            value = constants.value_of(node)
            is_argument = value.size <= MAX_SHAPING_SIZE and not is_input_default(node)
            return [Operand(value.dtype, value.shape, value.array() if is_argument else None)]
        if stored.acts_on_stored(node):
            return []
        inputs = tuple(self.arriving(end) if end.source else None for end in node.inputs)
        if node.subgraphs:
            return self._through_bodies(node, inputs)
        outputs = tuple(Operand(each.dtype, None, None, each.origin_format) for each in node.tensors)
        call = Call(node.op, node.attrs, inputs, outputs, self._solver, opset_of(node))
        try:
            # Where all dims are numbers, the symbolic kernels follow shape arithmetic exactly.
            if (
                all(map(_is_fixed, filter(None, inputs)))
                and (answer := Answerer(corrected=True).answer(call)).source
            ):
                return answer.outputs
            results = apply_rule(call)
        except (Unsupported, Invalid):
            return []
        return [
            Operand(each.dtype, each.shape and tuple(map(self._lasting, each.shape)), contents=each.contents)
            for each in results
        ]

    def _through_bodies(self, node: Node, inputs: Sequence[Operand | None]) -> Sequence[Operand]:
        if node.op == "onnx.Loop":
            return self._loop(node, inputs)
        if node.op != "If" and not is_call(node):
            return []
        branches = [self._body(scope, inputs) for scope in node.subgraphs]
        return [common(each, self._solver.unknown) for each in zip(*branches, strict=False)]

    def _loop(self, node: Node, inputs: Sequence[Operand | None]) -> Sequence[Operand]:
        """What is known of the state shrinks until a further turn changes nothing."""
        (scope,) = node.subgraphs
        end = sum(each.op == "Data" and not each.attrs.get(CAPTURED) for each in self._graph.nodes_in(scope))
        state = [
            Operand(each.dtype, each.shape) if each else Operand(dtypes.UNDEFINED, None)
            for each in inputs[2:end]
        ]
        for _ in range(_MAX_TURNS):
            results = self._body(scope, [None, None, *state, *inputs[end:]])[1:]
            merged = [common(pair, self._solver.unknown) for pair in zip(state, results, strict=False)]
            if list(map(self._certain, merged)) == list(map(self._certain, state)):
                return [*merged, *map(self._stacked, results[len(state) :])]
            state = merged
        return []

    def _certain(self, each: Operand) -> list[Expr | None] | None:
        """Its dims that are numbers or have names."""
        return (
            None
            if each.shape is None
            else [dim if isinstance(dim, int) or dim in self.labels else None for dim in each.shape]
        )

    def _stacked(self, row: Operand) -> Operand:
        """Only the rank: after no turn at all, a runtime makes each dim 0 that the body leaves open."""
        return Operand(
            row.dtype, None if row.shape is None else self._solver.open((-1,) * (len(row.shape) + 1))
        )

    def _body(self, scope: str, inputs: Sequence[Operand | None]) -> list[Operand]:
        nodes = self._graph.nodes_in(scope)
        for data in (each for each in nodes if each.op == "Data"):
            index = data.attrs.get(PARENT_INDEX, -1)
            given = inputs[index] if index in range(len(inputs)) else None
            self._known[data.port()] = given or Operand(data.tensors[0].dtype, None)
        self._run(scope)
        return [self.arriving(end) for sink in nodes if sink.op == "NetOutput" for end in sink.inputs]

    def _lasting(self, dim: Expr) -> Expr:
        """A rule's own placeholders mean something only within its node."""
        return dim if dim in self.labels or not has_placeholder(dim) else self._solver.unknown()
