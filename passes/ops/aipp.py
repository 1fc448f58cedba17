"""Aipp, the chip's image preprocessing. What it does to pixels is not established: it has no evaluation."""

from collections.abc import Mapping

from passes.ir import Expr
from passes.ops.dims import shape_of_rank
from passes.ops.layouts import image_layout
from passes.ops.registry import Call, Operand, Unsupported, shape_rule
from passes.ops.windows import reordered

_STATIC_MODE = 1
_SIDES = {"h": ("top", "bottom"), "w": ("left", "right")}


def _extent(settings: Mapping[str, int], letter: str, dim: Expr) -> Expr:
    """It crops, then resizes, then pads. A size of 0 is one that is not set."""
    dim = settings.get(f"src_image_size_{letter}") or dim
    for step, size in (("crop", f"crop_size_{letter}"), ("resize", f"resize_output_{letter}")):
        dim = (settings.get(step) and settings.get(size)) or dim
    margins = (settings.get(f"{side}_padding_size", 0) for side in _SIDES[letter])
    return dim + sum(margins) if settings.get("padding") else dim


@shape_rule("Aipp")
def aipp_shape(call: Call) -> list[Operand]:
    """The dtype, the layout and the channels are those that the node declares: the model asks for them."""
    declared, settings = call.outputs[0], call.attr("aipp")
    if declared.shape is None or declared.format not in ("NCHW", "NHWC"):
        raise Unsupported("its output is not described as an image")
    batch, _, *image = reordered(shape_of_rank(call, 0, 4, 4), image_layout(call, "NHWC"), "NCHW")
    _, channels, *wanted = reordered(declared.shape, declared.format, "NCHW")
    if settings.get("aipp_mode") == _STATIC_MODE:
        wanted = [_extent(settings, letter, dim) for letter, dim in zip("hw", image, strict=True)]
    return [Operand(declared.dtype, reordered((batch, channels, *wanted), "NCHW", declared.format))]
