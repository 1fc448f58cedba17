"""The sliding window that convolution and pooling share. Tensors here are channels-first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from passes.ir import Array, Expr
from passes.ops.dims import ceil_divide, floor_divide
from passes.ops.layouts import permutation
from passes.ops.numerics import cropped
from passes.ops.registry import Call, Dims, Invalid, Unsupported

_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Window:
    """How a window moves along one spatial axis."""

    size: Expr
    stride: int = 1
    dilation: int = 1
    before: Expr = 0
    after: Expr = 0
    same: str = ""
    """``UPPER`` or ``LOWER``: pad so that each stride gives an output, any odd element at that end."""
    rounds_up: bool = False

    def __post_init__(self) -> None:
        if min(self.stride, self.dilation) < 1 or (isinstance(self.size, int) and self.size < 1):
            raise Invalid("window sizes, strides and dilations must be at least 1")

    @property
    def reach(self) -> Expr:
        return (self.size - 1) * self.dilation + 1

    def count(self, dim: Expr) -> Expr:
        """How many positions the window takes."""
        if self.same:
            return ceil_divide(dim, self.stride)
        room = dim + self.before + self.after - self.reach
        if not self.rounds_up:
            last = floor_divide(room, self.stride)
        elif isinstance(spare := self.reach - self.after, int) and spare < self.stride:
            # Rounding up must not start a window beyond the data.
            last = floor_divide(dim + self.before - 1, self.stride)
        else:
            last = ceil_divide(room, self.stride)
        if isinstance(last, int) and last < 0:
            raise Invalid(f"a window of {self.reach} does not fit a padded dim of {room + self.reach}")
        return last + 1

    def overhang(self, dim: int) -> int:
        """How far the last window ends beyond the data, counted from the start of the first."""
        return int((self.count(dim) - 1) * self.stride + self.reach - dim)

    def explicit(self, dim: int) -> "Window":
        """The same window with its padding spelled out."""
        if not self.same:
            return self
        total = max(self.overhang(dim), 0)
        before = total // 2 if self.same == "UPPER" else total - total // 2
        return replace(self, before=before, after=total - before, same="")


def counts(windows: Sequence[Window], shape: Dims) -> Dims:
    return tuple(window.count(dim) for window, dim in zip(windows, shape[2:], strict=True))


def patches(x: Array, windows: Sequence[Window], padding: Any, beyond: Any) -> Array:
    """A view ``[N, C, *positions, *window]``. Rounding up can reach past the padding, to `beyond`."""
    fixed = [window.explicit(dim) for window, dim in zip(windows, x.shape[2:], strict=True)]
    excess = [max(w.overhang(dim) - w.before - w.after, 0) for w, dim in zip(fixed, x.shape[2:], strict=True)]
    positions = counts(fixed, x.shape)
    for margins, value in (
        ([(w.before, w.after) for w in fixed], padding),
        ([(0, e) for e in excess], beyond),
    ):
        if np.any(margins):
            x = np.pad(x, [(0, 0), (0, 0), *margins], constant_values=value)
    view = sliding_window_view(x, tuple(w.reach for w in fixed), tuple(range(2, x.ndim)))
    moves = (slice(0, count * w.stride, w.stride) for w, count in zip(fixed, positions, strict=True))
    return cropped(view, (*moves, *(slice(None, None, w.dilation) for w in fixed)))


def reordered(items: Sequence[_Item], source: str, target: str) -> tuple[_Item, ...]:
    """Dims, or an attribute with an entry per axis, taken from one lettered layout to another."""
    if len(items) != len(source):
        raise Invalid(f"{list(items)} should have one entry for each axis of {source}")
    return tuple(items[axis] for axis in permutation(source, target))


def _padded(windows: Sequence[Window], mode: str, margins: Sequence[tuple[int, int]]) -> list[Window]:
    if mode in ("SAME", "SAME_UPPER", "SAME_LOWER"):
        return [replace(window, same=mode[5:] or "UPPER") for window in windows]
    if mode == "VALID":
        return list(windows)
    if mode not in ("", "NOTSET", "CALCULATED", "EXPLICIT"):
        raise Unsupported(f"there is no rule for the padding {mode}")
    if len(margins) != len(windows) or np.min(margins, initial=0) < 0:
        raise Invalid(f"pads should be {2 * len(windows)} numbers, none below 0")
    return [
        replace(w, before=before, after=after) for w, (before, after) in zip(windows, margins, strict=True)
    ]


def image_windows(call: Call, windows: Sequence[Window], pads: str = "pads") -> list[Window]:
    """Adds the original's padding: top, bottom, left, right, unless an attribute names a mode."""
    modes = (call.attr(name, "") for name in ("auto_pad", "padding_mode", "padding", "pad_mode"))
    mode = next((each for each in modes if each not in ("", "NOTSET", "SPECIFIC")), "")
    is_required = call.op.endswith("Conv2D") and not mode
    amounts = call.ints_attr(pads) if is_required else call.ints_attr(pads, (0, 0, 0, 0))
    # The original writes -1 for padding that it works out once the size is known.
    if not mode and set(amounts) == {-1}:
        mode = "SAME"
    if mode == "VALID":
        # Here ``ceil_mode`` goes only with explicit padding. In ONNX it always counts.
        windows = [replace(window, rounds_up=False) for window in windows]
    return _padded(windows, mode, list(zip(amounts[::2], amounts[1::2], strict=False)))


def onnx_windows(call: Call, sizes: Dims) -> list[Window]:
    """From ONNX's attributes, whose ``pads`` list all the beginnings and then all the ends."""
    rank = len(sizes)
    strides, dilations = call.ints_attr("strides", (1,) * rank), call.ints_attr("dilations", (1,) * rank)
    if not len(call.shape(0)) - 2 == rank == len(strides) == len(dilations):
        raise Invalid(f"its window, strides and dilations do not fit an input of rank {len(call.shape(0))}")
    rounds_up, amounts = bool(call.int_attr("ceil_mode", 0)), call.ints_attr("pads", (0,) * 2 * rank)
    steps = zip(sizes, strides, dilations, strict=True)
    windows = [Window(size, stride, dilation, rounds_up=rounds_up) for size, stride, dilation in steps]
    return _padded(
        windows, call.attr("auto_pad", ""), list(zip(amounts[:rank], amounts[rank:], strict=False))
    )
