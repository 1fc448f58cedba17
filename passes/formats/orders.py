"""The element order of each format, as data.

Every order is the same thing underneath. An element has *coordinates*, usually just its origin index.
Each coordinate is cut into *digits*, such as ``c // 16`` and ``c % 16``, and the digits are arranged
along the stored axes.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passes._support.errors import Error
from passes._support.wording import shape_text
from passes.formats.axes import letters_of_origin
from passes.formats.blocks import C04_CHANNELS, TILE_ROWS, block_size, blocks, groups_per_block
from passes.formats.names import LETTERED, NZ_FAMILY, keeps_order
from passes.ir import Shape, Tensor

Indices = NDArray[np.int64]
Coordinates = Mapping[str, Indices]


class UnknownElementOrder(Error):
    """It is not established where the elements of this tensor lie."""


class Digit(NamedTuple):
    """``coordinate // unit % size``."""

    coordinate: str
    size: int
    unit: int = 1


def _same(coordinates: Coordinates) -> Coordinates:
    return coordinates


@dataclass(frozen=True, slots=True)
class Order:
    origin: tuple[str, ...]
    """The coordinate that each origin dim gives. A coordinate that none gives is 0."""
    stored: tuple[tuple[Digit, ...], ...]
    """The digits of each stored axis, outermost first."""
    combine: Callable[[Coordinates], Coordinates] = _same
    """Adds the coordinates that are computed from several origin axes."""
    separate: Callable[[Coordinates], Coordinates] = _same
    """Undoes ``combine``. What it gives for a padding slot does not matter."""

    @property
    def shape(self) -> Shape:
        return tuple(math.prod(digit.size for digit in digits) for digits in self.stored)


def candidate_orders(tensor: Tensor) -> Iterator[Order]:
    """The orders that the tensor's format can mean; the stored shape tells which one it does."""
    format, shape = tensor.format, tensor.model_shape
    c0 = block_size(format, tensor.dtype, tensor.c0)
    if keeps_order(tensor):
        yield _row_major(shape, tensor.shape)
    elif not shape and (not tensor.shape or format in (*NZ_FAMILY, "FRACTAL_ZZ")):
        yield Order((), ())
    elif format in (*NZ_FAMILY, "FRACTAL_ZZ"):
        yield from _tiled_matrices(format, shape, c0)
    elif format == "FRACTAL_Z" and len(shape) == 2 and letters_of_origin(tensor) is None:
        (c1, c_in_block), (n1, n_in_block) = _split("c", shape[0], c0), _split("n", shape[1], TILE_ROWS)
        yield Order(("c", "n"), ((c1,), (n1,), (n_in_block,), (c_in_block,)))
    elif format in _BY_AXIS:
        yield _BY_AXIS[format](_Lettered.of(tensor, c0))
    else:
        raise UnknownElementOrder(f"The element order of {format} is not established.")


def _split(coordinate: str, size: int, block: int) -> tuple[Digit, Digit]:
    return Digit(coordinate, blocks(size, block), block), Digit(coordinate, block)


def _strides(shape: Shape) -> list[int]:
    return [max(math.prod(shape[position + 1 :]), 1) for position in range(len(shape))]


def _row_major(origin_shape: Shape, shape: Shape) -> Order:
    """No element moves, though the stored shape may have other dims, as ``[1,C,1,1]`` has for ``[C]``."""
    if math.prod(shape) != math.prod(origin_shape):
        shape = origin_shape
    origin = {
        str(position): pair
        for position, pair in enumerate(zip(origin_shape, _strides(origin_shape), strict=True))
    }

    def combine(index: Coordinates) -> Coordinates:
        start = np.zeros((), np.int64)
        return {"offset": sum((index[name] * stride for name, (_, stride) in origin.items()), start)}

    def separate(index: Coordinates) -> Coordinates:
        return {name: index["offset"] // stride % size for name, (size, stride) in origin.items()}

    digits = tuple((Digit("offset", *pair),) for pair in zip(shape, _strides(shape), strict=True))
    return Order(tuple(origin), digits, combine, separate)


def _tiled_matrices(format: str, shape: Shape, c0: int) -> Iterator[Order]:
    batch = [Digit(str(position), size) for position, size in enumerate(shape[:-2])]
    # The data converter takes a vector for a row, and the shape rule takes it for a column.
    for matrix in [("row", "column")] if len(shape) > 1 else [("column",), ("row",)]:
        sizes = dict(zip(matrix, shape[-2:], strict=True))
        m1, m0 = _split("row", sizes.get("row", 1), c0 if format == "FRACTAL_ZZ" else TILE_ROWS)
        n1, n0 = _split("column", sizes.get("column", 1), c0)
        tiles = (m1, n1) if format == "FRACTAL_ZZ" else (n1, m1)
        origin = (*(digit.coordinate for digit in batch), *matrix)
        yield Order(origin, tuple((digit,) for digit in (*batch, *tiles, m0, n0)))


@dataclass(frozen=True, slots=True)
class _Lettered:
    """A tensor whose origin axes have letters."""

    format: str
    origin: tuple[str, ...]
    sizes: Mapping[str, int]
    c0: int
    groups: int

    @classmethod
    def of(cls, tensor: Tensor, c0: int) -> "_Lettered":
        letters = letters_of_origin(tensor)
        if letters is None:
            raise UnknownElementOrder(
                f"{tensor.format} needs to know which dim is which, and the origin "
                f"{tensor.origin_format} {shape_text(tensor.model_shape)} does not say."
            )
        sizes = dict.fromkeys("NCDHW", 1) | dict(zip(letters, tensor.model_shape, strict=True))
        return cls(tensor.format, tuple(letters), sizes, c0, tensor.groups)

    def whole(self, letters: str) -> tuple[Digit, ...]:
        return tuple(Digit(letter, self.sizes[letter]) for letter in letters)

    def split(self, letter: str, block: int) -> tuple[Digit, Digit]:
        return _split(letter, self.sizes[letter], block)

    def in_a_row(self, *digits: Digit) -> Order:
        """The order with one digit to each stored axis."""
        placed = {digit.coordinate for digit in digits}
        if lost := [letter for letter, size in self.sizes.items() if size != 1 and letter not in placed]:
            raise UnknownElementOrder(f"{self.format} has no place for the axis {lost[0]}.")
        return Order(self.origin, tuple((digit,) for digit in digits))


def _channel_blocks(tensor: _Lettered) -> Order:
    c1, c0 = tensor.split("C", tensor.c0)
    return tensor.in_a_row(*tensor.whole(tensor.format.partition("C1")[0]), c1, *tensor.whole("HW"), c0)


def _diagonal(tensor: _Lettered) -> Order:
    c1, c0 = tensor.split("C", tensor.c0)
    return tensor.in_a_row(c1, *tensor.whole("HWN"), c0, c0)


def _fractal_z(tensor: _Lettered, rows: str = "N", columns: str = "C") -> Order:
    (n1, n0), (c1, c0) = tensor.split(rows, TILE_ROWS), tensor.split(columns, tensor.c0)
    return Order(tensor.origin, ((*tensor.whole("D"), c1, *tensor.whole("HW")), (n1,), (n0,), (c0,)))


def _filter(tensor: _Lettered) -> Order:
    """FRACTAL_Z. With groups it is block-diagonal: several groups share a block, corner to corner."""
    groups, inputs = tensor.groups, tensor.sizes["C"]
    if not 1 < groups <= tensor.sizes["N"]:
        return _fractal_z(tensor)
    outputs, left_over = divmod(tensor.sizes["N"], groups)
    if left_over:
        raise UnknownElementOrder(f"{tensor.sizes['N']} output channels do not make {groups} equal groups.")
    shared = groups_per_block(inputs, outputs, groups, tensor.c0)

    def combine(index: Coordinates) -> Coordinates:
        block, row = np.divmod(index["N"], shared * outputs)
        return {**index, "block": block, "row": row, "column": row // outputs * inputs + index.get("C", 0)}

    def separate(index: Coordinates) -> Coordinates:
        channel = index["column"] - index["row"] // outputs * inputs
        return {**index, "N": index["block"] * shared * outputs + index["row"], "C": channel}

    n1, n0 = _split("row", shared * outputs if inputs else 0, TILE_ROWS)
    c1, c0 = _split("column", shared * inputs, tensor.c0)
    tiles = (Digit("block", blocks(groups, shared)), *tensor.whole("D"), c1, *tensor.whole("HW"))
    return Order(tensor.origin, (tiles, (n1,), (n0,), (c0,)), combine, separate)


def _four_channel_filter(tensor: _Lettered) -> Order:
    """FRACTAL_Z_C04: the pixels, each padded to four channels, lie end to end and are cut into blocks."""
    _, channels, depth, height, width = (tensor.sizes[letter] for letter in "NCDHW")
    if channels > C04_CHANNELS or depth != 1:
        raise UnknownElementOrder("FRACTAL_Z_C04 has room for four channels, and none for a D axis.")

    def combine(index: Coordinates) -> Coordinates:
        h, w, c = (index.get(letter, np.zeros((), np.int64)) for letter in "HWC")
        return {**index, "column": (h * width + w) * C04_CHANNELS + c}

    def separate(index: Coordinates) -> Coordinates:
        pixel, c = np.divmod(index["column"], C04_CHANNELS)
        return {**index, "H": pixel // width, "W": pixel % width, "C": c}

    n1, n0 = tensor.split("N", TILE_ROWS)
    c1, c0 = _split("column", height * width * C04_CHANNELS, tensor.c0)
    return Order(tensor.origin, ((c1,), (n1,), (n0,), (c0,)), combine, separate)


_BY_AXIS: dict[str, Callable[[_Lettered], Order]] = {
    **dict.fromkeys(LETTERED, lambda tensor: tensor.in_a_row(*tensor.whole(tensor.format))),
    **dict.fromkeys(("NC1HWC0", "NC1HWC0_C04", "NDC1HWC0"), _channel_blocks),
    **dict.fromkeys(("FRACTAL_Z", "FRACTAL_Z_3D"), _filter),
    "FRACTAL_Z_3D_TRANSPOSE": lambda tensor: _fractal_z(tensor, rows="C", columns="N"),
    "FRACTAL_Z_C04": _four_channel_filter,
    "C1HWNCoC0": _diagonal,
}
