"""Looking up the axes of a kernel, naming new ones, and reading a view axis by axis."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from passes._support.errors import PipelineError
from passes._support.wording import did_you_mean
from passes.engine import PassFailed, Rewriter
from passes.ir import Expr, Graph, Node, View
from passes.ops.kernel import BUFFERS

UNIT_AXIS = "axis_1d"
AXIS_CLASH_FAULT = "The name of a new axis is not checked, so two axes can end up with one name."


class AxisEntry(NamedTuple):
    """What a view says about one axis."""

    axis: int
    repeat: Expr
    stride: Expr


def entries_of(node: Node, view: View) -> list[AxisEntry]:
    lengths = len(view.axes), len(view.repeats), len(view.strides)
    if len(set(lengths)) > 1:
        raise PassFailed("its view has {} axes, {} repeats and {} strides".format(*lengths), node)
    return list(map(AxisEntry, view.axes, view.repeats, view.strides))


def with_entries(view: View, entries: Iterable[AxisEntry]) -> View:
    axes, repeats, strides = tuple(zip(*entries, strict=True)) or ((), (), ())
    return replace(view, axes=axes, repeats=repeats, strides=strides)


def computing_nodes(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes if node.op not in BUFFERS]


def named_axis(graph: Graph, name: str) -> int:
    """The id of the axis that an option gives by name, or by number."""
    names = [axis.name for axis in graph.axes]
    found = [axis for axis, each in enumerate(names) if each == name]
    found = found or [axis for axis in range(len(names)) if str(axis) == name]
    if len(found) > 1:
        numbers = " or ".join(map(str, found))
        raise PipelineError(f"Several axes are named {name!r}. Give its number instead: {numbers}.")
    if not found:
        guess = did_you_mean(name, names) or f" The graph has: {', '.join(names) or 'none'}."
        raise PipelineError(f"There is no axis {name!r}.{guess}")
    return found[0]


def named_axes(graph: Graph, names: Sequence[str]) -> tuple[int, ...]:
    axes = tuple(named_axis(graph, name) for name in names)
    if twice := [name for name, axis in zip(names, axes, strict=True) if axes.count(axis) > 1]:
        raise PipelineError(f"The axis {twice[0]} is given twice.")
    return axes


def new_axis_name(edit: Rewriter, name: str, corrected: bool) -> str:
    """`name`. If it is taken, the original uses it all the same, and the correction numbers it."""
    taken = {axis.name for axis in edit.graph.axes}
    if name in taken and not corrected:
        edit.report(
            "warning", None, f"Two axes are now named {name}, and a text dump cannot tell them apart."
        )
        return name
    candidates = (name, *(f"{name}_{number + 1}" for number in range(len(taken))))
    return next(each for each in candidates if each not in taken)
