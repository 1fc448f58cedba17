"""What an edge of ours does by its descriptions alone, and ONNX needs a node for."""

from math import prod

from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.formats.names import LETTERED, is_plain, keeps_order
from passes.ir import Node, Shape, Tensor, is_known
from passes.ops.layouts import permutation
from passes.ops.registry import Unsupported


def check_formats(node: Node) -> None:
    ends = [("output", index, tensor) for index, tensor in enumerate(node.tensors)]
    ends += [
        ("input", index, each.tensor) for index, each in enumerate(node.inputs) if each.source and each.tensor
    ]
    for side, index, tensor in ends:
        if not is_plain(tensor.format) and tensor.format not in _UNBLOCKED:
            raise Unsupported(f"its {side} {index} has the blocked format {tensor.format}")
        if not keeps_order(tensor) and not (
            tensor.origin_format in LETTERED and len(tensor.model_shape) == len(tensor.format)
        ):
            raise Unsupported(f"its {side} {index} is stored as {tensor.format}, unlike its origin")


_UNBLOCKED = ("FORMAT_RESERVED", "NCL", "NC", "CN", "MD")


def written_shape(tensor: Tensor) -> Shape:
    """A tensor that is stored in another order than its origin's travels in that order."""
    return tensor.model_shape if keeps_order(tensor) else tensor.shape


def _is_reshaped(produced: Tensor, expected: Tensor) -> bool:
    """The two ends disagree where a pass has dropped a Reshape."""
    given, wanted = written_shape(produced), written_shape(expected)
    return given != wanted and is_known(given) and is_known(wanted) and prod(given) == prod(wanted) > 0


def converts(produced: Tensor, expected: Tensor | None) -> bool:
    return expected is not None and (_is_reshaped(produced, expected) or not keeps_order(expected))


def arriving(out: Emitter, ref: Ref, produced: Tensor, expected: Tensor | None) -> Ref:
    """The input in origin terms."""
    if expected is None:
        return ref
    if _is_reshaped(produced, expected):
        ref = out.reshape(ref, written_shape(expected))
    return (
        ref
        if keeps_order(expected)
        else out.transpose(ref, permutation(expected.format, expected.origin_format))
    )


def leaving(out: Emitter, ref: Ref, tensor: Tensor) -> Ref:
    """An output in origin terms, as it is stored."""
    return (
        ref if keeps_order(tensor) else out.transpose(ref, permutation(tensor.origin_format, tensor.format))
    )
