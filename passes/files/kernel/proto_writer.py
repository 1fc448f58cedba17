"""From a kernel Graph to an AscGraphDef message."""

from collections.abc import Mapping
from typing import Any

from passes._support.cancelling import with_checkpoints
from passes._support.errors import FileError, within
from passes.files.ge.spelling import compiler_text
from passes.files.ge.value_writer import attribute_entries
from passes.files.kernel.declarations import declaration
from passes.files.kernel.proto_reader import UNPLACED, UNSET_API
from passes.files.protobuf import EMPTY, Message
from passes.files.protobuf.plain import from_plain
from passes.files.wiring import unique_names
from passes.ir import Axis, Expr, Graph, Node, NodeId, Port, Tagged, View, dtypes, expressions
from passes.ir.tensors import AXIS_TYPES

_SCHEDULE_FIELDS = ("exec_order", "exec_condition")


def write_kernel(graph: Graph) -> Message:
    header = graph.header
    settings = from_plain({"tiling_key": -1, **header.fields}).replace(
        axis=[_axis(axis_id, axis) for axis_id, axis in enumerate(header.axes)],
        type=1 if header.kind == "impl" else None,
        size_var=[name.encode() for name in header.size_vars],
    )
    names, nodes = unique_names(graph), []
    for node in with_checkpoints(graph.nodes):
        with within(f"Node {node.name!r}"):
            nodes.append(_node(node, names))
    return Message.of(asc_graph_attr=settings, asc_node=nodes, graph_name=header.name.encode())


def _axis(axis_id: int, axis: Axis) -> Message:
    return Message.of(
        id=axis_id or None,
        name=axis.name.encode(),
        axis_type=AXIS_TYPES.index(axis.type) or None,
        bind_block=axis.bind_block or None,
        size=compiler_text(axis.size).encode(),
        align=compiler_text(axis.align).encode(),
        **{"from": axis.parents},
        split_pair_other_id=-1 if axis.split_pair is None else axis.split_pair,
        allow_oversize_axis=axis.allow_oversize_axis or None,
        allow_unaligned_tail=axis.allow_unaligned_tail or None,
    )


def _node(node: Node, names: Mapping[NodeId, str]) -> Message:
    if node.control_inputs:
        raise FileError("A kernel's protobuf text cannot hold control edges. Save it as Graph JSON.")
    fields = _without_notes(node.fields)
    declared = declaration(node, fields.pop("ir_def", {}))
    schedule = from_plain({key: fields.pop(key) for key in _SCHEDULE_FIELDS if key in fields})
    about = Message.of(
        name=names[node.id].encode(),
        type=node.op.encode(),
        sched=schedule.replace(
            axis=node.schedule, loop_axis=-1 if node.loop_axis is None else node.loop_axis
        ),
    )
    attributes = attribute_entries(_with_typed_offset(node.attrs))
    about = Message(about.fields | from_plain({"api": UNSET_API, **fields}).fields).replace(
        ir_attr_def=Message.of(attr=attributes) if attributes else None
    )
    return Message.of(
        input_src=[_source(each.source, names) for each in node.inputs],
        outputs=[Message.of(attr=_view(view)) for view in node.views],
        attr=about,
        ir_def=declared,
    )


def _without_notes(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A text dump describes memory in words, for which the message has no field."""
    return {key: value for key, value in fields.items() if not isinstance(value, str)}


def _with_typed_offset(attrs: Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(offset := attrs.get("offset"), int | str):
        return attrs
    return {**attrs, "offset": Tagged("expression", compiler_text(expressions.parse(str(offset))))}


def _source(port: Port | None, names: Mapping[NodeId, str]) -> Message:
    if port is None:
        return EMPTY
    return Message.of(src_node_name=names[port.node].encode(), src_out_index=port.output or None)


def _view(view: View) -> Message:
    own = Message.of(
        dtype=dtypes.describe(view.dtype).code or None,
        axis_ids=view.axes,
        repeats=_sizes(view.repeats),
        strides=_sizes(view.strides),
        vectorized_axis=view.vectorized_axes,
        vectorized_strides=_sizes(view.vectorized_strides),
    )
    return Message(own.fields | from_plain(UNPLACED | _without_notes(view.attrs)).fields)


def _sizes(sizes: tuple[Expr, ...]) -> list[bytes]:
    return [compiler_text(size).encode() for size in sizes]
