"""Describes what a pass has left undescribed, as the inference that follows in the original would."""

from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress

from passes import ir, ops
from passes._support.cancelling import checkpoint
from passes._support.errors import Error
from passes.engine.patterns.describing import agree, inferred
from passes.formats.names import ND, keeps_order
from passes.formats.storage import storage_of
from passes.ir.records import updated
from passes.plugins.ge.handles import Host
from passes.plugins.ge.tensors import BLANK

_VISITS_PER_NODE = 4


def known(graph: ir.Graph, port: ir.Port) -> ir.Tensor:
    """The output's description. An op that was never inferred is a float32 scalar, so that tells nothing."""
    node = graph.node(port.node)
    tensor = node.tensors[port.output]
    if tensor.shape == () and any(node.connected()):
        dtype = ir.dtypes.UNDEFINED if tensor.dtype == BLANK.dtype else tensor.dtype
        return updated(tensor, dtype=dtype, shape=ir.UNKNOWN_RANK, origin_shape=ir.UNKNOWN_RANK)
    return tensor


def in_formats_of(own: ir.Tensor, like: ir.Tensor) -> ir.Tensor:
    """Inference overwrites shape and dtype, and leaves the formats alone."""
    shape = like.model_shape
    tensor = updated(
        own, dtype=like.dtype, shape=shape, origin_shape=shape, symbolic_shape=None, symbolic_value=None
    )
    if not keeps_order(tensor) and shape != ir.UNKNOWN_RANK:
        with suppress(Error):
            return updated(tensor, shape=storage_of(tensor).shape)
    return tensor


def has_no_format(tensor: ir.Tensor) -> bool:
    return tensor.format == tensor.origin_format == ND


def infer_outputs(
    graph: ir.Graph, node: ir.Node, values: Mapping[ir.NodeId, ir.Array] | None = None
) -> list[ir.Tensor]:
    """Of unknown dtype and rank if the op has no rule. Raises `Invalid` as the rule does."""
    try:
        results = inferred(graph, node, values)
    except ops.Unsupported:
        results = [ir.Tensor.plain(ir.dtypes.UNDEFINED, ir.UNKNOWN_RANK)] * len(node.outputs)
    return [in_formats_of(own, new) for own, new in zip(node.tensors, results, strict=True)]


def describe_new(host: Host, node: ir.Node) -> bool:
    """Fill in the ports of a new node that still have the builder's empty shape. Tells whether any had."""
    edit = host.edit
    for index, source in node.connected():
        own, given = node.inputs[index].tensor, known(edit.graph, source)
        if own is None or own.shape == ():
            keeps_formats = own and not has_no_format(own)
            node = edit.set_input_tensor(
                node, index, in_formats_of(own, given) if own and keeps_formats else given
            )
    if not any(node.connected()) or not any(each.shape == () for each in node.tensors):
        return False
    try:
        outputs = infer_outputs(edit.graph, node)
    except ops.Invalid as why:
        host.report("error", node, f"Shape inference fails at this new node: {why}.")
        outputs = [
            in_formats_of(own, ir.Tensor.plain(ir.dtypes.UNDEFINED, ir.UNKNOWN_RANK)) for own in node.tensors
        ]
    edit.update(node, outputs=outputs)
    return any(not agree(old, new) for old, new in zip(node.tensors, outputs, strict=True))


def infer_again(host: Host, stale: Iterable[ir.NodeId]) -> None:
    """Carry changed shapes and dtypes downstream from these nodes, as far as they reach."""
    edit = host.edit
    due = deque(sorted(filter(edit.graph.__contains__, stale), key=edit.graph.place))
    invalid: dict[ir.NodeId, str] = {}
    for _ in range(_VISITS_PER_NODE * len(edit.graph)):
        if not due:
            break
        checkpoint()
        node = edit.graph.node(due.popleft())
        invalid.pop(node.id, None)
        for index, source in node.connected():
            own, given = node.inputs[index].tensor, known(edit.graph, source)
            if own and own.shape != () and not agree(own, given):
                node = edit.set_input_tensor(node, index, in_formats_of(own, given))
        if not any(node.connected()) or any(
            known(edit.graph, node.port(i)) != t for i, t in enumerate(node.tensors)
        ):
            continue
        try:
            outputs = infer_outputs(edit.graph, node)
        except ops.Invalid as why:
            invalid[node.id] = str(why)
            continue
        for index, (old, new) in enumerate(zip(node.tensors, outputs, strict=True)):
            if not agree(old, new):
                edit.set_output(node, index, new)
                due += [use.node for use in edit.graph.uses(node.port(index)) if use.node not in due]
    for key, cause in invalid.items():
        host.report(
            "error", edit.graph.node(key), f"The shape inference that follows the pass fails here: {cause}."
        )
