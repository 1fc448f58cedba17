"""A tensor as a table with one column for each axis, and what differs from its counterpart marked."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import zip_longest
from operator import attrgetter
from typing import Any

from dash import html

from passes import Expr, Graph, Tensor, View, formats
from passes.analysis import InferredTensor
from workbench.drawing.tensor_text import Dims, Letters, adds_to, dim_text, stored_dims
from workbench.memory.ports import is_stored_as_origin
from workbench.state.graph_pair import Side
from workbench.ui.axes import axis_name, chip, kernel_chip, origin_colour
from workbench.ui.components import Children, muted, table
from workbench.wording import shortened, size, sizes

_LONGEST_UNBROKEN = 20
_described = attrgetter(
    "dtype", "shape", "format", "origin_shape", "origin_format", "groups", "c0", "reshape_type",
    "symbolic_shape", "symbolic_value",
)  # fmt: skip


@dataclass(frozen=True)
class Column:
    axis: str
    chip: Children
    cells: tuple[str, ...]


@dataclass(frozen=True)
class AxisGroup:
    """The axes of one description: a kernel's view, or an operator tensor's origin or storage."""

    columns: Sequence[Column]
    title: str = ""
    format: str = ""
    shape: str = ""


def marked(text: Children, differs: bool) -> Children:
    return html.Mark(text) if differs else text


def _kernel_group(graph: Graph, view: View, original: Graph) -> AxisGroup:
    columns = []
    # The three lists can differ in length where a pass went wrong.
    for axis, repeat, stride in zip_longest(view.axes, view.repeats, view.strides):
        name, label = (
            ("?", "?") if axis is None else (axis_name(graph, axis), kernel_chip(graph, axis, original))
        )
        columns.append(Column(name, label, (size(repeat), size(stride))))
    return AxisGroup(columns)


def _is_plain(tensor: Tensor) -> bool:
    return (tensor.format, tensor.shape, tensor.groups) == (tensor.origin_format, tensor.origin_shape, 1)


def _columns(
    axes: Sequence[formats.TensorAxis], dims: Sequence[Expr | None], letters: Letters = ()
) -> list[Column]:
    """With the sizes and strides that follow from `dims`, if there is one for each axis."""
    if len(dims) != len(axes):
        dims = [axis.size for axis in axes]
    strides: list[Expr | None] = [1]
    for dim in reversed(dims[1:]):
        strides.insert(0, None if dim is None or strides[0] is None else dim * strides[0])
    text = partial(dim_text, letters=letters) if letters else size
    return [
        Column(
            axis.name,
            chip(axis.name, origin_colour(axis.origins[0]) if axis.origins else None),
            (text(dim), text(stride if axis.stride is None else axis.stride)),
        )
        for axis, dim, stride in zip(axes, dims, strides, strict=False)
    ]


def _operator_groups(tensor: Tensor, merged: bool) -> list[AxisGroup]:
    symbols = tensor.symbolic_shape or ()
    origin_shape = "not set" if tensor.origin_shape is None else sizes(tensor.origin_shape)
    origin = AxisGroup(
        _columns(formats.origin_axes(tensor), symbols), "Origin", tensor.origin_format, origin_shape
    )
    if merged:
        return [replace(origin, title="Origin and stored")]
    format = f"{tensor.format}:{tensor.groups}" if tensor.groups > 1 else tensor.format
    stored = _columns(formats.stored_axes(tensor), symbols if is_stored_as_origin(tensor) else ())
    return [origin, AxisGroup(stored, "Stored", format, sizes(tensor.shape))]


def _keyed(columns: Sequence[Column]) -> dict[tuple[str, int], Column]:
    """An axis can occur twice where a pass went wrong."""
    seen = Counter[str]()
    keyed = {}
    for column in columns:
        keyed[column.axis, seen[column.axis]] = column
        seen[column.axis] += 1
    return keyed


def _breakable(text: str) -> Children:
    """Where the style sheet lets a long expression wrap, it does so after an operator."""
    if len(text) <= _LONGEST_UNBROKEN:
        return text
    return [each for piece in re.split(r"(?<=[*/])(?!\*)", text) for each in (piece, html.Wbr())]


def _table(group: AxisGroup, other: AxisGroup | None, rows: Sequence[str], side: Side) -> html.Div:
    counterparts = _keyed(other.columns) if other else None
    lines: list[list[Children]] = [[html.Th(each)] for each in ("Axis", *rows)]
    for key, column in _keyed(group.columns).items():
        twin = column if counterparts is None else counterparts.get(key)
        alone = "" if twin else "added" if side == "after" else "removed"
        lines[0].append(html.Td(column.chip, className=alone))
        for line, cell, twin_cell in zip(lines[1:], column.cells, (twin or column).cells, strict=True):
            line.append(
                html.Td(_breakable(cell), className=alone or ("changed" if cell != twin_cell else ""))
            )
    caption = [
        muted(group.title),
        html.Code(marked(group.format, other is not None and other.format != group.format)),
        html.Code(marked(group.shape, other is not None and other.shape != group.shape)),
    ]
    body = (
        html.Table(html.Tbody([html.Tr(line) for line in lines]), className="table axes")
        if group.columns
        else None
    )
    return html.Div(
        [*([html.Div(caption, className="caption")] if group.title else []), body], className="description"
    )


def kernel_table(
    graph: Graph, view: View, other: tuple[Graph, View] | None, original: Graph, side: Side
) -> Children:
    if not (view.axes or view.repeats or view.strides):
        return muted("No view.")
    counterpart = _kernel_group(*other, original) if other else None
    return _table(_kernel_group(graph, view, original), counterpart, ("Repeat", "Stride"), side)


def operator_tables(tensor: Tensor, other: Tensor | None, side: Side) -> Children:
    return _operator_tables(_described(tensor), other and _described(other), side)


@lru_cache(maxsize=1024)
def _operator_tables(fields: tuple[Any, ...], others: tuple[Any, ...] | None, side: Side) -> Children:
    """A large graph has few distinct descriptions, and an export draws every one of its tensors."""
    tensor, other = Tensor(*fields), Tensor(*others) if others else None
    if tensor.is_absent:
        return muted("An optional input that is not supplied.")
    merged = all(_is_plain(each) for each in (tensor, other) if each)
    groups = _operator_groups(tensor, merged)
    twins: Sequence[AxisGroup | None] = _operator_groups(other, merged) if other else [None] * len(groups)
    tables = [
        _table(group, twin, ("Size", "Stride"), side) for group, twin in zip(groups, twins, strict=True)
    ]
    return html.Div([html.Div(tables, className="descriptions"), *symbol_lines(tensor, other)])


def inferred_table(tensor: Tensor, inferred: InferredTensor, letters: Letters) -> Children:
    """None unless inference knows more than the graph says."""
    if inferred.shape is None or not adds_to(tensor, inferred):
        return None
    return _inferred_table(_described(tensor), inferred.shape, letters)


@lru_cache(maxsize=1024)
def _inferred_table(fields: tuple[Any, ...], dims: Dims, letters: Letters) -> Children:
    own = Tensor(*fields)
    stored = stored_dims(own, dims)
    shape, origin_shape = ([dim if isinstance(dim, int) else -1 for dim in each] for each in (stored, dims))
    tensor = replace(own, shape=tuple(shape), origin_shape=tuple(origin_shape))
    columns = _columns(formats.origin_axes(tensor), dims, letters)
    groups = [AxisGroup(columns, "Inferred. The graph says", own.origin_format, sizes(own.model_shape))]
    if not is_stored_as_origin(tensor):
        columns = _columns(formats.stored_axes(tensor), stored, letters)
        groups.append(AxisGroup(columns, "Stored, inferred. The graph says", own.format, sizes(own.shape)))
    tables = [_table(group, None, ("Size", "Stride"), "after") for group in groups]
    return html.Div(tables, className="descriptions")


def stored_table(tensor: Tensor, other: Tensor | None, side: Side) -> Children:
    """The stored axes alone, in numbers."""

    def stored(each: Tensor) -> AxisGroup:
        return AxisGroup(_operator_groups(replace(each, symbolic_shape=None), merged=False)[1].columns)

    return _table(stored(tensor), stored(other) if other else None, ("Size", "Stride"), side)


def symbol_lines(tensor: Tensor, other: Tensor | None) -> list[Children]:
    lines = []
    for label, field in (("Symbolic shape", "symbolic_shape"), ("Symbolic value", "symbolic_value")):
        if (exprs := getattr(tensor, field)) is not None:
            differs = other is not None and getattr(other, field) != exprs
            lines.append(
                html.Div(
                    [muted(label), html.Code(marked(shortened(sizes(exprs), 400), differs))],
                    className="caption",
                )
            )
    return lines


def axis_table(graph: Graph, other: Graph, original: Graph, side: Side) -> Children:
    twins = {axis.name: axis for axis in other.axes}
    rows = []
    for index, axis in enumerate(graph.axes):
        alone = "" if axis.name in twins else "added" if side == "after" else "removed"
        parents = ", ".join(axis_name(graph, each) for each in axis.parents)
        cells = (
            str(index),
            kernel_chip(graph, index, original),
            size(axis.size),
            axis.type,
            parents,
            size(axis.align),
        )
        rows.append([html.Td(cell, className=alone) for cell in cells])
    return [html.H3("Axis table"), table(rows, ("Id", "Axis", "Size", "Type", "From", "Align"), "axes")]
