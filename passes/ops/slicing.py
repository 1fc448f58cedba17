"""Ops that cut a regular part out of a tensor."""

from typing import NamedTuple

from passes.ir import Array, Expr
from passes.ir.expressions import list_text, settle
from passes.ir.tensors import MAX_DIM
from passes.ops.dims import axes_in, ceil_divide, decided
from passes.ops.numerics import cropped
from passes.ops.registry import Call, Invalid, Operand, Unsupported, evaluation, shape_rule

_STRIDED = ("StridedSlice", "StridedSliceD", "StridedSliceV2", "StridedSliceV3")
SLICES = (*_STRIDED, "Slice", "SliceD")
MASKS = ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
_AS_IN_ONNX = ("StridedSliceV2", "StridedSliceV3")
_FAR = 2**31 - 1
"""Exporters write "to the end" as the largest int32 or int64. No guard is spent on a symbol against it."""


class _Cut(NamedTuple):
    """A slice whose numbers may be symbolic."""

    begin: Expr | None = None
    end: Expr | None = None
    step: Expr = 1


_Entry = _Cut | Expr | None
"""As in a NumPy index: a slice, one position whose axis goes, or a new axis."""


def _entries(call: Call) -> list[_Entry]:
    """The subscript that the op stands for, with an entry for every axis of the input."""
    rank = len(call.shape(0))
    begins, ends = call.size_argument(1, "begin"), call.size_argument(2, "end")
    lists_axes = call.op in _AS_IN_ONNX
    if lists_axes:
        steps = call.sizes(4) if call.optional(4) else (1,) * len(begins)
    else:
        steps = call.size_argument(3, "strides")
    if not len(begins) == len(ends) == len(steps):
        given = f"begin {list_text(begins)}, end {list_text(ends)} and strides {list_text(steps)}"
        raise Invalid(f"{given} differ in length")
    if 0 in steps:
        raise Invalid("a stride is 0")
    cuts = [_Cut(*each) for each in zip(begins, ends, steps, strict=True)]
    if lists_axes and call.optional(3):
        by_axis = dict(zip(axes_in(rank, call.axes(3, "axes", rank)), cuts, strict=True))
        cuts = [by_axis.get(axis, _Cut()) for axis in range(rank)]
    return _masked(call, cuts, rank)


def masks_at(call: Call, position: int) -> set[str]:
    """Those of TensorFlow's five masks whose bit for this cut is set."""
    return {name for name in MASKS if call.int_attr(f"{name}_mask", 0) >> position & 1}


def _masked(call: Call, cuts: list[_Cut], rank: int) -> list[_Entry]:
    entries: list[_Entry] = []
    ellipses = []
    for position, cut in enumerate(cuts):
        marks = masks_at(call, position)
        if "ellipsis" in marks:
            ellipses.append(len(entries))
        elif "new_axis" in marks:
            entries.append(None)
        elif "shrink_axis" in marks:
            entries.append(cut.begin or 0)
        else:
            begin, end = None if "begin" in marks else cut.begin, None if "end" in marks else cut.end
            entries.append(_Cut(begin, end, cut.step))
    spare = rank - sum(entry is not None for entry in entries)
    if spare < 0 or len(ellipses) > 1:
        raise Invalid(f"it slices more axes than rank {rank} has" if spare < 0 else "it has two ellipses")
    at = ellipses[0] if ellipses else len(entries)
    return [*entries[:at], *[_Cut()] * spare, *entries[at:]]


def _clamped(call: Call, position: Expr, dim: Expr, low: Expr, high: Expr) -> Expr:
    if isinstance(position, int) and not isinstance(dim, int) and abs(position) >= _FAR:
        return high if position > 0 else low
    if call.dims.expect(position, "<", 0):
        return position + dim if call.dims.expect(position + dim, ">=", low) else low
    return position if call.dims.expect(position, "<=", high) else high


def _ends(call: Call, cut: _Cut, dim: Expr, is_forward: bool) -> tuple[Expr, Expr]:
    """The first position, and the one at which it stops. Going backwards, that may be -1."""
    low, high = (0, dim) if is_forward else (-1, dim - 1)
    begin, end = (low, high) if is_forward else (high, low)
    as_in_onnx = call.op in _AS_IN_ONNX
    if cut.begin is not None:
        # Going backwards from before the first element, Python takes nothing, and ONNX that element.
        begin = _clamped(call, cut.begin, dim, 0 if as_in_onnx and dim != 0 else low, high)
    if cut.end is not None and not (as_in_onnx and cut.end in (_FAR, MAX_DIM)):
        end = _clamped(call, cut.end, dim, low, high)
    return begin, end


def _length(call: Call, cut: _Cut, dim: Expr) -> Expr:
    if cut == _Cut():
        return dim
    try:
        is_forward = call.dims.expect(cut.step, ">", 0)
        begin, end = _ends(call, cut, dim, is_forward)
        span, step = (end - begin, cut.step) if is_forward else (begin - end, -cut.step)
        return ceil_divide(settle(span), step) if call.dims.expect(settle(span), ">=", 0) else 0
    except Unsupported:
        return call.dims.unknown()


@shape_rule(*_STRIDED)
def strided_slice_shape(call: Call) -> list[Operand]:
    old, new = iter(call.shape(0)), []
    for entry in _entries(call):
        dim = 1 if entry is None else next(old)
        if entry is None or isinstance(entry, _Cut):
            new.append(_length(call, entry or _Cut(), dim))
        elif isinstance(entry, int) and isinstance(dim, int) and not -dim <= entry < dim:
            raise Invalid(f"index {entry} is out of range for a dim of {dim}")
    return [Operand(call.dtype(0), tuple(new))]


@evaluation(*_STRIDED)
def strided_slice(call: Call) -> list[Array]:
    dims, subscript = iter(call.shape(0)), []
    for entry in _entries(call):
        dim = 1 if entry is None else next(dims)
        if isinstance(entry, _Cut):
            begin, end = _ends(call, entry, dim, entry.step > 0)
            entry = slice(0) if begin < 0 else slice(begin, None if end < 0 else end, entry.step)
        subscript.append(entry)
    return [call.value(0)[(*subscript, ...)]]


def _windows(call: Call) -> list[tuple[Expr, Expr]]:
    """The offset and size on each axis. A size of -1 takes the rest."""
    shape, offsets, sizes = call.shape(0), call.size_argument(1, "offsets"), call.size_argument(2, "size")
    if not len(shape) == len(offsets) == len(sizes):
        raise Invalid(
            f"offsets {list_text(offsets)} and size {list_text(sizes)} do not fit rank {len(shape)}"
        )
    windows = []
    for dim, offset, size in zip(shape, offsets, sizes, strict=True):
        takes_rest = decided(call, size, "==", -1)
        length = call.dims.unknown() if takes_rest is None else dim - offset if takes_rest else size
        if any(isinstance(room, int) and room < 0 for room in (offset, settle(dim - offset - length))):
            raise Invalid(f"offsets {list_text(offsets)} and size {list_text(sizes)} reach outside the input")
        windows.append((offset, length))
    return windows


@shape_rule("Slice", "SliceD")
def slice_shape(call: Call) -> list[Operand]:
    return [Operand(call.dtype(0), tuple(size for _, size in _windows(call)))]


@evaluation("Slice", "SliceD")
def slice_(call: Call) -> list[Array]:
    return [cropped(call.value(0), (slice(offset, offset + size) for offset, size in _windows(call)))]


def starts_and_steps(call: Call) -> list[tuple[Expr, Expr]] | None:
    """For each dim, the first position that a slice takes and its step. None if dims are added or dropped."""
    if call.op not in _STRIDED:
        return [(offset, 1) for offset, _ in _windows(call)]
    entries = _entries(call)
    cuts = [each for each in entries if isinstance(each, _Cut)]
    if len(cuts) != len(entries):
        return None
    return [
        (settle(_ends(call, cut, dim, call.dims.expect(cut.step, ">", 0))[0]), cut.step)
        for cut, dim in zip(cuts, call.shape(0), strict=True)
    ]
