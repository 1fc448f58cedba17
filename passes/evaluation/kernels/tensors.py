"""Arrays whose dimensions are labelled by axes, and the ops that rearrange or fold them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from passes.evaluation.kernels.errors import InconsistentGraph
from passes.evaluation.kernels.layouts import ViewLayout
from passes.ir import Array


class Labelled(NamedTuple):
    values: Array
    axes: tuple[int, ...] = ()


def align(tensor: Labelled, axes: tuple[int, ...]) -> Array:
    """The values with one dimension for each of `axes`.

    One element is a scalar. The same axes in another order are transposed. Other axes of the same number are
    matched by position, as the inputs of a Concat may each have their own.
    """
    values = tensor.values
    if values.size == 1:
        return values.reshape((1,) * len(axes))
    if len(tensor.axes) == len(axes) and set(tensor.axes) != set(axes):
        return values
    extents = {axis: extent for axis, extent in zip(tensor.axes, values.shape, strict=True) if extent != 1}
    if not extents.keys() <= set(axes):
        raise InconsistentGraph(
            f"an input of shape {list(values.shape)} varies along an axis that the output lacks"
        )
    order = [list(extents).index(axis) for axis in axes if axis in extents]
    return values.squeeze().transpose(order).reshape([extents.get(axis, 1) for axis in axes])


def stretch(values: Array, layout: ViewLayout) -> Array:
    """Widen the dimensions of extent 1 to the layout's."""
    if any(extent not in (1, wanted) for extent, wanted in zip(values.shape, layout.shape, strict=True)):
        raise InconsistentGraph(
            f"an input of shape {list(values.shape)} does not fit the output's {list(layout.shape)}"
        )
    return np.broadcast_to(values, layout.shape)


def fold(function: Callable[..., Array], tensor: Labelled, layout: ViewLayout) -> Array:
    """Reduce over each axis on which the output's stride is 0. The rank is kept."""
    values = align(tensor, layout.axes)
    # In the order of the axis table, so that the index that ArgMax gives does not hang on the loop order.
    folded = [layout.axes.index(axis) for axis in sorted(layout.still)]
    kept = [position for position in range(values.ndim) if position not in folded]
    rows = values.transpose(kept + folded).reshape([*(values.shape[each] for each in kept), -1])
    return stretch(np.expand_dims(function(rows, axis=-1), tuple(folded)), layout)


def concatenate(pieces: Sequence[Labelled], layout: ViewLayout) -> Array:
    arrays = [align(piece, layout.axes) for piece in pieces]
    if not layout.axes and len(arrays) == 1:
        return arrays[0]
    return np.concatenate(arrays, _joined_dimension([each.shape for each in arrays], layout.shape))


def split(whole: Labelled, layouts: Sequence[ViewLayout]) -> list[Array]:
    values = align(whole, layouts[0].axes)
    if len(layouts) == 1:
        return [stretch(values, layouts[0])]
    dimension = _joined_dimension([layout.shape for layout in layouts], values.shape)
    return np.split(values, np.cumsum([layout.shape[dimension] for layout in layouts[:-1]]), dimension)


def _joined_dimension(pieces: Sequence[tuple[int, ...]], whole: tuple[int, ...]) -> int:
    """The first dimension in which the first piece differs from the whole. The pieces must fill it."""
    if whole and all(len(piece) == len(whole) for piece in pieces):
        at = next((position for position, extent in enumerate(whole) if pieces[0][position] != extent), 0)
        others_agree = all((*piece[:at], whole[at], *piece[at + 1 :]) == whole for piece in pieces)
        if others_agree and sum(piece[at] for piece in pieces) == whole[at]:
            return at
    shapes = ", ".join(str(list(piece)) for piece in pieces)
    raise InconsistentGraph(f"pieces of shapes {shapes} do not make up the shape {list(whole)}")
