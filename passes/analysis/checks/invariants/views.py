"""In a kernel graph, views agree with the axis table and with the schedule."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from passes.analysis.checks.invariants.breach import Breach, breach
from passes.engine import Severity
from passes.ir import Axis, Expr, Graph, Node, View
from passes.ir.expressions import to_text
from passes.ops.kernel import BUFFERS

_Fault = tuple[str, str]
"""A rule and a message."""


def of_table(graph: Graph) -> Iterator[Breach]:
    for index, axis in enumerate(graph.axes):
        if any(not 0 <= parent < len(graph.axes) or parent == index for parent in axis.parents):
            message = f"The axis {axis.name} comes from an axis that is not another of the table."
            yield breach("axes have parents", "error", None, message)
    for name, times in Counter(axis.name for axis in graph.axes).items():
        if times > 1:
            yield breach("unique axis names", "warning", None, f"{times} axes are named {name}.", name)


def of_node(graph: Graph, node: Node) -> Iterator[Breach]:
    """A buffer computes nothing and Loads ignore its view, so a fault there is only a warning."""
    table = graph.axes
    severity: Severity = "warning" if node.op in BUFFERS else "error"
    faults = list(_axis_list(table, node.schedule, "schedule"))
    loops = () if faults or node.op in BUFFERS else node.schedule
    for view in node.views:
        faults += _view(table, view, loops, is_partial=node.op in BUFFERS)
    for rule, message in faults:
        yield breach(rule, severity, node, message)
    if node.loop_axis is not None and node.loop_axis not in node.schedule:
        yield breach("the loop axis is scheduled", "warning", node, "Its loop axis is not in its schedule.")
    if any(not set(view.vectorized_axes) <= set(view.axes) for view in node.views):
        yield breach("vectorized axes", "warning", node, "It vectorizes an axis that its view does not have.")


def _axis_list(table: Sequence[Axis], axes: Sequence[int], what: str) -> Iterator[_Fault]:
    if unknown := [axis for axis in axes if not 0 <= axis < len(table)]:
        yield f"{what} axes exist", f"Its {what} names axis {unknown[0]}, but the table has {len(table)}."
    elif twice := [axis for axis, times in Counter(axes).items() if times > 1]:
        yield f"{what} axes are distinct", f"Its {what} has the axis {table[twice[0]].name} twice."


def _view(table: Sequence[Axis], view: View, loops: Sequence[int], is_partial: bool) -> Iterator[_Fault]:
    if faults := list(_axis_list(table, view.axes, "view")):
        yield from faults
        return
    lengths = len(view.axes), len(view.repeats), len(view.strides)
    if len(set(lengths)) > 1:
        if not is_partial:
            yield "views are complete", "Its view has {} axes, {} repeats and {} strides.".format(*lengths)
        return
    covered = _with_parents(table, loops)
    for axis, repeat in zip(view.axes, view.repeats, strict=True):
        name, size = table[axis].name, table[axis].size
        if _exceeds(repeat, size):
            message = (
                f"Its repeat on {name} is {to_text(repeat)}, but that axis has the size {to_text(size)}."
            )
            yield "repeats fit their axes", message
        if loops and repeat != 1 and axis not in covered and not _is_positional(table, view, loops):
            yield "views are scheduled", f"Its view varies along {name}, which its schedule lacks."


def _exceeds(repeat: Expr, size: Expr) -> bool:
    """A slice has a smaller repeat than its axis, so two symbols may differ."""
    if isinstance(repeat, int) and isinstance(size, int):
        return repeat > size
    return bool(size == 1 and not isinstance(repeat, int) and repeat.is_Symbol)


def _with_parents(table: Sequence[Axis], axes: Iterable[int]) -> set[int]:
    """The axes that these loops run over. A view that could not be merged keeps the parents."""
    found: set[int] = set()
    pending = list(axes)
    while pending:
        if (axis := pending.pop()) not in found and 0 <= axis < len(table):
            found.add(axis)
            pending += table[axis].parents
    return found


def _is_positional(table: Sequence[Axis], view: View, loops: Sequence[int]) -> bool:
    """The pieces of a Concat or a Split have axes of their own, which stand for the loops by position."""
    return len(view.axes) == len(loops) and not any(table[axis].parents for axis in (*view.axes, *loops))
