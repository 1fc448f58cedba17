"""The shapes that follow from a written model's inputs. No shape that a node only declares is believed."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import onnx
from onnx import GraphProto, ModelProto, ValueInfoProto

from passes.files.onnx_model import values
from passes.files.onnx_writer.declarations import forget_shapes, tensor_types
from passes.files.onnx_writer.scope import ScopeWriter
from passes.files.onnx_writer.shape_walk import ShapeWalk
from passes.ir import NO_ATTRS, Expr
from passes.ir.expressions import substitute
from passes.ops.registry import Dims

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
        walk = _walk(graph, writer)
        for info, (_, end) in zip(graph.output, writer.results(), strict=True):
            if _is_open(info) and (dims := walk.arriving(end).shape) is not None:
                _complete(info.type.tensor_type, dims, walk.labels)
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


def _walk(graph: GraphProto, writer: ScopeWriter, sizes: Mapping[str, int] = NO_ATTRS) -> ShapeWalk:
    held = {each.name for each in graph.initializer} | {each.values.name for each in graph.sparse_initializer}
    infos = (each for each in graph.input if each.name not in held)
    return ShapeWalk(writer.context.graph, zip(writer.data_nodes(), infos, strict=True), sizes)


def _restore_labels(
    graph: GraphProto, writer: ScopeWriter, declared: Sequence[ValueInfoProto], step: int
) -> bool:
    """An open dim of a result gets back the name that its file gave it, if that is true at sample sizes.

    Returns whether some shape could not be found at these sizes.
    """
    results = [
        (info.type.tensor_type, [dim.dim_param for dim in old.type.tensor_type.shape.dim], end)
        for info, old, (_, end) in zip(graph.output, declared, writer.results(), strict=True)
        if _is_open(info) and values.dim_names([old]) - {""}
    ]
    if not results:
        return False
    names = values.dim_names(graph.input) - {"", "?"}
    samples = {name: step * number for number, name in enumerate(sorted(names), start=2)}

    def size_of(label: str) -> int | None:
        size = substitute(values.dim_formula(label, names), samples)
        return size if isinstance(size, int) else None

    walk = _walk(graph, writer, {name: size for name in names if (size := size_of(name))})
    shapes = [walk.arriving(end).shape for *_, end in results]
    own: dict[str, Expr] = {}
    for (kind, labels, _), shape in zip(results, shapes, strict=True):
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
