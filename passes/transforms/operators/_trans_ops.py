"""Trans ops: those that change how a tensor is stored, and what the clean-up passes ask about them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import ml_dtypes

from passes._support.errors import Error
from passes._support.wording import shape_text
from passes.engine import Rewriter
from passes.formats.names import has_own_format, is_plain
from passes.formats.storage import storage_of
from passes.ir import Constant, Graph, Node, Port, Shape, Tensor, dtypes
from passes.ops.constants import CONSTANT_OPS
from passes.transforms.operators._deletion import isolate_and_delete
from passes.transforms.operators._reporting import Fault, several

TRANS_OPS = frozenset({
    "TransData", "Transpose", "TransposeD", "Reshape", "ReFormat", "Cast", "ExpandDims",
    "Squeeze", "SqueezeV2", "SqueezeV3", "UnsqueezeV2", "UnsqueezeV3",
})  # fmt: skip
NO_DATA = "its input 0 or its output is missing or has no description"

_FLOATS = ("float16", "bfloat16", "float32", "float64")
_float_limits: Callable[[Any], Any] = ml_dtypes.finfo
_integer_limits: Callable[[Any], Any] = ml_dtypes.iinfo


class TransOp(NamedTuple):
    """A trans op with the two ends of its data: input 0 and output 0."""

    node: Node
    source: Port
    before: Tensor
    after: Tensor

    @classmethod
    def of(cls, node: Node) -> "TransOp | None":
        if node.op not in TRANS_OPS or not (node.inputs and node.outputs):
            return None
        source, before = node.inputs[0]
        return cls(node, source, before, node.tensors[0]) if source and before else None

    @property
    def is_lossy(self) -> bool:
        """By the original's list, which omits narrowing."""
        old, new = self.before.dtype, self.after.dtype
        return (new == "bool" != old) or (old in _FLOATS and new in ("int32", "int64"))


def constant_producer(node: Node, index: int, graph: Graph) -> Node | None:
    producer = graph.producer(node, index)
    return producer if producer and producer.op in CONSTANT_OPS else None


def permutation_of(transpose: Node, graph: Graph) -> Shape | None:
    """The perm of a Transpose or TransposeD, if it is known."""
    perm = transpose.attrs.get("perm")
    if transpose.op == "Transpose":
        constant = constant_producer(transpose, 1, graph)
        value = constant.attrs.get("value") if constant else None
        array = value.array() if isinstance(value, Constant) else None
        perm = None if array is None else array.reshape(-1).tolist()
    if isinstance(perm, tuple | list) and all(isinstance(each, int) for each in perm):
        return tuple(perm)
    return None


def bypass_with_its_constant(edit: Rewriter, node: Node) -> None:
    """Delete a trans op, and first the constant on its input 1 if nothing else reads that."""
    constant = constant_producer(node, 1, edit.graph)
    if constant and len(edit.graph.uses(constant)) == 1:
        isolate_and_delete(edit, constant)
    isolate_and_delete(edit, node, [0])


def narrowing(dtype: str, through: Sequence[str]) -> Fault | None:
    """What is wrong with dropping casts from `dtype` through these types and back."""
    start, others = dtypes.describe(dtype), [dtypes.describe(each) for each in through]
    # Between integers a cast keeps the low bits, so a change of sign alone is undone.
    if start.is_integer and all(each.is_integer and (each.bits or 0) >= (start.bits or 0) for each in others):
        return None
    if narrow := dict.fromkeys(each.name for each in others if not _holds_all_of(each, start)):
        return Fault(
            "error", f"{several(narrow)} cannot hold every {dtype} value, so the round trip changes some"
        )
    return None


def _holds_all_of(wide: dtypes.DType, narrow: dtypes.DType) -> bool:
    if narrow.name in (wide.name, "bool"):
        return True
    if wide.numpy is None or narrow.numpy is None or not (narrow.is_integer or narrow.is_float):
        return False
    if narrow.is_float:
        if not wide.is_float:
            return False
        big, small = _float_limits(wide.numpy), _float_limits(narrow.numpy)
        return bool(big.nmant >= small.nmant and big.maxexp >= small.maxexp and big.minexp <= small.minexp)
    values = _integer_limits(narrow.numpy)
    if wide.is_float:
        return bool(max(values.max, -values.min) <= 2 ** (_float_limits(wide.numpy).nmant + 1))
    if not wide.is_integer:
        return False
    room = _integer_limits(wide.numpy)
    return bool(room.min <= values.min and values.max <= room.max)


def reblocking(conversion: TransOp, dtype: str) -> Fault | None:
    """What is wrong with giving a TransData another dtype and keeping its shapes."""
    for tensor in (conversion.before, conversion.after):
        if not is_plain(tensor.format) and _stored_as(tensor, dtype) != _stored_as(tensor, tensor.dtype):
            return Fault(
                "error",
                f"{tensor.format} has other blocks for {dtype} than for {tensor.dtype}, "
                f"so {shape_text(tensor.shape)} is the wrong shape for {conversion.node.name} in {dtype}",
            )
    return None


def _stored_as(tensor: Tensor, dtype: str) -> Shape | None:
    try:
        return storage_of(replace(tensor, dtype=dtype)).shape
    except Error:
        return None


def hidden_rearrangement(conversion: TransOp) -> Fault | None:
    """What is wrong with judging a Reshape or Transpose by its stored shapes, when the origin's differ."""
    _, _, before, after = conversion
    rearranged = [each for each in (before, after) if has_own_format(each)]
    if rearranged and before.format == after.format and before.model_shape != after.model_shape:
        return Fault(
            "warning",
            f"the origin goes from {shape_text(before.model_shape)} to {shape_text(after.model_shape)}, "
            f"which moves elements that are stored as {before.format}",
        )
    return None
