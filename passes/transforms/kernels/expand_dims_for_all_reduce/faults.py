"""What the original's ExpandDimsForAllReduce gets wrong, and the finding for each fault.

The rule knows none of this. The findings come from holding the graph before it against the graph after it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from passes.engine import Declined, PassFailed, Rewriter
from passes.ir import Axis, Graph, Node
from passes.ops.kernel import BUFFERS, IO_BUFFERS
from passes.transforms._evidence import read_in_source
from passes.transforms.kernels._wording import axes_text, sizes_text
from passes.transforms.kernels.expand_dims_for_all_reduce.numbering import AppendedIds, ShiftedIds

FAULTS = (
    "An id is appended to the schedule and none is shifted, so any order but the table's is mislabelled.",
    "Each view's axes are overwritten with the schedule, so a transposed view loses its transposition.",
    "Data, Scalar and Output nodes keep their old ids, which now mean other axes.",
    "Axes lose their parents, split pairs and tiling hints; loop and vectorized axes keep their old ids.",
    read_in_source("The graph is changed before it is checked, so a mismatch leaves it half rewritten."),
    "A Workspace, an IndexExpr or a reduce without a schedule makes the pass fail.",
    "An axis of size 1 hides a full reduction, because the input's stride on it is 0 already.",
)


@contextmanager
def reporting_faults(edit: Rewriter, reduce: Node) -> Iterator[None]:
    """Report what the rewrite within got wrong, whether it finishes or fails."""
    before = edit.graph
    try:
        yield
    except PassFailed as failure:
        if failure.node:
            _report_rewrite(edit, before, reduce, before.nodes[: before.nodes.index(failure.node)])
            _report_half_done(edit, failure.node)
        raise
    _report_rewrite(edit, before, reduce, before.nodes)


def report_missed(
    edit: Rewriter, reduces: Sequence[Node], why_not_full: Callable[[Graph, Node, bool], Declined | None]
) -> None:
    """Report each reduce that only the corrected test accepts."""
    for node in reduces:
        if (why := why_not_full(edit.graph, node, False)) and not why_not_full(edit.graph, node, True):
            edit.report("warning", node, f"It reduces to one value, but is missed: {why.reason}.")


def _report_rewrite(edit: Rewriter, before: Graph, reduce: Node, reached: Sequence[Node]) -> None:
    _report_lost_axis_details(edit, before.axes)
    _report_misread_schedule(edit, reduce, before.axes)
    for node in reached:
        if node.op in IO_BUFFERS:
            _report_stale_buffer(edit, node, before.axes)
        else:
            _report_relabelled_views(edit, node, before.axes)
            _report_stale_loop_axes(edit, node, before.axes)


def _report_lost_axis_details(edit: Rewriter, table: Sequence[Axis]) -> None:
    if derived := [index for index, axis in enumerate(table) if axis.parents or axis.split_pair is not None]:
        edit.report(
            "error",
            None,
            f"The new table no longer says what {axes_text(table, derived)} were split or merged from.",
        )
    if hinted := [index for index, axis in enumerate(table) if _has_tiling_hints(axis)]:
        edit.report("warning", None, f"The tiling hints of {axes_text(table, hinted)} are reset.")


def _has_tiling_hints(axis: Axis) -> bool:
    return (
        axis.align not in (1, -1)
        or axis.bind_block
        or axis.allow_oversize_axis
        or not axis.allow_unaligned_tail
    )


def _report_misread_schedule(edit: Rewriter, reduce: Node, table: Sequence[Axis]) -> None:
    new, right = AppendedIds().in_loops(reduce).schedule, ShiftedIds().in_loops(reduce).schedule
    if new != right:
        edit.report(
            "error",
            reduce,
            f"The schedule {axes_text(table, reduce.schedule)} becomes {axes_text(edit.graph.axes, new)} "
            f"instead of {axes_text(edit.graph.axes, right)}: an id is appended and none is shifted, "
            "so repeats and strides stand under the wrong axes.",
        )


def _report_relabelled_views(edit: Rewriter, node: Node, table: Sequence[Axis]) -> None:
    for view in node.views:
        places = zip(view.axes, node.schedule, view.repeats, strict=False)
        if all(axis == loop or repeat == 1 for axis, loop, repeat in places):
            continue
        is_transposed = sorted(view.axes) == sorted(node.schedule)
        edit.report(
            "error" if is_transposed else "warning",
            node,
            f"Its view on {axes_text(table, view.axes)} is relabelled {axes_text(table, node.schedule)} "
            f"while the repeats {sizes_text(view.repeats)} and the strides stay in place"
            f"{', so the transposition is lost' if is_transposed else ''}.",
        )


def _report_stale_buffer(edit: Rewriter, buffer: Node, table: Sequence[Axis]) -> None:
    if axes := next((view.axes for view in buffer.views if view.axes), buffer.schedule):
        edit.report(
            "warning",
            buffer,
            f"It keeps its old axis ids, so {axes_text(table, axes)} now reads "
            f"{axes_text(edit.graph.axes, axes)}. Loads use their own views, so no value changes.",
        )


def _report_stale_loop_axes(edit: Rewriter, node: Node, table: Sequence[Axis]) -> None:
    stale: list[tuple[str, tuple[int, ...]]] = [
        ("loop axis", () if node.loop_axis is None else (node.loop_axis,))
    ]
    stale += [("vectorized axes", view.vectorized_axes) for view in node.views]
    for what, axes in stale:
        if axes:
            before, after = axes_text(table, axes), axes_text(edit.graph.axes, axes)
            edit.report("error", node, f"The old ids of its {what} stay, so {before} now reads {after}.")


def _report_half_done(edit: Rewriter, node: Node) -> None:
    if node.op in BUFFERS:
        edit.report(
            "warning", node, f"This {node.op} computes nothing, yet is treated as a node in the loops."
        )
    edit.report(
        "warning",
        node,
        "The original ignores this failure and compiles on, with the table and the earlier nodes rewritten "
        "and the later ones not.",
    )
