"""onnxruntime's NCHWc ops as plain ones. Its own kernels take only the block size of this processor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from passes import ops
from passes.evaluation import onnx_runtime
from passes.ir import UNKNOWN_RANK, Array, Graph, Input, Node, Tensor
from passes.ir.attributes import own_attributes
from passes.ops.onnx_nodes import DOMAIN, PREFIX, onnx_name
from passes.ops.registry import MISFITS, misfit_text

_ANY = Tensor.plain("float32", UNKNOWN_RANK)


def evaluate(graph: Graph, node: Node, inputs: Sequence[Array | None], block: int) -> list[Array]:
    """Like `onnx_runtime.evaluate`: a blocked tensor is ``[N, C, H, W]``, with its elements as stored."""
    op, attrs = onnx_name(node.op), own_attributes(node.attrs)
    try:
        x, *others = inputs
        if x is None:
            raise ValueError("input 0 is not connected")
        if op == "ReorderInput":
            x = np.moveaxis(x, -1, 1) if attrs.get("channels_last") else x
            return [_blocked(np.pad(x, [(0, 0), (0, -x.shape[1] % block), (0, 0), (0, 0)]), block)]
        if op == "ReorderOutput":
            kept = _plain(x, block)[:, : attrs["channels"]]
            return [np.moveaxis(kept, 1, -1) if attrs.get("channels_last") else kept]
        if op == "Conv":
            plain = _convolution(x, others, attrs, block)
        elif op == "Upsample":
            plain = _resize(_plain(x, block), attrs)
        else:
            plain = op, [_plain(x, block)], attrs
        return [_blocked(_run(graph, node, *plain), block)]
    except MISFITS as error:
        raise ops.Invalid(misfit_text(error)) from None


_Plain = tuple[str, list[Array | None], dict[str, Any]]
"""An op with its inputs and attributes."""


def _convolution(x: Array, others: list[Array | None], attrs: dict[str, Any], block: int) -> _Plain:
    filters, bias, addend = (*others, None, None)[:3]
    if filters is None:
        raise ValueError("input 1 is not connected")
    outputs, channels, *window = filters.shape
    # With fewer channels than a block, a filter blocks only its outputs, and a whole image comes plain.
    inner = block if channels >= block else 1
    stored = filters.reshape(outputs // block, channels // inner, *window, inner, block)
    return (
        "FusedConv",
        [
            _plain(x, block) if channels >= block or attrs.get("group", 1) > 1 else x,
            stored.transpose(0, 5, 1, 4, 2, 3).reshape(filters.shape),
            bias,
            None if addend is None else _plain(addend, block),
        ],
        {**attrs, DOMAIN: "com.microsoft"},
    )


def _resize(x: Array, attrs: dict[str, Any]) -> _Plain:
    modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor", **attrs}
    return "Resize", [x, None, np.array(modes.pop("scales"), np.float32)], modes


def _run(graph: Graph, node: Node, op: str, inputs: list[Array | None], attrs: dict[str, Any]) -> Array:
    ends = tuple(Input(None if each is None else node.port(), _ANY) for each in inputs)
    plain = Node(node.id, node.name, PREFIX + op, ends, (_ANY,), attrs=attrs)
    return onnx_runtime.evaluate(graph, plain, inputs)[0]


def _plain(x: Array, block: int) -> Array:
    batch, channels, *image = x.shape
    return np.moveaxis(x.reshape(batch, channels // block, *image, block), -1, 2).reshape(x.shape)


def _blocked(x: Array, block: int) -> Array:
    batch, channels, *image = x.shape
    return np.moveaxis(x.reshape(batch, channels // block, block, *image), 2, -1).reshape(x.shape)
