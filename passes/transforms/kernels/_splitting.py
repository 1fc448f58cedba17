"""Splitting an axis in two, which tile-split and block-split do alike."""

from typing import NamedTuple

from passes._support.slow_imports import sympy
from passes.engine import Declined, PassFailed, Rewriter
from passes.ir import Axis, Expr, Node
from passes.ir.expressions import divide, settle, symbol
from passes.transforms.kernels._axis_table import (
    AxisEntry,
    computing_nodes,
    entries_of,
    named_axis,
    new_axis_name,
    with_entries,
)
from passes.transforms.kernels._wording import axes_text, size_text, sizes_text


class _Split(NamedTuple):
    parent: int
    outer: int
    inner: int
    inner_size: Expr


def split_axis(edit: Rewriter, name: str, piece: str, corrected: bool) -> None:
    """Split an axis into pieces, each a ``tile`` or a ``block``, in every node that computes. One step."""
    split = _add_axes(edit, named_axis(edit.graph, name), piece, corrected)
    parent, outer, inner = (edit.graph.axes[each] for each in (split.parent, split.outer, split.inner))
    edit.phase(
        "Extend the axis table",
        f"{outer.name}, of size {size_text(outer.size)}, counts the {piece}s. {inner.name}, of size "
        f"{size_text(inner.size)}, runs within one. {parent.name} stays in the table as their parent.",
    )
    rewritten = [node for node in computing_nodes(edit.graph) if _apply(edit, node, split)]
    if not rewritten:
        edit.report("warning", None, f"No node uses {parent.name}, so only the axis table changes.")
    edit.step(
        f"Split {parent.name} into {piece}s",
        f"One loop becomes two: {parent.name} = {outer.name} × {size_text(inner.size)} + {inner.name}. "
        "Every element keeps its address.",
    )


def _add_axes(edit: Rewriter, parent: int, piece: str, corrected: bool) -> _Split:
    table, variables = edit.graph.axes, edit.graph.header.size_vars
    whole, outer, inner = table[parent], len(table), len(table) + 1
    outer_name = new_axis_name(edit, whole.name + piece[0].upper(), corrected)
    inner_name = new_axis_name(edit, whole.name + piece[0], corrected)
    inner_size: Expr = 1
    if whole.size != 1:
        inner_size = symbol(f"{inner_name}_size")
        variables = tuple(dict.fromkeys((*variables, f"{inner_name}_size")))
    outer_size = settle(sympy.ceiling(divide(whole.size, inner_size)))
    halves = (
        Axis(outer_name, outer_size, f"{piece.upper()}_OUT", (parent,), inner),
        Axis(inner_name, inner_size, f"{piece.upper()}_IN", (parent,), outer),
    )
    edit.update_header(axes=(*table, *halves), size_vars=variables)
    return _Split(parent, outer, inner, inner_size)


def _apply(edit: Rewriter, node: Node, split: _Split) -> bool:
    """Rewrite the node's schedule and views, and tell whether any had the axis."""
    table, views, how = edit.graph.axes, [], "its view does not have the axis"
    for index, view in enumerate(node.views):
        if not view.axes:
            raise PassFailed(f"its output {index} has no axes to split", node)
        entries = []
        for entry in entries_of(node, view):
            if entry.axis == split.parent:
                halves, how = _halves(entry, split)
                entries += halves
            else:
                entries.append(entry)
        views.append(with_entries(view, entries))
    pair = (split.outer, split.inner)
    schedule = [each for axis in node.schedule for each in (pair if axis == split.parent else (axis,))]
    if edit.update(node, schedule=schedule, outputs=views) == node:
        loops = axes_text(table, node.schedule)
        edit.decline(node, Declined(f"it loops over {loops}, without {table[split.parent].name}"))
        return False
    edit.explain(node, how)
    edit.phase(f"Rewrite {node.name}", f"It now loops over {axes_text(table, schedule)}; {how}.")
    return True


def _halves(entry: AxisEntry, split: _Split) -> tuple[list[AxisEntry], str]:
    if entry.repeat == 1:
        halves = [AxisEntry(split.outer, 1, 0), AxisEntry(split.inner, 1, entry.stride)]
        return halves, "the repeat was 1, so both halves have repeat 1"
    # The division is exact and not rounded up: a fraction stands for a last piece that is not full.
    repeats = divide(entry.repeat, split.inner_size), split.inner_size
    strides = settle(entry.stride * split.inner_size), entry.stride
    how = (
        f"repeat {size_text(entry.repeat)} becomes {sizes_text(repeats)}, "
        f"stride {size_text(entry.stride)} becomes {sizes_text(strides)}"
    )
    return list(map(AxisEntry, (split.outer, split.inner), repeats, strides)), how
