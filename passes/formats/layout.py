"""Where each element of a tensor lies in memory, and packing by those positions."""

import math
from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from passes._support.errors import Error
from passes._support.wording import shape_text
from passes.formats.names import has_own_format
from passes.formats.orders import Indices, Order, UnknownElementOrder, candidate_orders
from passes.ir import Shape, Tensor, is_known

_OFFSETS_AT_ONCE = 2**20


class Contents(NamedTuple):
    """What some slots hold."""

    origin_index: Indices
    """One row per slot; all -1 for padding."""
    is_padding: NDArray[np.bool_]


class Layout:
    """The positions of a tensor's elements. Each method costs in proportion to what is asked of it.

    Indices come as arrays whose last axis runs over the tensor's axes, so one index or many will do.
    Raises :class:`UnknownElementOrder` if the format's order is not established, if a dim is unknown,
    or if the stored shape does not fit the origin.
    """

    def __init__(self, tensor: Tensor) -> None:
        self.origin_shape: Shape = tensor.model_shape
        self.shape: Shape = tensor.shape
        self._order = _order_of(tensor)

    @property
    def slots(self) -> int:
        return math.prod(self.shape)

    @property
    def padding(self) -> int:
        """How many slots hold no element."""
        return self.slots - math.prod(self.origin_shape)

    def stored_index(self, origin_index: ArrayLike) -> Indices:
        index = self._checked(origin_index)
        return _rows(self._stored_index(_columns(index)), index.shape[:-1])

    def offset(self, origin_index: ArrayLike) -> Indices:
        """The address of each element, counted in elements."""
        index = self._checked(origin_index)
        return np.broadcast_to(self._offset(_columns(index)), index.shape[:-1]).copy()

    def offsets(self) -> Indices:
        """The address of every element, in an array of the origin's shape."""
        if 0 in self.origin_shape:
            return np.zeros(self.origin_shape, np.int64)
        grid = np.indices(self.origin_shape, np.int64, sparse=True)
        return np.broadcast_to(self._offset(grid), self.origin_shape)

    def _offsets_in_parts(self) -> Iterator[tuple[slice | EllipsisType, Indices]]:
        """`offsets` for a few rows at a time, since those of a large weight take more room than it does."""
        if 0 in self.origin_shape or not self.origin_shape:
            yield ..., self.offsets()
            return
        first, *others = np.indices(self.origin_shape, np.int64, sparse=True)
        rows = max(_OFFSETS_AT_ONCE // math.prod(self.origin_shape[1:]), 1)
        for start in range(0, len(first), rows):
            part = slice(start, start + rows)
            shape = len(first[part]), *self.origin_shape[1:]
            yield part, np.broadcast_to(self._offset([first[part], *others]), shape)

    def contents(self, offsets: ArrayLike) -> Contents:
        """The element that lies at each of these addresses, if one does."""
        slots = _whole_numbers(offsets)
        if not slots.size:
            return Contents(_rows([slots] * len(self.origin_shape), slots.shape), slots.astype(np.bool_))
        if slots.min() < 0 or slots.max() >= self.slots:
            raise Error(f"An offset lies outside the {self.slots:,} slots of {shape_text(self.shape)}.")
        guess = self._origin_index(slots)
        index = _rows(guess, slots.shape)
        # A slot holds an element only if that element exists and is sent back to this very slot.
        is_padding = ~self._exists(index) | (self._offset(guess) != slots)
        return Contents(np.where(is_padding[..., np.newaxis], -1, index), is_padding)

    def _exists(self, index: Indices) -> NDArray[np.bool_]:
        return np.asarray(((index >= 0) & (index < self.origin_shape)).all(axis=-1))

    def _checked(self, origin_index: ArrayLike) -> Indices:
        index = _whole_numbers(origin_index)
        if index.shape[-1:] != (len(self.origin_shape),):
            raise Error(
                f"An index into {shape_text(self.origin_shape)} has {len(self.origin_shape)} numbers."
            )
        if not (exists := self._exists(index)).all():
            raise Error(
                f"There is no element {shape_text(index[~exists][0])} in {shape_text(self.origin_shape)}."
            )
        return index

    def _stored_index(self, origin_index: Sequence[Indices]) -> list[Indices]:
        coordinates = self._order.combine(dict(zip(self._order.origin, origin_index, strict=True)))
        stored = []
        for digits in self._order.stored:
            index = np.zeros((), np.int64)
            for digit in digits:
                index = index * digit.size + coordinates.get(digit.coordinate, 0) // digit.unit % digit.size
            stored.append(index)
        return stored

    def _offset(self, origin_index: Sequence[Indices]) -> Indices:
        # Along a sparse grid each term is small. Adding those of one shape first leaves one large sum.
        terms: dict[Shape, Indices] = {}
        for axis, index in enumerate(self._stored_index(origin_index)):
            terms[index.shape] = terms.get(index.shape, 0) + index * math.prod(self.shape[axis + 1 :])
        return sum(sorted(terms.values(), key=np.size), np.zeros((), np.int64))

    def _origin_index(self, offsets: Indices) -> list[Indices]:
        values = {}
        rest = offsets
        for digit in reversed([digit for digits in self._order.stored for digit in digits]):
            rest, values[digit] = np.divmod(rest, digit.size)
        coordinates: dict[str, Indices] = {}
        for digit, value in values.items():
            coordinates[digit.coordinate] = coordinates.get(digit.coordinate, 0) + value * digit.unit
        separated = self._order.separate(coordinates) if self.shape else {}
        return [separated.get(name, np.zeros_like(offsets)) for name in self._order.origin]


def pack(array: ArrayLike, tensor: Tensor) -> NDArray[Any]:
    """An array of the origin's shape as ``tensor`` stores it, with zeros for padding."""
    layout, origin = Layout(tensor), np.asarray(array)
    _check_shape(origin, layout.origin_shape, "origin")
    if not has_own_format(tensor):
        return origin.reshape(layout.shape)
    stored = np.zeros(layout.slots, origin.dtype)
    for rows, offsets in layout._offsets_in_parts():
        stored[offsets] = origin[rows]
    return stored.reshape(layout.shape)


def unpack(array: ArrayLike, tensor: Tensor) -> NDArray[Any]:
    """The elements of a stored array, in the origin's shape."""
    layout, stored = Layout(tensor), np.asarray(array)
    _check_shape(stored, layout.shape, "stored")
    if not has_own_format(tensor):
        return stored.reshape(layout.origin_shape)
    origin, flat = np.empty(layout.origin_shape, stored.dtype), stored.reshape(-1)
    for rows, offsets in layout._offsets_in_parts():
        origin[rows] = flat[offsets]
    return origin


def _order_of(tensor: Tensor) -> Order:
    origin = f"{tensor.origin_format} {shape_text(tensor.model_shape)}"
    if not is_known(tensor.shape + tensor.model_shape):
        raise UnknownElementOrder(f"The elements of {origin} have no positions while a dim is unknown.")
    if math.prod(tensor.shape) > np.iinfo(np.int64).max:
        raise UnknownElementOrder(
            f"{shape_text(tensor.shape)} has more slots than a 64-bit offset can count."
        )
    orders = list(candidate_orders(tensor))
    for order in orders:
        if order.shape == tensor.shape:
            return order
    raise UnknownElementOrder(
        f"The elements of {origin} take {shape_text(orders[0].shape)} as {tensor.format}, "
        f"but the stored shape is {shape_text(tensor.shape)}."
    )


def _check_shape(array: NDArray[Any], shape: Shape, which: str) -> None:
    if array.shape != shape:
        raise Error(
            f"The array has shape {shape_text(array.shape)}, but the {which} shape is {shape_text(shape)}."
        )


def _whole_numbers(numbers: ArrayLike) -> Indices:
    array = np.asarray(numbers)
    if array.size and array.dtype.kind not in "iu":
        raise Error("Indices and offsets are whole numbers that fit 64 bits.")
    return array.astype(np.int64)


def _columns(index: Indices) -> list[Indices]:
    return [index[..., axis] for axis in range(index.shape[-1])]


def _rows(columns: Sequence[Indices], shape: Shape) -> Indices:
    rows = np.empty((*shape, len(columns)), np.int64)
    for axis, column in enumerate(columns):
        rows[..., axis] = column
    return rows
