"""Where symbols start: the dims of the graph's inputs, and the elements of those on the host."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from math import prod

from passes._support.errors import PipelineError
from passes.engine import PassFailed
from passes.ir import ROOT, UNKNOWN_RANK, Expr, Graph, Node, Tensor, dtypes
from passes.ir.expressions import symbol, symbols_in
from passes.ops import Operand
from passes.ops.structure import GRAPH_INPUTS
from passes.ops.symbolic.values import MAX_INPUT_ELEMENTS, elements, is_constant, items_text, operand

_SHAPE_READERS = ("Shape", "ShapeN", "Size", "Rank")
_DECIDING_INPUTS = {
    **dict.fromkeys(("Fill", "Split", "Concat"), slice(1)),
    "ConcatV2": slice(-1, None),
    "GatherV2": slice(2, None),
    "Range": slice(None),
    **dict.fromkeys(("Pad", "PadV2", "PadV3", "MirrorPad", "onnx.Pad", "onnx.OneHot"), slice(1, 2)),
    **dict.fromkeys(
        (
            "Reshape", "Expand", "BroadcastTo", "Tile", "Transpose", "ExpandDims", "SqueezeV3", "UnsqueezeV3",
            "Slice", "StridedSlice", "StridedSliceV2", "StridedSliceV3", "SplitV", "onnx.Resize",
            "ReduceProd", "ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceAll", "ReduceAny",
        ),
        slice(1, None),
    ),
}  # fmt: skip
"""By op, the inputs whose contents decide the shape of its output."""


@dataclass(frozen=True, slots=True)
class GraphInput:
    node: Node
    operand: Operand | None
    """None if the input is skipped."""
    remark: str = ""
    """Why it is skipped, or why it has no value although it is on the host."""
    rank_symbol: str | None = None

    @property
    def dim_symbols(self) -> list[str]:
        return _names(self.operand.shape or ()) if self.operand else []

    @property
    def value_symbols(self) -> list[str]:
        return (
            [] if self.operand is None or self.operand.value is None else _names(elements(self.operand.value))
        )

    @property
    def symbols(self) -> list[str]:
        return [*filter(None, [self.rank_symbol]), *self.dim_symbols, *self.value_symbols]


def data_nodes(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes_in(ROOT) if node.op in GRAPH_INPUTS and node.outputs]


def named_symbols(graph: Graph) -> set[str]:
    """The symbols that the Data nodes come with."""
    tensors = (node.tensors[0] for node in data_nodes(graph))
    return {
        name
        for each in tensors
        for name in _names((*(each.symbolic_shape or ()), *(each.symbolic_value or ())))
    }


def graph_inputs(graph: Graph, ranks: Mapping[str, int], host: Collection[str]) -> list[GraphInput]:
    """Each Data node in turn, dims left to right. Fresh symbols avoid the names that are in use."""
    pinned = _rank_symbols(graph)
    taken = named_symbols(graph) | set(pinned.values())
    fresh = (name for number in count() if (name := f"s{number}") not in taken)
    inputs = (
        _read(graph, node, ranks.get(node.name), node.name in host, fresh) for node in data_nodes(graph)
    )
    return [replace(each, rank_symbol=pinned.get(each.node.name, each.rank_symbol)) for each in inputs]


def _rank_symbols(graph: Graph) -> dict[str, str]:
    """By input, the symbol that an earlier run spent on its rank, where its dims still rest on that."""
    ranks = {
        node.name: len(tensor.symbolic_shape)
        for node in data_nodes(graph)
        if (tensor := node.tensors[0]).shape == UNKNOWN_RANK and tensor.symbolic_shape is not None
    }
    return {
        guard.node: name
        for guard in graph.header.guards
        if guard.asserted and guard.relation == "==" and guard.right == ranks.get(guard.node)
        for name in symbols_in(guard.left)
    }


def _read(graph: Graph, node: Node, rank: int | None, is_on_host: bool, fresh: Iterator[str]) -> GraphInput:
    tensor = node.tensors[0]
    if tensor.shape != tensor.model_shape:
        stored, origin = items_text(tensor.shape), items_text(tensor.model_shape)
        return GraphInput(node, None, f"its stored shape {stored} is not its origin shape {origin}")
    dims, rank_symbol = _declared_dims(node, tensor), None
    if dims is None:
        if rank is None:
            return GraphInput(
                node, None, f"its rank is unknown; give it with the option ranks={node.name}=RANK"
            )
        dims, rank_symbol = (-1,) * rank, next(fresh)
    if rank not in (None, len(dims)):
        raise PipelineError(f"{node.name} has rank {len(dims)}, not {rank}.")
    shape = tuple(symbol(next(fresh)) if isinstance(dim, int) and dim < 0 else dim for dim in dims)
    items, remark = tensor.symbolic_value, ""
    if items is None and is_on_host and not (remark := _why_no_value(graph, node, shape)):
        items = tuple(symbol(next(fresh)) for _ in range(prod(shape)))
    if items is not None and is_constant(shape) and len(items) != prod(shape):
        raise PassFailed(
            f"its symbolic value {items_text(items)} does not fill its shape {items_text(shape)}", node
        )
    return GraphInput(node, operand(tensor.dtype, shape, items), remark, rank_symbol)


def _declared_dims(node: Node, tensor: Tensor) -> tuple[Expr, ...] | None:
    given = tensor.symbolic_shape
    if tensor.shape == UNKNOWN_RANK:
        return given
    if given is not None and len(given) != len(tensor.shape):
        raise PassFailed(
            f"its symbolic shape {items_text(given)} and its shape {items_text(tensor.shape)} differ in rank",
            node,
        )
    return tensor.shape if given is None else given


def _why_no_value(graph: Graph, node: Node, shape: tuple[Expr, ...]) -> str:
    if not dtypes.describe(dtype := node.tensors[0].dtype).is_integer:
        return f"it holds {dtype}, not integers"
    if not is_constant(shape) or prod(shape) > MAX_INPUT_ELEMENTS:
        return f"its shape {items_text(shape)} is not one of at most {MAX_INPUT_ELEMENTS} elements"
    return "" if _decides_a_shape(graph, node) else "its contents decide no shape"


def _decides_a_shape(graph: Graph, data: Node) -> bool:
    due, seen = [data.id], {data.id}
    while due:
        for use in graph.uses(due.pop()):
            consumer = graph.node(use.node)
            if use.input in range(len(consumer.inputs))[_DECIDING_INPUTS.get(consumer.op, slice(0))]:
                return True
            if consumer.id not in seen and consumer.op not in _SHAPE_READERS:
                seen.add(consumer.id)
                due.append(consumer.id)
    return False


def _names(exprs: Iterable[Expr]) -> list[str]:
    return list(dict.fromkeys(name for expr in exprs for name in sorted(symbols_in(expr))))
