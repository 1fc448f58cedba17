"""Where an op that cares about channels finds them."""

from passes.formats.names import LETTERED
from passes.ops.registry import Call, Unsupported


def image_layout(call: Call, default: str) -> str:
    """The axis order of input 0: its origin format if that is lettered, else ``data_format``.

    Real dumps have NCHW convolutions whose ``data_format`` still holds its default, NHWC.
    """
    origin = call.input(0).format
    layout = origin if origin in LETTERED else call.attr("data_format", default)
    if layout not in ("NCHW", "NHWC", "NCDHW", "NDHWC"):
        raise Unsupported(f"there is no rule for the layout {layout}")
    return str(layout)


def channel_axis(call: Call, default: str) -> int:
    rank = len(call.shape(0))
    return min(1, rank - 1) if image_layout(call, default).startswith("NC") else rank - 1


def permutation(source: str, target: str) -> tuple[int, ...]:
    """The transposition from one lettered layout to another."""
    if sorted(source) != sorted(target):
        raise Unsupported(f"{source} and {target} do not have the same axes")
    return tuple(source.index(letter) for letter in target)
