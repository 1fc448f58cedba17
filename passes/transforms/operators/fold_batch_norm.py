import numpy as np

from passes.engine import Declined, Ops, PatternPass, Term, Value
from passes.formats.names import LETTERED
from passes.ir import Array, dtypes


class FoldBatchNorm(PatternPass):
    """Folds a BatchNorm into the weights and the bias of the convolution before it.

    The BatchNorm must use recorded statistics, and weights must be constants. The pass is this project's own.
    """

    def pattern(
        self, op: Ops, x: Term, w: Term, bias: Term, scale: Term, offset: Term, mean: Term, variance: Term
    ) -> Term:
        inputs = x, w, op.optional(bias)
        conv = op.Conv2D(*inputs) | op.onnx.Conv(*inputs) | op.onnx.ConvTranspose(*inputs)
        return op.BatchNorm(conv.named("conv"), scale, offset, mean, variance, is_training=False).named(
            "norm"
        )

    def condition(self, w: Value, conv: Value, norm: Value) -> Declined | None:
        if not dtypes.describe(w.dtype).is_float:
            return Declined(f"the weights are {w.dtype}", at=w.node)
        if _layout(conv) != _layout(norm):
            return Declined(f"the convolution works in {_layout(conv)}, but the BatchNorm in {_layout(norm)}")
        return None

    def replacement(
        self, op: Ops, x: Value, w: Value, bias: Value | None, conv: Value, norm: Value,
        scale: Value, offset: Value, mean: Value, variance: Value,
    ) -> Term:  # fmt: skip
        factor = scale.array / np.sqrt(variance.array.astype(float) + norm.attrs["epsilon"])
        shift = ((bias.array if bias else 0) - mean.array.astype(float)) * factor + offset.array
        weights = w.with_array(_scaled(w, conv, factor))
        return op[conv.node.op](x, weights, shift.astype(w.array.dtype), **conv.node.attrs)


def _scaled(w: Value, conv: Value, factor: Array) -> Array:
    """The weights, with those of each output channel times its factor."""
    if conv.node.op == "onnx.ConvTranspose":
        # Its weights list the input channels first, and then the output channels of their group.
        groups = conv.attrs.get("group", 1)
        grouped = w.array.reshape(groups, w.shape[0] // groups, w.shape[1], -1)
        return np.reshape(grouped * factor.reshape(groups, 1, -1, 1), w.shape)
    usual = "HWCN" if _layout(conv) == "NHWC" else "NCHW"
    axis = (w.tensor.origin_format if w.tensor.origin_format in LETTERED else usual).index("N")
    return np.moveaxis(np.moveaxis(w.array, axis, -1) * factor, -1, axis)


def _layout(result: Value) -> str:
    """A lettered input decides. Real dumps leave ``data_format`` at its default beside one."""
    image = result.node.inputs[0].tensor
    if image and image.origin_format in LETTERED:
        return image.origin_format
    return str(result.attrs.get("data_format", "NCHW"))
