"""The shapes that follow from a written model's inputs. No shape that a node only declares is believed."""

from itertools import zip_longest
from typing import Any

import onnx
from onnx import GraphProto, ModelProto, ValueInfoProto

from passes.files.onnx_model import values
from passes.files.onnx_writer.declarations import forget_shapes, tensor_types
from passes.files.onnx_writer.scope import ScopeWriter
from passes.files.onnx_writer.shape_walk import ShapeWalk
from passes.ir import Expr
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
    walk = ShapeWalk(writer.context.graph)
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
