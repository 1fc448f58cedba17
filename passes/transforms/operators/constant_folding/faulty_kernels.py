"""The folding kernels that give a wrong value in the original, each with its finding."""

from collections.abc import Callable, Sequence

import numpy as np

from passes import ops
from passes._support.wording import shape_text
from passes.engine import Rewriter
from passes.ir import Array, Constant, Node
from passes.ops.constants import small_array

_ELEMENTS_SHOWN = 6
_Arrays = Sequence[Array | None]


def value_text(value: Constant) -> str:
    if (array := small_array(value, _ELEMENTS_SHOWN)) is not None:
        return str(array.tolist())
    return f"{value.dtype} {shape_text(value.shape)}"


def _reduce_prod(node: Node, arrays: _Arrays, right: Array, edit: Rewriter) -> Array:
    data, axes = (*arrays, None)[:2]
    if axes is None or axes.size < 2:
        return right
    (wrong,) = ops.evaluate(node, [data, axes.reshape(-1)[:1]])
    how = f"multiplies along only the first of the axes {axes.reshape(-1).tolist()}"
    return _reported(node, how, wrong, right, edit)


def _floor_div(node: Node, arrays: _Arrays, right: Array, edit: Rewriter) -> Array:
    x, y = arrays[:2]
    if x is None or y is None or right.dtype not in (np.float32, np.float64) or not np.isfinite(right).all():
        return right
    quotient = np.where((x < 0) != (y < 0), -(abs(x) + abs(y) - 1) / abs(y), x / y)
    wrong = (np.trunc(quotient) + 0.0).astype(right.dtype).reshape(right.shape)  # Adding 0 turns -0 into 0.
    return _reported(node, "rounds down by a formula that holds only for integers", wrong, right, edit)


def _reported(node: Node, how: str, wrong: Array, right: Array, edit: Rewriter) -> Array:
    if not np.array_equal(wrong, right, equal_nan=True):
        given, wanted = (value_text(Constant.of(each)) for each in (wrong, right))
        edit.report("error", node, f"The original {how}. It gives {given}, where {wanted} is right.")
    return wrong


FAULTY_KERNELS: dict[str, Callable[[Node, _Arrays, Array, Rewriter], Array]] = {
    "ReduceProd": _reduce_prod,
    "FloorDiv": _floor_div,
}
