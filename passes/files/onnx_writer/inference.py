"""The shapes that follow from a written model's inputs. No shape that a node only declares is believed."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import onnx
from onnx import GraphProto, ModelProto, ValueInfoProto

from passes.files.onnx_model import scopes, values
from passes.files.onnx_writer import constants, edges
from passes.files.onnx_writer.declarations import forget_shapes, tensor_types
from passes.files.onnx_writer.scope import ScopeWriter
from passes.formats.names import keeps_order
from passes.ir import NO_ATTRS, UNKNOWN_DIM, UNKNOWN_RANK, Expr, Graph, Input, Node, Tensor
from passes.ir.expressions import substitute, symbol
from passes.ir.records import updated
from passes.ops.constants import CONSTANT_OPS
from passes.ops.registry import Dims
from passes.ops.symbolic.derivation import Derivation

_SAMPLE_STEPS = (32, 1)
"""Sample sizes are multiples of one of these. Large ones suit a pooling, and small ones a short table."""


def redeclare(model: ModelProto, writer: ScopeWriter) -> None:
    """The onnx package goes first. It stops at another domain's op, where our rules may go on."""
    graph = model.graph
    had_inner, declared = bool(graph.value_info), GraphProto(output=graph.output).output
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
        labels = {symbol(name): name for name in values.dim_names(graph.input) - values.NO_NAMES}
        for info, dims in zip(graph.output, _derived_shapes(graph, writer), strict=True):
            if _is_open(info) and dims is not None:
                _complete(info.type.tensor_type, dims, labels)
    for step in _SAMPLE_STEPS:
        if not _restore_labels(graph, writer, declared, step):
            break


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


def _derived_shapes(
    graph: GraphProto, writer: ScopeWriter, sizes: Mapping[str, int] = NO_ATTRS
) -> list[Dims | None]:
    """Of the results, by our rules. `sizes` binds named dims of the inputs."""
    ours = writer.context.graph
    held = scopes.initializer_names(graph)
    infos = (each for each in graph.input if each.name not in held)
    inputs = {data.id: _input(info, sizes) for data, info in zip(writer.data_nodes(), infos, strict=True)}
    nodes = (
        updated(node, outputs=(inputs[node.id],)) if node.id in inputs else _as_written(ours, node)
        for node in ours.nodes
    )
    derivation = Derivation(Graph.of(nodes, ours.header), trusts_defaults=False)
    return [
        derivation.output(end.source).shape if end.source and not _converts(ours, end) else None
        for _, end in writer.results()
    ]


def _input(info: ValueInfoProto, sizes: Mapping[str, int]) -> Tensor:
    tensor, labels = values.declared_tensor(info), [dim.dim_param for dim in info.type.tensor_type.shape.dim]
    if not labels:
        return tensor
    shape = [sizes.get(label, size) for label, size in zip(labels, tensor.shape, strict=True)]
    named = tuple(UNKNOWN_DIM if label in values.NO_NAMES else symbol(label) for label in labels)
    return updated(Tensor.plain(tensor.dtype, shape), symbolic_shape=named)


def _as_written(graph: Graph, node: Node) -> Node:
    """An input's own shape may be stale, unless a node was written that gives it that shape."""
    if node.op in CONSTANT_OPS and node.outputs and keeps_order(tensor := node.tensors[0]):
        return updated(node, outputs=(updated(tensor, origin_shape=constants.value_of(node).shape),))
    ends = (
        end
        if end.tensor is None or _converts(graph, end)
        else Input(end.source, updated(end.tensor, origin_shape=UNKNOWN_RANK))
        for end in node.inputs
    )
    return updated(node, inputs=tuple(ends))


def _converts(graph: Graph, end: Input) -> bool:
    produced = end.source and graph.output(end.source)
    return isinstance(produced, Tensor) and edges.converts(produced, end.tensor)


def _restore_labels(
    graph: GraphProto, writer: ScopeWriter, declared: Sequence[ValueInfoProto], step: int
) -> bool:
    """An open dim of a result gets back the name that its file gave it, if that is true at sample sizes.

    Returns whether some shape could not be found at these sizes.
    """
    results = {
        position: (info.type.tensor_type, [dim.dim_param for dim in old.type.tensor_type.shape.dim])
        for position, (info, old) in enumerate(zip(graph.output, declared, strict=True))
        if _is_open(info) and values.dim_names([old]) - values.NO_NAMES
    }
    if not results:
        return False
    names = values.dim_names(graph.input) - values.NO_NAMES
    samples = {name: step * number for number, name in enumerate(sorted(names), start=2)}

    def size_of(label: str) -> int | None:
        size = substitute(values.dim_formula(label, names), samples)
        return size if isinstance(size, int) else None

    derived = _derived_shapes(graph, writer, {name: size for name in names if (size := size_of(name))})
    shapes = [derived[position] for position in results]
    own: dict[str, Expr] = {}
    for (kind, labels), shape in zip(results.values(), shapes, strict=True):
        if shape is not None and len(shape) == len(labels) == len(kind.shape.dim):
            for dim, label, size in zip(kind.shape.dim, labels, shape, strict=True):
                # A name that is none of the inputs' says only that the dims which bear it are equal.
                if (
                    label
                    and not dim.WhichOneof("value")
                    and size == (size_of(label) or own.setdefault(label, size))
                ):
                    dim.dim_param = label
    return None in shapes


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
