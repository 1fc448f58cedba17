"""The shapes that follow from a written model's inputs. No shape that a node only declares is believed."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import onnx
from onnx import GraphProto, ModelProto, ValueInfoProto

from passes._support.cancelling import with_checkpoints
from passes.files.onnx_model import values
from passes.files.onnx_model.fingerprints import MAX_SHAPING_SIZE
from passes.files.onnx_writer import constants, edges
from passes.files.onnx_writer.declarations import forget_shapes, tensor_types
from passes.files.onnx_writer.scope import ScopeWriter
from passes.formats.names import keeps_order
from passes.ir import Expr, Graph, Input, Node, Port
from passes.ir.order import topological
from passes.ops import Call, Invalid, Operand, Unsupported, apply_rule, stored
from passes.ops.cautious import CautiousSolver
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import is_input_default, opset_of
from passes.ops.placeholders import has_placeholder, unknown_dim
from passes.ops.registry import Dims


def redeclare(model: ModelProto, writer: ScopeWriter) -> None:
    """The onnx package goes first. It stops at another domain's op, where our rules may go on."""
    graph = model.graph
    had_inner = bool(graph.value_info)
    forget_shapes(graph)
    described = GraphProto(output=graph.output).output
    for info in graph.output:
        info.ClearField("type")
    inferred = _inferred_by_onnx(model)
    for info, ours, found in zip_longest(graph.output, described, inferred.output):
        is_found = found and any(kind.elem_type for kind in tensor_types(found.type))
        if is_found or ours.HasField("type"):
            info.type.CopyFrom(found.type if is_found else ours.type)
    if had_inner:
        graph.value_info.extend(inferred.value_info)
    if any(map(_is_open, graph.output)):
        _complete_results(graph, writer)


def _inferred_by_onnx(model: ModelProto) -> GraphProto:
    """Without the names that it makes up for open dims."""
    try:
        inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError, RuntimeError):
        return GraphProto()
    names = values.dim_names(model.graph.input)
    for info in (*inferred.output, *inferred.value_info):
        for dim in (dim for kind in tensor_types(info.type) for dim in kind.shape.dim):
            if dim.dim_param and dim.dim_param not in names:
                dim.ClearField("dim_param")
    return inferred


def _is_open(info: ValueInfoProto) -> bool:
    kind = info.type.tensor_type
    is_whole = kind.HasField("shape") and all(dim.WhichOneof("value") for dim in kind.shape.dim)
    return info.type.HasField("tensor_type") and not is_whole


def _complete_results(graph: GraphProto, writer: ScopeWriter) -> None:
    walk = _Walk(writer.context.graph)
    held = {each.name for each in graph.initializer} | {each.values.name for each in graph.sparse_initializer}
    for node, info in zip(writer.data_nodes(), (i for i in graph.input if i.name not in held), strict=True):
        walk.introduce(node, info)
    walk.run()
    for info, (_, end) in zip(graph.output, writer.results(), strict=True):
        if _is_open(info) and (dims := walk.arriving(end).shape) is not None:
            _complete(info.type.tensor_type, dims, walk.labels)


def _complete(kind: Any, dims: Dims, labels: dict[Expr, str]) -> None:
    if not kind.HasField("shape"):
        kind.shape.SetInParent()
        for _ in dims:
            kind.shape.dim.add()
    for dim, size in zip(kind.shape.dim, dims if len(dims) == len(kind.shape.dim) else (), strict=False):
        if isinstance(size, int) and not dim.WhichOneof("value"):
            dim.dim_value = size
        elif size in labels and not dim.WhichOneof("value"):
            dim.dim_param = labels[size]


class _Walk:
    """Our shape rules over the main graph, concluding only what holds at every size."""

    def __init__(self, graph: Graph) -> None:
        self.labels: dict[Expr, str] = {}
        self._graph, self._solver = graph, CautiousSolver("written")
        self._known: dict[Port, Operand] = {}

    def introduce(self, data: Node, info: ValueInfoProto) -> None:
        dims = self._solver.open(values.declared_tensor(info).shape)
        if dims is not None:
            declared = zip(dims, info.type.tensor_type.shape.dim, strict=True)
            dims = tuple(self._named(dim.dim_param) if dim.dim_param else size for size, dim in declared)
        self._known[data.port()] = Operand(data.tensors[0].dtype, dims)

    def run(self) -> None:
        for node in with_checkpoints(topological(self._graph)):
            if node.outputs and not node.subgraphs and node.port() not in self._known:
                self._known.update(
                    zip(map(node.port, range(len(node.outputs))), self._outputs(node), strict=False)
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
        outputs = tuple(Operand(each.dtype, None, None, each.origin_format) for each in node.tensors)
        try:
            results = apply_rule(Call(node.op, node.attrs, inputs, outputs, self._solver, opset_of(node)))
        except (Unsupported, Invalid):
            return []
        return [
            Operand(each.dtype, each.shape and tuple(map(self._lasting, each.shape)), contents=each.contents)
            for each in results
        ]

    def _lasting(self, dim: Expr) -> Expr:
        """A rule's own placeholders mean something only within its node."""
        return dim if dim in self.labels or not has_placeholder(dim) else self._solver.unknown()
