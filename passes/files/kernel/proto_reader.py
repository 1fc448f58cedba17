"""From an AscGraphDef message to a kernel Graph. A single field that is missing is zero."""

from collections.abc import Sequence
from typing import Any

from passes._support.cancelling import with_checkpoints
from passes._support.errors import Error, FileError
from passes._support.wording import count
from passes.files import limits
from passes.files.ge.values import ValueReader
from passes.files.protobuf import Message
from passes.files.protobuf.plain import to_plain
from passes.files.wiring import Names
from passes.ir import (
    NO_ATTRS,
    Axis,
    Expr,
    Graph,
    Header,
    Input,
    Node,
    Port,
    Tagged,
    View,
    dtypes,
    expressions,
)
from passes.ir.tensors import AXIS_TYPES

UNPLACED = {
    "mem": {"tensor_id": -1},
    "que": {"id": -1, "depth": -1, "buf_num": -1},
    "buf": {"id": -1},
    "opt": {"reuse_id": -1, "ref_tensor": -1, "merge_scope": -1},
}
"""What a tensor says of its memory before any is assigned. It is left out of the view's attributes."""
UNSET_API = {"type": 2, "compute_type": 11, "unit": 7}
"""A node's class before the compiler works it out. With no ``api`` at all, it would count as a buffer."""

_VIEW_FIELDS = ("dtype", "axis_ids", "repeats", "strides", "vectorized_axis", "vectorized_strides")
_PORT_FIELDS = ("input_names", "output_names", "type", "input_nums", "output_nums")


def read_kernel(kernel: Message) -> Graph:
    settings, nodes = kernel.child("asc_graph_attr"), kernel.children("asc_node")
    limits.check(len(nodes), limits.MAX_NODES, "nodes")
    header = Header(
        name=kernel.text("graph_name"),
        level="kernel",
        kind="impl" if settings.integer("type") else "hint",
        axes=_axis_table(settings.children("axis")),
        size_vars=tuple(settings.texts("size_var")),
        fields=to_plain(settings, skip=("type", "axis", "size_var")),
    )
    names, values = Names([node.child("attr").text("name") for node in nodes]), ValueReader()
    output_counts = [len(node.values("outputs")) for node in nodes]
    read = []
    for node_id, node in with_checkpoints(enumerate(nodes)):
        try:
            read.append(_node(node, node_id, names, values))
            _check(read[-1], len(header.axes), output_counts)
        except Error as error:
            raise FileError(f"Node {node.child('attr').text('name')!r}: {error}") from None
    return Graph.of(read, header)


def _axis_table(axes: list[Message]) -> tuple[Axis, ...]:
    axes = sorted(axes, key=lambda axis: axis.integer("id"))
    table = []
    for position, axis in enumerate(axes):
        try:
            if axis.integer("id") != position:
                raise FileError(f"Its id is {axis.integer('id')}, but ids must count up from 0.")
            table.append(_axis(axis, len(axes)))
        except Error as error:
            raise FileError(f"Axis {axis.text('name')!r}: {error}") from None
    return tuple(table)


def _axis(axis: Message, table_size: int) -> Axis:
    number, parents = axis.integer("axis_type"), tuple(axis.integers("from"))
    axis_type = AXIS_TYPES[number] if 0 <= number < len(AXIS_TYPES) else AXIS_TYPES[-1]
    # Only a split axis has another half; on the others, old files leave the field at zero.
    pair = axis.integer("split_pair_other_id") if axis_type.endswith(("_IN", "_OUT")) else -1
    _check_axes(parents if pair < 0 else (*parents, pair), table_size)
    return Axis(
        name=axis.text("name"),
        size=expressions.parse(axis.text("size") or "0"),
        type=axis_type,
        parents=parents,
        split_pair=None if pair < 0 else pair,
        align=expressions.parse(axis.text("align") or "1"),
        bind_block=axis.flag("bind_block"),
        allow_oversize_axis=axis.flag("allow_oversize_axis"),
        allow_unaligned_tail=axis.flag("allow_unaligned_tail"),
    )


def _node(node: Message, node_id: int, names: Names, values: ValueReader) -> Node:
    about, declaration = node.child("attr"), node.child("ir_def")
    schedule = about.child("sched")
    loop_axis = schedule.integer("loop_axis") if "sched" in about else -1
    fields = to_plain(about, skip=("name", "type", "sched", "ir_attr_def"), repeated=("tmp_buffers",))
    if fields.get("api") == UNSET_API:
        del fields["api"]
    fields |= to_plain(schedule, skip=("axis", "loop_axis"))
    if port_kinds := to_plain(declaration, skip=_PORT_FIELDS, repeated=("input_ir_type", "output_ir_type")):
        fields["ir_def"] = port_kinds
    attrs = {key: _attribute(value) for key, value in values.attributes(about.child("ir_attr_def")).items()}
    return Node(
        id=node_id,
        name=about.text("name"),
        op=about.text("type") or declaration.text("type"),
        inputs=tuple(Input(_source(source, node_id, names)) for source in node.children("input_src")),
        outputs=tuple(_view(output.child("attr")) for output in node.children("outputs")),
        control_inputs=tuple(dict.fromkeys(names.find(name, node_id) for name in node.texts("control_src"))),
        attrs=attrs or NO_ATTRS,
        input_names=tuple(declaration.texts("input_names")),
        output_names=tuple(declaration.texts("output_names")),
        schedule=tuple(schedule.integers("axis")),
        loop_axis=None if loop_axis < 0 else loop_axis,
        fields=fields or NO_ATTRS,
    )


def _attribute(value: Any) -> Any:
    """An expression, such as an offset, is held as it is in Graph JSON: as a number or as text."""
    if not (isinstance(value, Tagged) and value.kind == "expression"):
        return value
    expr = expressions.parse(value.value)
    return expr if isinstance(expr, int) else expressions.to_text(expr)


def _source(source: Message, user: int, names: Names) -> Port | None:
    name = source.text("src_node_name")
    return Port(names.find(name, user), source.integer("src_out_index")) if name else None


def _view(tensor: Message) -> View:
    limits.check(len(tensor.values("axis_ids")), limits.MAX_RANK, "axes")
    dtype = dtypes.BY_CODE.get(tensor.integer("dtype"))
    attrs = to_plain(tensor, skip=_VIEW_FIELDS)
    return View(
        dtype=dtype.name if dtype else dtypes.UNDEFINED,
        axes=tuple(tensor.integers("axis_ids")),
        repeats=_sizes(tensor, "repeats"),
        strides=_sizes(tensor, "strides"),
        vectorized_axes=tuple(tensor.integers("vectorized_axis")),
        vectorized_strides=_sizes(tensor, "vectorized_strides"),
        attrs={key: value for key, value in attrs.items() if value != UNPLACED.get(key)} or NO_ATTRS,
    )


def _sizes(tensor: Message, field: str) -> tuple[Expr, ...]:
    return tuple(map(expressions.parse, tensor.texts(field)))


def _check(node: Node, table_size: int, output_counts: Sequence[int]) -> None:
    _check_axes(node.schedule if node.loop_axis is None else (*node.schedule, node.loop_axis), table_size)
    for view in node.views:
        _check_axes(view.axes + view.vectorized_axes, table_size)
    for index, source in node.connected():
        if not 0 <= source.output < output_counts[source.node]:
            outputs = count(output_counts[source.node], "output")
            raise FileError(f"Input {index} reads output {source.output} of a node with {outputs}.")


def _check_axes(ids: Sequence[int], table_size: int) -> None:
    for axis_id in ids:
        if not 0 <= axis_id < table_size:
            raise FileError(f"It uses axis {axis_id}, but the table has {count(table_size, 'axis', 'axes')}.")
