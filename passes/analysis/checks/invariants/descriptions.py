"""In an operator graph the ends of an edge agree, and a stored shape follows from its origin."""

from collections.abc import Iterator
from math import prod

from passes._support.errors import Error
from passes._support.wording import count, shape_text
from passes.analysis.checks.invariants.breach import Breach, breach
from passes.formats.names import ND, is_plain
from passes.formats.storage import rnn_sizes, storage_of
from passes.ir import UNKNOWN_RANK, Constant, Graph, Node, Port, Shape, Tensor, is_known
from passes.ir.dtypes import UNDEFINED
from passes.ir.tensors import may_be_equal
from passes.ops.constants import CONSTANT_OPS

ENDS_RULE = "the ends of an edge agree"
_STORAGE_RULE = "the stored shape follows from the origin"


def of_node(node: Node) -> Iterator[Breach]:
    for index, tensor in enumerate(node.tensors):
        yield from _storage(node, f"Output {index}", tensor)
    if node.op in CONSTANT_OPS and node.outputs and isinstance(value := node.attrs.get("value"), Constant):
        yield from _constant(node, value, node.tensors[0])


def of_edge(graph: Graph, reader: Node, index: int, source: Port) -> Iterator[Breach]:
    producer = graph.node(source.node)
    given, taken = producer.tensors[source.output], reader.inputs[index].tensor
    if taken is None or taken.is_absent or taken == given:
        return
    if _origin(taken) != _origin(given) or text(taken) != text(given):
        yield from _storage(reader, f"Input {index}", taken)
    if agree(given, taken):
        return
    message = f"Input {index} is described as {text(taken)}, but {producer.name} gives {text(given)}."
    marks = source, (reader.id, str(index)), (text(given), text(taken))
    if _is_blank(given) or _is_blank(taken):
        yield breach(ENDS_RULE, "note", reader, f"{message} One end was never described.", *marks)
    elif producer.op == "Aipp" and given.dtype == taken.dtype and taken.format == "NC1HWC0_C04":
        # The image unit is fused into the first convolution, so this edge never reaches memory.
        yield breach(ENDS_RULE, "note", reader, f"{message} The two run as one.", *marks)
    elif _same_dtype(given, taken) and _may_hold_as_many(given.shape, taken.shape):
        yield breach(ENDS_RULE, "note", reader, f"{message} The bytes are read as they lie.", *marks)
    else:
        yield breach(ENDS_RULE, "error", reader, message, *marks)


def text(tensor: Tensor) -> str:
    return f"{tensor.dtype} {tensor.format} {shape_text(tensor.shape)}"


def agree(left: Tensor, right: Tensor) -> bool:
    """What is unknown agrees with anything, and ND with any format that only names its axes."""
    same_format = _same_format(left.format, right.format)
    return _same_dtype(left, right) and same_format and may_be_equal(left.shape, right.shape)


def _is_blank(tensor: Tensor) -> bool:
    """Before shapes are inferred, a dump holds the default description, which looks like a scalar."""
    return (tensor.dtype, tensor.format, tensor.shape, tensor.origin_shape) == ("float32", ND, (), None)


def _origin(tensor: Tensor) -> tuple[str, Shape]:
    return tensor.origin_format, tensor.model_shape


def _same_format(left: str, right: str) -> bool:
    return left == right or (ND in (left, right) and is_plain(left) and is_plain(right))


def _same_dtype(left: Tensor, right: Tensor) -> bool:
    return left.dtype == right.dtype or UNDEFINED in (left.dtype, right.dtype)


def _may_hold_as_many(left: Shape, right: Shape) -> bool:
    return not is_known(left + right) or prod(left) == prod(right)


def _constant(node: Node, value: Constant, tensor: Tensor) -> Iterator[Breach]:
    if value.fetch and not _may_hold_as_many(value.shape, tensor.shape):
        message = f"It holds {count(value.size, 'element')}, but is described as {text(tensor)}."
        yield breach("a constant fits its description", "error", node, message)


def _storage(node: Node, port: str, tensor: Tensor) -> Iterator[Breach]:
    if tensor.origin_shape is None or UNKNOWN_RANK in (tensor.shape, tensor.origin_shape):
        return
    if tensor.shape == tensor.origin_shape and _same_format(tensor.format, tensor.origin_format):
        return
    try:
        storage = storage_of(tensor, **rnn_sizes(node.attrs))
    except Error:
        return  # There is no rule, as for a format or a dtype of a later release.
    if storage.corrected is None or may_be_equal(tensor.shape, storage.corrected):
        return
    origin = f"{tensor.origin_format} {shape_text(tensor.origin_shape)}"
    message = (
        f"{port} is stored as {text(tensor)}, but its origin {origin} takes {shape_text(storage.corrected)} "
        "in that format."
    )
    marks = (node.id, port), (text(tensor), origin)
    if _may_hold_as_many(tensor.shape, storage.corrected) and is_plain(tensor.format):
        yield breach(_STORAGE_RULE, "note", node, message, *marks)
    elif tensor.shape == storage.shape:
        yield breach(_STORAGE_RULE, "warning", node, f"{message} The original stores it so.", *marks)
    else:
        yield breach(_STORAGE_RULE, "error", node, message, *marks)
