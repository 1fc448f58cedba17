"""The types and shapes that a written graph declares.

A graph is first declared as its file declared it. If it then proves to be changed, every shape but those of
the model's inputs is dropped, and found again from these inputs.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from onnx import GraphProto, TypeProto, ValueInfoProto, helper

from passes.files.onnx_model import scopes, values
from passes.files.onnx_model.records import keywords
from passes.files.onnx_writer.context import Context
from passes.files.onnx_writer.edges import written_shape
from passes.files.onnx_writer.operators import blaming
from passes.files.onnx_writer.schemas import type_code
from passes.ir import NO_ATTRS, ROOT, UNKNOWN_RANK, Node, Tensor, dtypes
from passes.ops.onnx_nodes import is_input_default

_UNTYPED = (dtypes.UNDEFINED, "variant")
INITIALIZERS_APART_SINCE = 4
"""Before this IR version, every initializer is listed among the inputs."""


def declare(
    graph: GraphProto, context: Context, scope: str, inputs: Mapping[str, Node], outputs: Sequence[Tensor]
) -> None:
    """Gives a graph its name and notes, its inputs, and the types of its outputs, which have their names."""
    record = context.graph_record(scope)
    packed = record.get("value_info", b"")
    as_read = GraphProto(**keywords({key: each for key, each in record.items() if key != "value_info"}))
    graph.input.extend(_inputs(graph, context, scope, inputs, {each.name: each for each in as_read.input}))
    by_name = {each.name: each for each in as_read.output}
    for position, (info, tensor) in enumerate(zip(graph.output, outputs, strict=True)):
        recorded = as_read.output[position] if len(as_read.output) == len(outputs) else by_name.get(info.name)
        info.CopyFrom(_typed(info.name, tensor, recorded))
    del as_read.input[:], as_read.output[:]
    graph.MergeFrom(as_read)
    graph.MergeFromString(packed)
    if not record:
        graph.name = scope or context.graph.name or "graph"


def _inputs(
    graph: GraphProto,
    context: Context,
    scope: str,
    nodes: Mapping[str, Node],
    recorded: Mapping[str, ValueInfoProto],
) -> list[ValueInfoProto]:
    infos = []
    for name, node in nodes.items():
        tensor, as_read = node.tensors[0], recorded.get(node.tensors[0].name)
        infos.append(info := _typed(name, tensor, as_read))
        if scope == ROOT:
            with blaming(node):
                _describe_input(info, tensor, is_new=as_read is None)
    is_old = context.record.get("model", NO_ATTRS).get("ir_version", 0) < INITIALIZERS_APART_SINCE
    defaults = {node.tensors[0].name for node in context.graph.nodes_in(scope) if is_input_default(node)}
    held = scopes.initializer_names(graph)
    for position, (name, info) in enumerate(recorded.items()):
        if name in held and (is_old or name in defaults):
            infos.insert(position, info)
    return infos


def _typed(name: str, tensor: Tensor, recorded: ValueInfoProto | None) -> ValueInfoProto:
    """As it was declared, if it was, and with the dtype that the tensor has now."""
    info = ValueInfoProto()
    if recorded:
        info.CopyFrom(recorded)
    info.name = name
    if tensor.dtype not in _UNTYPED and (not recorded or recorded.type.HasField("tensor_type")):
        info.type.tensor_type.elem_type = type_code(tensor.dtype)
    return info


def _describe_input(info: ValueInfoProto, tensor: Tensor, *, is_new: bool) -> None:
    if info.type.WhichOneof("value") not in ("tensor_type", None):
        return
    shape, declared = written_shape(tensor), values.declared_tensor(info)
    if not is_new and (shape, tensor.dtype) == (declared.shape, declared.dtype):
        return
    labels: list[Any] = [None] * len(shape)
    if len(declared.shape) == len(shape) and declared.shape != UNKNOWN_RANK:
        labels = [each.dim_param or None for each in info.type.tensor_type.shape.dim]
    if is_new and len(tensor.symbolic_shape or ()) == len(shape):
        labels = [each if isinstance(each, int) else str(each) for each in tensor.symbolic_shape or ()]
    dims = [size if size >= 0 else label for size, label in zip(shape, labels, strict=True)]
    info.type.CopyFrom(
        helper.make_tensor_type_proto(type_code(tensor.dtype), None if shape == UNKNOWN_RANK else dims)
    )


def forget_shapes(graph: GraphProto) -> None:
    """Of its results and inner tensors, and of its bodies."""
    del graph.value_info[:]
    for info in graph.output:
        _forget_shape(info.type)
    for node in graph.node:
        for _, body in scopes.bodies(node):
            # Another domain's op, such as BeamSearch, reads its sizes off what its bodies declare.
            kept = GraphProto(output=body.output)
            forget_shapes(body)
            if values.domain_name(node.domain):
                del body.output[:]
                body.output.extend(kept.output)
                continue
            # A runtime makes a loop's counter and condition in the shapes that the body declares.
            for info in body.input[2 if node.op_type == "Loop" else 0 :]:
                _forget_shape(info.type)


def tensor_types(kind: TypeProto) -> Iterator[Any]:
    """The type itself, or that of the elements of a sequence, map or optional."""
    which = kind.WhichOneof("value")
    if which in ("tensor_type", "sparse_tensor_type"):
        yield getattr(kind, which)
    elif which in ("sequence_type", "optional_type"):
        yield from tensor_types(getattr(kind, which).elem_type)
    elif which == "map_type":
        yield from tensor_types(kind.map_type.value_type)


def _forget_shape(kind: TypeProto) -> None:
    for each in tensor_types(kind):
        each.ClearField("shape")
