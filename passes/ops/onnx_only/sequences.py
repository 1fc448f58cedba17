"""Sequences and optionals. Symbolic inference carries what a sequence holds; an optional has its shape."""

from collections.abc import Iterable

from passes.ir import Expr
from passes.ir.expressions import settle
from passes.ir.tensors import MAX_RANK
from passes.ops.alternatives import common
from passes.ops.dims import axis_in, ceil_divide, only, with_dim
from passes.ops.onnx_only.borrowing import shape_as
from passes.ops.placeholders import has_placeholder
from passes.ops.registry import Call, Contents, Operand, Unsupported, shape_rule

_MAX_ITEMS = 256


def _holding(items: Iterable[Operand], is_exact: bool = True) -> list[Operand]:
    described = tuple(Operand(each.dtype, each.shape) for each in items)
    if not is_exact or len(described) > _MAX_ITEMS:
        described, is_exact = tuple({(each.dtype, each.shape): each for each in described}.values()), False
    return [Operand("variant", None, contents=Contents(described, is_exact))]


def _contents(call: Call) -> Contents:
    if (contents := call.input(0).contents) is None:
        raise Unsupported("what input 0 holds is not known")
    return contents


def _any_item(call: Call) -> Operand:
    """Two items need not agree on a dim that is open, so each use gets placeholders of its own."""
    if not _contents(call).items:
        raise Unsupported("input 0 holds nothing")
    item = common(_contents(call).items, call.dims.unknown)
    dims = item.shape and tuple(call.dims.unknown() if has_placeholder(dim) else dim for dim in item.shape)
    return Operand(item.dtype, dims)


def _position(call: Call, index: int, default: int) -> int | None:
    """None unless it names one place in a sequence whose items are known one by one."""
    if not _contents(call).is_exact or (call.optional(index) and call.input(index).value is None):
        return None
    position = only(call.sizes(index), "the position") if call.optional(index) else default
    return position if isinstance(position, int) else None


@shape_rule("onnx.SequenceConstruct", "onnx.SequenceEmpty")
def construct_shape(call: Call) -> list[Operand]:
    return _holding(each for each in call.inputs if each)


@shape_rule("onnx.Optional")
def optional_shape(call: Call) -> list[Operand]:
    held = call.input(0)
    return [Operand("variant", held.shape, contents=held.contents)]


@shape_rule("onnx.SequenceInsert")
def insert_shape(call: Call) -> list[Operand]:
    items = list(_contents(call).items)
    position = _position(call, 2, default=len(items))
    items.insert(position or 0, call.input(1))
    return _holding(items, is_exact=position is not None)


@shape_rule("onnx.SequenceErase")
def erase_shape(call: Call) -> list[Operand]:
    items = list(_contents(call).items)
    if (position := _position(call, 1, default=-1)) is not None:
        del items[position]
    return _holding(items, is_exact=position is not None)


@shape_rule("onnx.SequenceAt")
def item_shape(call: Call) -> list[Operand]:
    position = _position(call, 1, default=0)
    return [_any_item(call) if position is None else _contents(call).items[position]]


@shape_rule("onnx.OptionalGetElement")
def element_shape(call: Call) -> list[Operand]:
    held = call.input(0)
    dtype = call.outputs[0].dtype if held.dtype == "variant" else held.dtype
    return [Operand(dtype, held.shape, contents=held.contents)]


@shape_rule("onnx.SequenceLength", "onnx.OptionalHasElement")
def question_shape(call: Call) -> list[Operand]:
    return [Operand("int64" if call.op == "onnx.SequenceLength" else "bool", ())]


def _parts(call: Call, dim: Expr) -> tuple[tuple[Expr, ...], bool]:
    """The sizes that a dim is split into, and whether these are all of them, in order."""
    if call.optional(1) and call.shape(1):
        length = call.shape(1)[0]
        is_listed = isinstance(length, int) and length <= 2 * MAX_RANK
        return (call.sizes(1), True) if is_listed else ((call.dims.unknown(),), False)
    if call.optional(1) and call.input(1).value is None:
        return (call.dims.unknown(),), False
    size = only(call.sizes(1), "the size of a part") if call.optional(1) else 1
    if isinstance(count := ceil_divide(dim, size), int) and 0 < count <= _MAX_ITEMS:
        return (*[size] * (count - 1), settle(dim - size * (count - 1))), True
    return (size if size == 1 else call.dims.unknown(),), False


@shape_rule("onnx.SplitToSequence")
def split_shape(call: Call) -> list[Operand]:
    shape = call.shape(0)
    axis = axis_in(len(shape), call.int_attr("axis", 0))
    sizes, is_exact = _parts(call, shape[axis])
    keeps = bool(call.optional(1) or call.int_attr("keepdims", 1))
    return _holding(
        (Operand(call.dtype(0), with_dim(shape, axis, *[size] * keeps)) for size in sizes), is_exact
    )


@shape_rule("onnx.ConcatFromSequence")
def joined_shape(call: Call) -> list[Operand]:
    contents, item, axis = _contents(call), _any_item(call), call.int_attr("axis")
    op = "Pack" if call.int_attr("new_axis", 0) else "ConcatD"
    shape = shape_as(call, op, contents.items if contents.is_exact else [item], concat_dim=axis)
    if shape and not contents.is_exact:
        shape = with_dim(shape, axis_in(len(shape), axis), call.dims.unknown())
    return [Operand(item.dtype, shape)]
