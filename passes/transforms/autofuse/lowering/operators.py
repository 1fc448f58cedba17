"""Lowers one operator, given the formulas of its inputs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from passes.ir import Graph, Node, NodeId, Port, dtypes
from passes.ir.tensors import dense_strides
from passes.ops import Call, Invalid, Operand, Unsupported, constant_of
from passes.ops.constants import small_array
from passes.ops.kernel.nested import exact_shape
from passes.ops.onnx_nodes import opset_of
from passes.ops.reductions import reduced_axes
from passes.ops.registry import MISFITS, DimSolver, misfit_text
from passes.ops.symbolic.values import operand
from passes.transforms.autofuse.formulas import Access, Index, Term, identity_index, reindexed
from passes.transforms.autofuse.kernel_nodes import is_blocked, tensor_at
from passes.transforms.autofuse.lowering.rules import POINTWISE, square
from passes.transforms.autofuse.lowering.views import VIEWS, Shape, broadcast_index, index_without_ones

_REDUCES = {
    **{f"Reduce{op}{suffix}": op for op in ("Sum", "Mean", "Max", "Min", "Prod") for suffix in ("", "D")},
    "SquareSumV1": "Sum",
}
_SCALAR_DTYPES = frozenset({"float32", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32"})
_NARROWEST_REDUCED_BYTES = 64
_LONGEST_LIST = 64
"""A larger constant is no list of axes or positions, so its elements are not fetched."""

_FLOATS = ("float16", "float32")
_NUMBERS = (*_FLOATS, "bfloat16", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
_ACCEPTED_DTYPES = {
    **dict.fromkeys(("Exp", "Sqrt", "Rsqrt", "Div", "Erf", "Tanh", "Sigmoid", "Gelu"), _FLOATS),
    **dict.fromkeys(("Ln", "Reciprocal", "TrueDiv", "FloorDiv", "LeakyRelu", "Axpy"), _FLOATS),
    **dict.fromkeys(("Abs", "Relu", "Pow"), (*_FLOATS, "int32")),
    **dict.fromkeys(("Add", "Sub", "Mul", "Neg", "Maximum", "Minimum"), (*_FLOATS, "int32", "int16")),
    **dict.fromkeys(_REDUCES.values(), (*_FLOATS, "bfloat16")),
}


def kind_of(op: str) -> str | None:
    """Pointwise, reduce, slice, transpose or reshape. None if there is no rule."""
    if op in VIEWS:
        return VIEWS[op][0]
    return "reduce" if op in _REDUCES else "pointwise" if op in POINTWISE else None


def kernel_dtype(dtype: str) -> str:
    return "uint8" if dtype == "bool" else dtype


@dataclass(frozen=True, slots=True)
class Formula:
    """One element of a value, in the axes z0, z1..."""

    term: Term
    sizes: Shape
    """Of the axes: the value's shape, or for a reduce that of its input."""
    operators: dict[NodeId, Node] = field(default_factory=dict)
    """Those that it stands for, producers first."""
    loads: int = 0
    loop_ops: int = 0
    """Both are counted as in a tree, where nothing is shared."""

    @property
    def kinds(self) -> set[str | None]:
        return {kind_of(each.op) for each in self.operators.values()}


def lower_operator(
    graph: Graph, node: Node, solver: DimSolver, inlined: Callable[[Port], Formula | None]
) -> tuple[Formula, set[int]]:
    """The formula, and which inputs it reads elements of. Raises `Unsupported` if there is none."""
    try:
        operator = _Operator(graph, node, solver, inlined)
        return operator.formula(), operator.read_inputs
    except (Invalid, *MISFITS) as error:
        raise Unsupported(misfit_text(error)) from None


class _Operator:
    def __init__(
        self, graph: Graph, node: Node, solver: DimSolver, inlined: Callable[[Port], Formula | None]
    ) -> None:
        self._graph = graph
        self._node = node
        self._inlined = inlined
        if len(node.outputs) != 1:
            raise Unsupported(f"it has {len(node.outputs)} outputs, not 1")
        result = node.tensors[0]
        if is_blocked(result):
            raise Unsupported(
                f"its result is stored as {result.format}, and a kernel takes memory to be dense"
            )
        if (shape := exact_shape(result)) is None:
            raise Unsupported("its result has no symbolic shape; infer-symbolic gives one where it can")
        if 0 in shape:
            raise Unsupported("its result is empty")
        self.shape = self._sizes = shape
        self._dtype = kernel_dtype(result.dtype)
        inputs = tuple(map(self._operand, range(len(node.inputs))))
        outputs = (Operand(result.dtype, shape, format=result.origin_format),)
        self.call = Call(node.op, node.attrs, inputs, outputs, solver, opset_of(node))
        self.read_inputs: set[int] = set()
        self._operators: dict[NodeId, Node] = {}
        self._counts: dict[Term, tuple[int, int]] = {}
        """The Loads and the loop ops under each term."""

    def formula(self) -> Formula:
        op = self._node.op
        if op in VIEWS:
            term = self.read(0, VIEWS[op][1](self.call, self.shape))
        else:
            term = self._reduce() if op in _REDUCES else POINTWISE[op](self)
        if term.dtype != self._dtype:
            term = self.apply("Cast", term)
        return Formula(term, self._sizes, {**self._operators, self._node.id: self._node}, *self._counts[term])

    def read(self, index: int, at: Index | None = None) -> Term:
        shape, source = self.call.shape(index), self._node.source(index)
        assert source is not None
        if 0 in shape:
            raise Unsupported(f"its input {index} is empty")
        is_stretched = at is None and shape != self.shape
        formula = self._inlined(source) or self._scalar_input(index) or self._load(source, shape)
        (term,) = reindexed([formula.term], broadcast_index(shape, self.shape) if at is None else at)
        self.read_inputs.add(index)
        self._operators |= formula.operators
        self._counts[term] = formula.loads, formula.loop_ops + is_stretched
        return term

    def apply(self, op: str, *operands: Term, dtype: str | None = None, **attrs: Any) -> Term:
        given = list(dict.fromkeys(each.dtype for each in operands[op == "Where" :]))
        if len(given) > 1:
            raise Unsupported(f"its inputs differ in dtype: {' and '.join(given)}")
        for each in (*given, self._dtype) if op == "Cast" else given:
            if each not in _ACCEPTED_DTYPES.get(op, _NUMBERS):
                raise Unsupported(f"a kernel's {op} does not take {each}")
        term = Term(op, dtype or self._dtype, operands, tuple(attrs.items()), self._node.name)
        counts = [self._counts[each] for each in operands]
        self._counts[term] = sum(loads for loads, _ in counts), sum(ops for _, ops in counts) + 1
        return term

    def scalar(self, value: float) -> Term:
        return self.apply("Scalar", value=_scalar_text(value, self._dtype))

    def _reduce(self) -> Term:
        op, source = self._node.op, self.call.shape(0)
        call = self.call
        if op == "SquareSumV1":
            call = replace(call, op="ReduceSumD", attrs={**call.attrs, "axes": call.attr("axis")})
        folded = frozenset(axis for axis in reduced_axes(call) if source[axis] != 1)
        if folded:
            self._require_wide_rows(source, folded)
            self._sizes = source
        term = self.read(0, identity_index(len(source)) if folded else index_without_ones(source, self.shape))
        term = square(self, term) if op == "SquareSumV1" else term
        if not folded:
            return term
        plain = self.apply(_REDUCES[op], term)
        term = replace(plain, folded=folded)
        self._counts[term] = self._counts[plain]
        return term

    def _require_wide_rows(self, shape: Shape, folded: frozenset[int]) -> None:
        last, rank = shape[-1], len(shape)
        if rank > 1 and isinstance(last, int) and len(folded & {rank - 2, rank - 1}) == 1:
            size = dtypes.size_in_bytes(self.call.dtype(0), last)
            if size is not None and size < _NARROWEST_REDUCED_BYTES:
                raise Unsupported(
                    f"it folds one of the last two dims, and the last has {size} bytes, fewer than "
                    f"{_NARROWEST_REDUCED_BYTES}"
                )

    def _operand(self, index: int) -> Operand | None:
        source, own = self._node.inputs[index]
        if source is None or (own and own.is_absent):
            return None
        tensor = tensor_at(self._graph, source)
        if blocked := next(filter(is_blocked, (tensor, own or tensor)), None):
            raise Unsupported(
                f"its input {index} is stored as {blocked.format}, and a kernel takes memory to be dense"
            )
        if (shape := exact_shape(tensor)) is None:
            raise Unsupported(
                f"its input {index} has no symbolic shape; infer-symbolic gives one where it can"
            )
        if own and (
            own.dtype not in (tensor.dtype, dtypes.UNDEFINED) or exact_shape(own) not in (None, shape)
        ):
            raise Unsupported(f"it describes its input {index} otherwise than the producer does")
        value = small_array(constant_of(self._graph, self._node, index), _LONGEST_LIST)
        if value is None and tensor.symbolic_value is not None:
            value = operand(tensor.dtype, shape, tensor.symbolic_value).value
        return Operand(tensor.dtype, shape, value, (own or tensor).origin_format)

    def _scalar_input(self, index: int) -> Formula | None:
        given, producer = self.call.input(index), self._graph.producer(self._node, index)
        is_constant = constant_of(self._graph, self._node, index) is not None
        if not is_constant or given.value is None or given.shape or given.dtype not in _SCALAR_DTYPES:
            return None
        if producer is None or producer.control_inputs:
            return None
        attrs = (("value", _scalar_text(given.value.item(), given.dtype)),)
        return Formula(Term("Scalar", kernel_dtype(given.dtype), (), attrs, producer.name), (), loop_ops=1)

    def _load(self, source: Port, shape: Shape) -> Formula:
        dtype = kernel_dtype(tensor_at(self._graph, source).dtype)
        if dtype not in _NUMBERS:
            raise Unsupported(f"a kernel does not load {dtype}")
        access = Access(source, dense_strides(shape), identity_index(len(shape)))
        return Formula(
            Term("Load", dtype, origin=self._graph.node(source.node).name, access=access), shape, loads=1
        )


def _scalar_text(value: float, dtype: str) -> str:
    return f"{value:.20e}" if dtypes.describe(dtype).is_float else str(int(value))
