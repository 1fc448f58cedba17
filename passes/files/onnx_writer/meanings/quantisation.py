"""The compiler's quantising ops, as plain arithmetic."""

from passes.files.onnx_writer.emitter import Emitter, Ref
from passes.files.onnx_writer.meanings.table import writes
from passes.ops.layouts import channel_axis
from passes.ops.quantisation import ascend_shape
from passes.ops.registry import Unsupported


def _scaled(out: Emitter, scale: Ref | float) -> Ref:
    """With ``sqrt_mode`` the scale is given by its root."""
    result = out.add("Mul", out.cast(out.input(0), "float32"), scale)
    return out.add("Mul", result, scale) if out.call.attr("sqrt_mode", False) else result


@writes("AscendQuant")
def quantise(out: Emitter) -> Ref:
    dtype, mode = ascend_shape(out.call)[0].dtype, out.call.attr("round_mode", "Round")
    if dtype != "int8" or mode not in ("Round", "Floor", "Ceil", "Trunc"):
        raise Unsupported(f"it rounds to {dtype} in the mode {mode}")
    steps = out.add("Add", _scaled(out, out.call.attr("scale")), out.call.attr("offset"))
    # Cast itself rounds towards zero.
    rounded = steps if mode == "Trunc" else out.add(mode, steps)
    return out.cast(out.add("Min", out.add("Max", rounded, -128), 127), dtype)


@writes("AscendDequant")
def dequantise(out: Emitter) -> Ref:
    if "float" not in out.input(1).dtype:
        raise Unsupported("its scale is packed into an integer")
    trailing = len(out.call.shape(0)) - channel_axis(out.call, "NHWC") - 1
    result = _scaled(out, out.reshape(out.cast(out.input(1), "float32"), (-1, *(1,) * trailing)))
    result = out.add("Relu", result) if out.call.attr("relu_flag", False) else result
    return out.cast(result, ascend_shape(out.call)[0].dtype)
