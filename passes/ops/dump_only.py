"""Ops that the compiler itself puts into graphs. Real dumps show their shapes, but not their values."""

from passes.ops.dims import product, shape_of_rank
from passes.ops.registry import Call, Operand, shape_rule


@shape_rule("ConvBnFilterHost", "ConvScaleFilterHost", "BNInferenceD")
def rescaled_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), call.input(0).shape)]


@shape_rule("ConvBnBiasHost", "ConvScaleBiasHost")
def folded_bias_shape(call: Call) -> list[Operand]:
    """The old bias may be a mere placeholder, so the factors of the channels tell the length."""
    return [Operand(call.dtype(1), (product(call.shape(1)),))]


@shape_rule("Unique")
def unique_shape(call: Call) -> list[Operand]:
    """The distinct elements, and which of them each element is."""
    positions = Operand(call.outputs[-1].dtype, shape_of_rank(call, 0, 1, 1))
    return [Operand(call.dtype(0), (call.dims.unknown(),)), positions]
