"""Put each op into the formats that the chip computes in."""

from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.formats.names import is_plain, keeps_order
from passes.formats.storage import storage_of
from passes.ir import UNKNOWN_RANK, Input, Node, Port, Tensor
from passes.ir.dtypes import BY_NAME, UNDEFINED
from passes.ir.records import updated
from passes.transforms.operators._descriptions import stored_text
from passes.transforms.operators.assign_formats import format_choice as choice
from passes.transforms.operators.assign_formats.format_choice import Choice, Target

_NICKNAMES = {
    "NC1HWC0": "5hd", "NDC1HWC0": "6hd", "FRACTAL_Z": "fz", "FRACTAL_Z_3D": "fz3d", "FRACTAL_NZ": "nz",
}  # fmt: skip


class AssignFormats(NodePass):
    """Stores each op's tensors in blocked formats, with a TransData on either side.

    This is a simple model of the compiler's choice, and has no counterpart in the original.
    Convolution, pooling and BatchNorm go into NC1HWC0, with FRACTAL_Z filters; matrix products into
    FRACTAL_NZ. An elementwise op follows its producer, where broadcasting allows. An ND tensor first
    gets a lettered origin, because a format with named axes must know which dim is C.
    The clean-up passes then cancel each TransData that undoes the one before it.
    """

    ops = (
        choice.CONVOLUTIONS | choice.POOLS | choice.BATCH_NORMS | choice.MATRIX_PRODUCTS | choice.ELEMENTWISE
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        chosen = _obstacle(node) or choice.choose(node, edit.graph)
        if isinstance(chosen, Declined):
            return chosen
        named = _name_axes(node, chosen, edit)
        if named != node:
            edit.explain(node, "its ND tensors get lettered origins")
            edit.phase(
                "Name the axes", "A format with named axes must know which dim is C, and ND does not say."
            )
        for index, target in chosen.inputs.items():
            _convert_input(named, index, target, edit)
        _convert_output(named, chosen.output, edit)
        edit.explain(node, "the stored shapes follow from the origin shapes: expand, then convert")
        if named != node:
            edit.phase(
                "Block", "Each TransData converts between an origin and the format that the op works in."
            )
        return Applied(f"Store {node.name} in blocked formats", chosen.reason)


def _obstacle(node: Node) -> Declined | None:
    if not node.outputs:
        return Declined("it has no output")
    for tensor in (*(tensor for source, tensor in node.inputs if source and tensor), node.tensors[0]):
        if tensor.model_shape == UNKNOWN_RANK or tensor.dtype == UNDEFINED:
            return Declined("a rank or a dtype is unknown; infer-shape may find it")
        if tensor.dtype not in BY_NAME or BY_NAME[tensor.dtype].bits is None:
            return Declined(f"{tensor.dtype} elements have no fixed size")
        is_as_written = is_plain(tensor.format) and is_plain(tensor.origin_format) and keeps_order(tensor)
        if not is_as_written or tensor.shape != tensor.model_shape:
            return Declined(f"a format has been chosen already: it has {stored_text(tensor)}")
    return None


def _name_axes(node: Node, chosen: Choice, edit: Rewriter) -> Node:
    inputs = [
        Input(
            source,
            _with_origin(tensor, chosen.inputs[index]) if tensor and index in chosen.inputs else tensor,
        )
        for index, (source, tensor) in enumerate(node.inputs)
    ]
    outputs = [_with_origin(node.tensors[0], chosen.output), *node.tensors[1:]]
    return edit.update(node, inputs=inputs, outputs=outputs)


def _with_origin(tensor: Tensor, target: Target) -> Tensor:
    return updated(
        tensor,
        format=target.origin_format,
        origin_format=target.origin_format,
        origin_shape=tensor.shape,
        reshape_type=target.reshape_type,
        groups=1,
        c0=None,
    )


def _blocked(plain: Tensor, target: Target) -> Tensor:
    blocked = updated(plain, format=target.format, groups=target.groups, c0=target.c0)
    storage = storage_of(blocked)
    return updated(blocked, shape=storage.corrected or storage.shape)


def _convert_input(node: Node, index: int, target: Target, edit: Rewriter) -> None:
    source, plain = node.inputs[index]
    if source and plain:
        blocked = updated(_blocked(plain, target), name="")
        producer = edit.graph.node(source.node)
        stem = producer.name.removesuffix(f"_to_{plain.format.lower()}")
        name = f"{stem}_to_{_NICKNAMES[target.format]}"
        if edit.graph.named(name):
            name = f"{name}_for_{node.name}"
        inputs = list(edit.graph.node(node).inputs)
        inputs[index] = Input(_add_transdata(name, source, plain, blocked, edit).port(), blocked)
        edit.update(node, inputs=inputs)


def _convert_output(node: Node, target: Target, edit: Rewriter) -> None:
    plain, uses = node.tensors[0], edit.graph.uses(node.port())
    # A name belongs to one tensor: the op's own, or for a result of the graph the one that leaves it.
    is_result = any(each.op == "NetOutput" for each in edit.graph.consumers(node.port()))
    blocked = updated(_blocked(plain, target), name="" if is_result else plain.name)
    plain = plain if is_result else updated(plain, name="")
    edit.set_output(node, 0, blocked)
    back = _add_transdata(f"{node.name}_to_{plain.format.lower()}", node.port(), blocked, plain, edit)
    for use in uses:
        edit.connect(back, use.node, use.input)


def _add_transdata(name: str, source: Port, before: Tensor, after: Tensor, edit: Rewriter) -> Node:
    attrs = {
        "src_format": before.format,
        "dst_format": after.format,
        "groups": max(before.groups, after.groups),
    }
    added = edit.add(
        edit.free_name(name), "TransData", [Input(source, before)], [after], attrs, after=source.node
    )
    edit.explain(added, f"converts {stored_text(before)} to {stored_text(after)}")
    return added
