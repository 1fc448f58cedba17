"""Expand: fill a short shape with ones, up to the full rank of its origin format."""

from passes.formats.names import LETTERED, ND, NZ_FAMILY
from passes.ir import UNKNOWN_RANK, Shape

FORBIDDEN = "FORBIDDEN"
"""The reshape type that switches expanding off."""

_ND_FULL_RANK = 4

# The axes that the dims of a shape of rank 1, 2, ... stand for when no valid reshape type says so.
_DEFAULT_TYPES = {
    "NCHW": ("C", "CH", "CHW"),
    "NHWC": ("C", "HW", "HWC"),
    "HWCN": ("C", "CN", "WCN"),
    "CHWN": ("C", "WN", "HWN"),
    "NCDHW": ("C", "HW", "DHW", "CDHW"),
    "NDHWC": ("C", "WC", "HWC", "DHWC"),
    "DHWCN": ("C", "CN", "WCN", "HWCN"),
    "DHWNC": ("C", "NC", "WNC", "HWNC"),
}


def axis_letters(origin_format: str, rank: int, reshape_type: str = "") -> str | None:
    """The axis that each dim of a shape stands for; None if they cannot all be named."""
    if origin_format not in LETTERED or rank > len(origin_format):
        return None
    if rank == len(origin_format):
        return origin_format
    if reshape_type == FORBIDDEN:
        return None
    if rank == 0:
        return ""
    if not _is_valid(reshape_type, origin_format):
        return _DEFAULT_TYPES[origin_format][rank - 1]
    return reshape_type[:rank] if len(reshape_type) >= rank else None


def expand(origin_format: str, shape: Shape, format: str, reshape_type: str = "") -> Shape:
    """The shape at full rank. This never fails: what it cannot handle, it leaves alone."""
    if format == ND or format in NZ_FAMILY or (origin_format, format) == (ND, "FRACTAL_Z"):
        return shape
    # The original takes an unknown rank for a scalar, and yet keeps the -2 in front.
    kept, dims = (shape, ()) if shape == UNKNOWN_RANK else ((), shape)
    if origin_format == ND:
        return shape if dims or reshape_type else kept + (1,) * _ND_FULL_RANK
    letters = axis_letters(origin_format, len(dims), reshape_type)
    if letters is None:
        return shape
    sizes = dict(zip(letters, dims, strict=True))
    return kept + tuple(sizes.get(letter, 1) for letter in origin_format)


def _is_valid(reshape_type: str, origin_format: str) -> bool:
    """A valid type names some of the origin's axes, in the origin's order."""
    in_order = "".join(letter for letter in origin_format if letter in reshape_type)
    return bool(reshape_type) and reshape_type == in_order
