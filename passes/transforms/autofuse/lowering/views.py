"""The ops that compute nothing: for each element of the result, the element of the input that it is."""

from collections.abc import Callable

from passes.ir import Expr
from passes.ir.expressions import list_text, to_text
from passes.ops import Call, Unsupported
from passes.ops.reshaping import transposed_order
from passes.ops.slicing import SLICES, starts_and_steps
from passes.transforms.autofuse.formulas import Index, Position

Shape = tuple[Expr, ...]

_REFUSED_PERMUTATIONS = frozenset({"1032", "1302", "1320", "2031", "2130", "3021", "3102", "3210"})


def broadcast_index(source: Shape, result: Shape) -> Index:
    """Dims pair off from the right, and one of size 1 is read at 0."""
    first = len(result) - len(source)
    if first < 0 or any(dim not in (1, result[first + at]) for at, dim in enumerate(source)):
        raise Unsupported(
            f"{list_text(source)} does not become {list_text(result)} by stretching dims of size 1"
        )
    return tuple(Position(None if dim == 1 else first + at) for at, dim in enumerate(source))


def index_without_ones(source: Shape, result: Shape) -> Index:
    """Between two shapes that differ only in their dims of size 1."""
    axes = (axis for axis, dim in enumerate(result) if dim != 1)
    return tuple(Position(None if dim == 1 else next(axes)) for dim in source)


def _reshape_index(call: Call, result: Shape) -> Index:
    source = call.shape(0)
    shorter, longer = sorted((source, result), key=len)
    rest = iter(longer)
    only_ones = [dim for dim in source if dim != 1] == [dim for dim in result if dim != 1]
    change = f"from {list_text(source)} to {list_text(result)}"
    if not only_ones:
        raise Unsupported(f"it merges or splits dims, {change}")
    if call.op == "Reshape" and (len(source) == len(result) or not all(dim in rest for dim in shorter)):
        raise Unsupported(f"it does not just add, or just remove, dims of size 1, {change}")
    names_no_axes = call.op.startswith("Squeeze") and not (call.optional(1) or call.attr("axis", ()))
    if names_no_axes and not all(isinstance(dim, int) for dim in source):
        raise Unsupported(
            f"it names no axes, so the sizes in {list_text(source)} decide the rank of its result"
        )
    return index_without_ones(source, result)


def _transpose_index(call: Call, result: Shape) -> Index:
    order = transposed_order(call)
    if call.dtype(0) not in ("float16", "float32"):
        raise Unsupported(f"a kernel transposes only float16 and float32, not {call.dtype(0)}")
    if not 2 <= len(order) <= 4:
        raise Unsupported(f"a kernel transposes only ranks 2 to 4, not {len(order)}")
    if list(order) == sorted(order) or "".join(map(str, order)) in _REFUSED_PERMUTATIONS:
        raise Unsupported(f"the first chip generation has no kernel for the permutation {list(order)}")
    return tuple(Position(order.index(dim)) for dim in range(len(order)))


def _slice_index(call: Call, result: Shape) -> Index:
    if (cuts := starts_and_steps(call)) is None or not cuts:
        raise Unsupported("it does not keep the dims of its input")
    for start, step in cuts:
        if not isinstance(step, int) or step < 0:
            raise Unsupported(f"its step {to_text(step)} is not a positive constant")
        if not isinstance(start, int) and call.op not in ("StridedSliceV3", "StridedSliceV2"):
            raise Unsupported(f"its start {to_text(start)} is not a constant")
    if cuts[-1][1] != 1:
        raise Unsupported(f"its last step is {cuts[-1][1]}, not 1")
    if result[-1] == 1:
        raise Unsupported("the last dim of its result is 1, which the first chip generation does not slice")
    return tuple(Position(axis, start, step) for axis, (start, step) in enumerate(cuts))


_RESHAPES = (
    "Reshape", "Squeeze", "SqueezeV2", "SqueezeV3", "Unsqueeze", "UnsqueezeV2", "UnsqueezeV3", "ExpandDims",
)  # fmt: skip

VIEWS: dict[str, tuple[str, Callable[[Call, Shape], Index]]] = {
    **dict.fromkeys(_RESHAPES, ("reshape", _reshape_index)),
    **dict.fromkeys(("Transpose", "TransposeD", "onnx.Transpose"), ("transpose", _transpose_index)),
    **dict.fromkeys(SLICES, ("slice", _slice_index)),
}
"""By op: its kind, and what gives the index into its input."""
