"""onnxruntime's NCHWc layout, which is NC1HWC0 with the block size of the processor that it was made on.

To onnxruntime such a tensor is ``[N, C, H, W]``, where C counts the padding of the last block, with its
elements in blocked order. Here that shape is the origin shape.
"""

from passes.formats.storage import stored_tensor
from passes.ir import UNKNOWN_DIM, Array, Input, Node, Tensor
from passes.ir.records import updated
from passes.ops.dims import ceil_divide, shape_of_rank
from passes.ops.onnx_nodes import DOMAIN
from passes.ops.onnx_only.borrowing import nchwc
from passes.ops.registry import Call, Operand, Unsupported, shape_rule

NCHWC = "com.microsoft.nchwc"
BLOCK_SIZE = "_block_size"
"""On a ReorderInput: how many channels a block holds. The reader works it out, as the file does not say."""
_MARK = "nchwc"
SHOWN = "as the filters show"
"""Ends the remark on a block size that is certain."""


def as_nchwc(tensor: Tensor, block: int, remark: str) -> Tensor:
    """The remark says how the block size is known."""
    dims = tensor.model_shape if len(tensor.model_shape) == 4 else (UNKNOWN_DIM,) * 4
    blocked = stored_tensor("NCHW", dims, "NC1HWC0", "float32", c0=block)
    return updated(blocked, name=tensor.name, attrs={**tensor.attrs, _MARK: remark})


def is_nchwc(tensor: Tensor) -> bool:
    return _MARK in tensor.attrs and tensor.format == "NC1HWC0"


def certain_block_size(node: Node) -> int | None:
    """Of an NCHWc op, unless the size is only assumed."""
    ends = (*node.tensors, *(each.tensor for each in node.inputs)) if node.attrs.get(DOMAIN) == NCHWC else ()
    return next((each.c0 for each in ends if each and str(each.attrs.get(_MARK)).endswith(SHOWN)), None)


def in_blocks(array: Array, tensor: Tensor) -> Array:
    """An NCHWc tensor as onnxruntime gives it, in its stored shape."""
    batch, channels, *image = array.shape
    if channels % (block := tensor.shape[-1]):
        raise Unsupported(f"this processor's blocks are not of {block} channels")
    return array.reshape(batch, channels // block, *image, block)


def as_onnxruntime_sees(node: Node) -> Node:
    """With each NCHWc tensor described as a plain one, whose elements are the stored ones."""

    def plain(tensor: Tensor) -> Tensor:
        if not is_nchwc(tensor):
            return tensor
        return updated(tensor, shape=tensor.model_shape, format="ND", origin_format="ND", c0=None)

    inputs = tuple(Input(source, tensor and plain(tensor)) for source, tensor in node.inputs)
    return updated(node, inputs=inputs, outputs=tuple(map(plain, node.tensors)))


@shape_rule(*nchwc("ReorderInput"))
def blocking_shape(call: Call) -> list[Operand]:
    shape = shape_of_rank(call, 0, 4, 4)
    batch, channels, *image = (shape[0], shape[3], *shape[1:3]) if call.attr("channels_last", 0) else shape
    block = call.int_attr(BLOCK_SIZE, 0)
    padded = ceil_divide(channels, block) * block if block else call.dims.unknown()
    return [Operand(call.dtype(0), (batch, padded, *image))]


@shape_rule(*nchwc("ReorderOutput"))
def unblocking_shape(call: Call) -> list[Operand]:
    (batch, _, *image), channels = shape_of_rank(call, 0, 4, 4), call.int_attr("channels")
    is_last = call.attr("channels_last", 0)
    return [Operand(call.dtype(0), (batch, *image, channels) if is_last else (batch, channels, *image))]


@shape_rule(*nchwc("Upsample"))
def blocked_upsample_shape(call: Call) -> list[Operand]:
    pairs = zip(shape_of_rank(call, 0, 4, 4), call.ints_attr("scales"), strict=True)
    return [Operand(call.dtype(0), tuple(dim * scale for dim, scale in pairs))]
