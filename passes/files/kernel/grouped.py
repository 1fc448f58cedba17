"""A kernel dumped as if it were an operator graph, with its own facts in attribute groups."""

from passes._support.cancelling import with_checkpoints
from passes.files import limits
from passes.files.ge.groups import take_group
from passes.files.ge.values import dtype_of
from passes.files.protobuf import EMPTY, Message
from passes.files.wiring import split_reference
from passes.ir import dtypes

_NODE_GROUP, _TENSOR_GROUP, _GRAPH_GROUP = (f"asc_{part}_attr_group" for part in ("node", "tensor", "graph"))


def holds_kernel(graph: Message) -> bool:
    """Every node of a kernel has the group. In an operator graph, a fused node may have it too."""
    ops = graph.children("op")
    return bool(ops) and all(_group(op, _NODE_GROUP) is not None for op in ops)


def to_kernel(graph: Message) -> Message:
    """The AscGraphDef of a GraphDef, with control edges in a field of ours, ``control_src``."""
    nodes = [_node(op) for op in with_checkpoints(graph.children("op"))]
    settings = _group(graph, _GRAPH_GROUP) or Message.of(axis=_recovered_axes(nodes))
    return Message.of(asc_graph_attr=settings, asc_node=nodes, graph_name=graph.data("name"))


def _group(owner: Message, name: str) -> Message | None:
    return take_group(owner, name)[0]


def _node(op: Message) -> Message:
    edges = [split_reference(reference) for reference in op.texts("input")]
    sources = [
        Message.of(src_node_name=name.encode(), src_out_index=port) for name, port in edges if port >= 0
    ]
    is_source = op.text("type") == "Data" and not any(source.data("src_node_name") for source in sources)
    return Message.of(
        input_src=None if is_source else sources,
        control_src=[name.encode() for name, port in edges if port < 0],
        outputs=[Message.of(attr=_tensor(descriptor)) for descriptor in op.children("output_desc")],
        attr=(_group(op, _NODE_GROUP) or EMPTY).replace(name=op.data("name"), type=op.data("type")),
    )


def _tensor(descriptor: Message) -> Message:
    return _group(descriptor, _TENSOR_GROUP) or Message.of(dtype=dtypes.describe(dtype_of(descriptor)).code)


def _recovered_axes(nodes: list[Message]) -> list[Message]:
    """An axis table for a ``ge_onnx`` dump, which has only the ids.

    Axis 3 is named ``axis3``. Its size is the first repeat other than 1 that a tensor has on it,
    and the symbol ``axis3_size`` if no tensor has the axis.
    """
    sizes: dict[int, str] = {}
    used = {-1}
    for node in with_checkpoints(nodes):
        schedule = node.child("attr").child("sched")
        used.update(schedule.integers("axis"))
        for output in node.children("outputs"):
            tensor = output.child("attr")
            used.update(tensor.integers("axis_ids"), tensor.integers("vectorized_axis"))
            for axis_id, repeat in zip(tensor.integers("axis_ids"), tensor.texts("repeats"), strict=False):
                if sizes.get(axis_id, "1") == "1":
                    sizes[axis_id] = repeat
        if "sched" in node.child("attr"):
            used.add(schedule.integer("loop_axis"))
    limits.check(max(used), limits.MAX_AXES, "axes")
    return [
        Message.of(
            id=axis_id,
            name=f"axis{axis_id}".encode(),
            size=sizes.get(axis_id, f"axis{axis_id}_size").encode(),
            allow_unaligned_tail=True,
        )
        for axis_id in range(max(used) + 1)
    ]
