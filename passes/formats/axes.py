"""The axes of a tensor, as stored and as its author meant them, with names, sizes and strides."""

from dataclasses import dataclass

from passes.formats.expand import axis_letters
from passes.formats.names import LETTERED, NZ_FAMILY, is_plain
from passes.ir import UNKNOWN_RANK, Shape, Tensor

# For each stored axis: its name, and the letters of the origin axes that it is cut from.
_TILE = (("N1", "N"), ("N0", "N"), ("C0", "C"))
_FIVE_AXES = (("N", "N"), ("C1", "C"), ("H", "H"), ("W", "W"), ("C0", "C"))
_BY_LETTER = {
    **{format: tuple((letter, letter) for letter in format) for format in LETTERED},
    "NC1HWC0": _FIVE_AXES,
    "NC1HWC0_C04": _FIVE_AXES,
    "NDC1HWC0": (_FIVE_AXES[0], ("D", "D"), *_FIVE_AXES[1:]),
    "FRACTAL_Z": (("C1·H·W", "CHW"), *_TILE),
    "FRACTAL_Z_3D": (("D·C1·H·W", "DCHW"), *_TILE),
    "FRACTAL_Z_C04": (("(H·W·C)1", "HWC"), *_TILE[:2], ("(H·W·C)0", "HWC")),
    "FRACTAL_Z_3D_TRANSPOSE": (("D·N1·H·W", "DNHW"), ("C1", "C"), ("C0", "C"), ("N0", "N")),
    "FRACTAL_Z_WINO": (("C1", "C"), ("N1", "N"), ("N2", "N"), ("H·W", "HW"), ("N0", "N"), ("C0", "C")),
    "FRACTAL_ZN_LSTM": (("C1", "C"), *_TILE),
    "C1HWNCoC0": (("C1", "C"), ("H", "H"), ("W", "W"), ("N", "N"), ("Co", "C"), ("C0", "C")),
    "C1HWC0": (("C1", "N"), ("H", "H"), ("W", "W"), ("C0", "N")),
}

# The last four stored axes of a tiled matrix, each with the origin dim that it is cut from.
_ROWS, _COLUMNS = -2, -1
_BY_POSITION = {
    **dict.fromkeys(NZ_FAMILY, (("N1", _COLUMNS), ("M1", _ROWS), ("M0", _ROWS), ("N0", _COLUMNS))),
    "FRACTAL_ZZ": (("M1", _ROWS), ("N1", _COLUMNS), ("M0", _ROWS), ("N0", _COLUMNS)),
    "FRACTAL_Z": (("C1", _ROWS), ("N1", _COLUMNS), ("N0", _COLUMNS), ("C0", _ROWS)),
    "FRACTAL_ZN_RNN": (("K1", _ROWS), ("N1", _COLUMNS), ("N0", _COLUMNS), ("K0", _ROWS)),
}

_Naming = list[tuple[str, tuple[str, ...]]]


@dataclass(frozen=True, slots=True)
class TensorAxis:
    name: str
    size: int | None
    """None if unknown."""
    stride: int | None
    """In elements; None if a later axis has an unknown size."""
    origins: tuple[str, ...]
    """The names of the origin axes that it is made from; empty if it was inserted or nobody knows."""


def origin_axes(tensor: Tensor) -> tuple[TensorAxis, ...]:
    """The axes of the origin shape, with the strides of a dense array. An unknown rank has none."""
    if tensor.model_shape == UNKNOWN_RANK:
        return ()
    return _dense(tensor.model_shape, [(name, (name,)) for name in _origin_names(tensor)])


def stored_axes(tensor: Tensor) -> tuple[TensorAxis, ...]:
    """The axes of the stored shape. Those that the format does not explain are ``d0``, ``d1``, ..."""
    if tensor.shape == UNKNOWN_RANK:
        return ()
    for naming in (_as_origin(tensor), _by_position(tensor), _by_letter(tensor)):
        if len(naming) == len(tensor.shape):
            return _dense(tensor.shape, naming)
    return _dense(tensor.shape, [(name, ()) for name in _numbered(len(tensor.shape))])


def letters_of_origin(tensor: Tensor) -> str | None:
    """The axis that each origin dim is read as by a format with named axes; None if they have no letters."""
    rank = len(tensor.model_shape)
    if tensor.origin_format == "ND":
        return {0: "", 4: "NCHW"}.get(rank)
    return axis_letters(tensor.origin_format, rank, tensor.reshape_type)


def _numbered(rank: int) -> list[str]:
    return [f"d{position}" for position in range(rank)]


def _origin_names(tensor: Tensor) -> list[str]:
    if tensor.model_shape == UNKNOWN_RANK:
        return []
    rank = len(tensor.model_shape)
    if letters := axis_letters(tensor.origin_format, rank, tensor.reshape_type):
        return list(letters)
    blocked_origin = tensor.format if tensor.origin_shape is None else tensor.origin_format
    named = _BY_LETTER.get(blocked_origin, ())
    return [name for name, _ in named] if len(named) == rank else _numbered(rank)


def _as_origin(tensor: Tensor) -> _Naming:
    kept = tensor.format in (tensor.origin_format, "ND", "ND_RNN_BIAS", "NYUV_A")
    return [(name, (name,)) for name in _origin_names(tensor)] if kept else []


def _by_position(tensor: Tensor) -> _Naming:
    tiles, names = _BY_POSITION.get(tensor.format), _origin_names(tensor)
    if not tiles or (tensor.format == "FRACTAL_Z" and (len(names) != 2 or letters_of_origin(tensor))):
        return []
    batch_rank = len(tensor.shape) - len(tiles)
    if len(names) != batch_rank + 2:
        return [(name, ()) for name in [*_numbered(batch_rank), *(name for name, _ in tiles)]]
    batch: _Naming = [(name, (name,)) for name in names[:-2]]
    return batch + [(name, (names[dim],)) for name, dim in tiles]


def _by_letter(tensor: Tensor) -> _Naming:
    named = _BY_LETTER.get(tensor.format, ())
    letters = letters_of_origin(tensor) or ""
    if tensor.origin_format == "ND" and is_plain(tensor.format) and len(named) == len(tensor.model_shape):
        letters = tensor.format  # An ND origin is never transposed.
    if tensor.format in ("FRACTAL_Z", "FRACTAL_Z_3D") and tensor.groups > 1:
        # The group of an output channel picks the block, and the place along the block's diagonal.
        (tiles, sources), *rows, _ = named
        named = ((f"G·{tiles}", f"N{sources}"), *rows, ("C0", "CN"))
    name_of = dict(zip(letters, _origin_names(tensor), strict=False))
    return [
        (name, tuple(name_of[letter] for letter in sources if letter in name_of)) for name, sources in named
    ]


def _dense(shape: Shape, naming: _Naming) -> tuple[TensorAxis, ...]:
    axes = []
    stride: int | None = 1
    for dim, (name, origins) in zip(reversed(shape), reversed(naming), strict=True):
        axes.append(TensorAxis(name, dim if dim >= 0 else None, stride, origins))
        stride = stride * dim if stride is not None and dim >= 0 else None
    return tuple(reversed(axes))
