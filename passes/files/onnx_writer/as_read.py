"""Whether a node is still the ONNX node that it was read from.

Nothing marks a node as changed. Its record is translated again, and must give the node as it is now.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from passes.files.onnx_model.counterparts import translate
from passes.files.onnx_model.draft import Draft, Extra, Value
from passes.files.onnx_model.result_types import result_dtype
from passes.ir import NO_ATTRS, UNKNOWN_RANK, Graph, Input, Node, Port, Tensor, dtypes
from passes.ir.attributes import own_attributes
from passes.ops.onnx_nodes import DOMAIN, PREFIX, is_input_default, record_of

_Forget = Callable[[Tensor], Tensor]
_WHAT_THE_READER_KNEW: tuple[_Forget, ...] = (
    lambda tensor: tensor,
    lambda tensor: Tensor.plain(tensor.dtype, UNKNOWN_RANK),
    lambda _: Tensor.plain(dtypes.UNDEFINED, UNKNOWN_RANK),
)
"""Some translations go by ranks and dtypes, which may have been inferred since. Each of these is right."""


class AsRead(NamedTuple):
    attrs: Mapping[str, Any]
    inputs: list[Input | str]
    """A name stands for a tensor of which the op takes only the dtype, so that our node has no edge to it."""


def as_read(graph: Graph, node: Node, dtype_of: Callable[[str], str | None]) -> AsRead | None:
    """The attributes and inputs of the standard op in the node's record, or None if it was changed."""
    record = record_of(node)
    if "op" not in record or DOMAIN in node.attrs or any(map(_is_laid_out, node.inputs)):
        return None
    attrs = record.get("attrs", node.attrs if node.op.startswith(PREFIX) else NO_ATTRS)
    names = record.get("inputs", ("?",) * len(node.inputs))
    described: list[Tensor | None] = []
    for index, name in enumerate(names):
        if index < len(node.inputs):
            source, tensor = node.inputs[index]
            described.append(tensor if source and name else None)
        elif dtype := dtype_of(name):
            described.append(Tensor.plain(dtype, UNKNOWN_RANK))
        elif name:
            return None
        else:
            described.append(None)
    for forget in _WHAT_THE_READER_KNEW:
        values = [Value(Port(at), forget(each)) if each else None for at, each in enumerate(described)]
        draft = Draft(
            PREFIX + record["op"], [*values], [*map(forget, node.tensors)], {**attrs}, record["opset"]
        )
        if record["op"] in ("Cast", "CastLike") and draft.outputs:
            draft.outputs[0] = Tensor.plain(result_dtype(record["op"], "", draft, 0), UNKNOWN_RANK)
        found: dict[int, Input] = {}
        if _matches(graph, translate(record["op"], draft), node, found):
            return AsRead(attrs, [found.get(i, names[i] if each else "") for i, each in enumerate(values)])
    return None


def _is_laid_out(end: Input) -> bool:
    """Our ops find the channels by the origin format, where ONNX's always have them first."""
    return bool(end.source and end.tensor and end.tensor.origin_format not in ("ND", "NCHW", "NCDHW"))


def _matches(graph: Graph, draft: Draft, node: Node, found: dict[int, Input]) -> bool:
    """Enters in `found` what now feeds each input of the ONNX node."""
    is_alike = (draft.op, len(draft.inputs)) == (node.op, len(node.inputs))
    if not is_alike or own_attributes(draft.attrs) != own_attributes(node.attrs) or is_input_default(node):
        return False
    for expected, actual in zip(draft.inputs, node.inputs, strict=True):
        if expected is None or actual.source is None:
            if expected or actual.source:
                return False
        elif not isinstance(expected, Extra):
            found[expected.port.node] = actual
        elif not _matches(graph, expected.draft, graph.node(actual.source.node), found):
            return False
    return True
