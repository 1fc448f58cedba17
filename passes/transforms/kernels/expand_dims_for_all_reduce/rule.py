from collections.abc import Iterable
from dataclasses import replace

from passes._support.wording import count
from passes.engine import Declined, Pass, PassFailed, Rewriter
from passes.ir import Axis, Expr, Graph, Node, View
from passes.ir.expressions import settle
from passes.ir.tensors import dense_strides
from passes.ops.kernel import BUFFERS, IO_BUFFERS, compute_type
from passes.transforms.kernels._axis_table import AXIS_CLASH_FAULT, UNIT_AXIS, new_axis_name
from passes.transforms.kernels._utilities import input_view
from passes.transforms.kernels._wording import axes_text, axis_name, size_text
from passes.transforms.kernels.expand_dims_for_all_reduce import faults as findings

NO_ALIGNMENT = -1


class ExpandDimsForAllReduce(Pass):
    """Gives a kernel that reduces over every axis a leading axis of size 1 that is not reduced.

    "All-reduce" means a reduction to one value here, not the collective. A reduce qualifies if on every loop
    axis its output stride is 0 and its input stride is not. The new axis goes first in the table, in each
    schedule and in each view, with repeat 1 and a stride that is never 0, so a second run finds nothing to
    do. Every node that computes must have the schedule of the reduce.
    """

    level = "kernel"
    faults = (*findings.FAULTS, AXIS_CLASH_FAULT)
    departures = (
        "A failure changes nothing and stops the run. The original goes on with a half-done graph.",
    )

    def run(self, edit: Rewriter) -> None:
        if (reduce := self._first_full_reduce(edit)) is None:
            return
        edit.visit(reduce)
        (_Corrected if self.corrected else _Expansion)(edit, reduce).run()
        edit.step(
            f"Add a leading axis for {reduce.name}",
            f"{reduce.name} reduces every axis, so the kernel gains a size-1 axis that is not reduced.",
        )

    def _first_full_reduce(self, edit: Rewriter) -> Node | None:
        hidden: list[tuple[Node, Declined]] = []
        for node in edit.graph.nodes:
            if compute_type(node.op) != "reduce":
                continue
            why = _why_not_full(edit.graph, node)
            is_hidden = why is not None and why.met == _ONLY_AN_INPUT_STRIDE
            if why is None or (is_hidden and self.corrected):
                return node
            edit.decline(node, why)
            if is_hidden:
                hidden.append((node, why))
        for node, why in hidden:
            edit.report("warning", node, f"It reduces to one value, but is missed: {why.reason}.")
        return None


_ONLY_AN_INPUT_STRIDE = 2


def _why_not_full(graph: Graph, reduce: Node) -> Declined | None:
    if graph.header.kind == "hint":
        # A hint graph has no real layout yet, so the input is taken to be dense over the whole table.
        loops, inputs = tuple(range(len(graph.axes))), dense_strides([axis.size for axis in graph.axes])
    elif view := input_view(graph, reduce):
        loops, inputs = reduce.schedule, view.strides
    else:
        return Declined("its input is not connected")
    outputs = reduce.views[0].strides if reduce.views else ()
    if not len(loops) == len(inputs) == len(outputs):
        return Declined(
            f"it has {count(len(loops), 'loop axis', 'loop axes')}, {count(len(inputs), 'input stride')} "
            f"and {count(len(outputs), 'output stride')}"
        )
    for axis, stride in zip(loops, outputs, strict=True):
        if stride != 0:
            name = axis_name(graph.axes, axis)
            return Declined(
                f"output stride on {name} is {size_text(stride)}, so {name} is not reduced", met=1
            )
    for axis, stride in zip(loops, inputs, strict=True):
        if stride == 0:
            name = axis_name(graph.axes, axis)
            return Declined(f"input stride on {name} is already 0", met=_ONLY_AN_INPUT_STRIDE)
    return None


class _Expansion:
    """The rewrite as the original does it."""

    def __init__(self, edit: Rewriter, reduce: Node) -> None:
        self.edit = edit
        self.reduce = reduce
        self.table = edit.graph.axes
        """As it was before the rewrite."""

    def run(self) -> None:
        edit, old = self.edit, self.reduce.schedule
        name = new_axis_name(edit, UNIT_AXIS, corrected=False)
        axes = (Axis(name, 1), *self.table)
        edit.update_header(
            axes=tuple(Axis(each.name, each.size, each.type, align=NO_ALIGNMENT) for each in axes)
        )
        findings.report_lost_axis_details(edit, self.table)
        self.close_table_phase("Of the old axes only name, type and size are kept.")
        # The next number is appended and no id is shifted, which comes to the same only for 0, 1, 2...
        new = (*old, len(old))
        findings.report_misread_schedule(edit, self.reduce, self.table, new)
        for node in edit.graph.nodes:
            if node.op in IO_BUFFERS:
                findings.report_stale_buffer(edit, node, self.table)
                continue
            if cause := self.misfit(node) if node.schedule else self._lacks_schedule():
                findings.report_half_done(edit, node)
                raise PassFailed(cause, node)
            findings.report_relabelled_views(edit, node, self.table)
            findings.report_stale_loop_axes(edit, node, self.table)
            self.expand(replace(node, schedule=new), [replace(view, axes=new) for view in node.views])

    def misfit(self, node: Node) -> str:
        """Why the node cannot take the new axis; empty if it can."""
        old = self.reduce.schedule
        if node.schedule != old:
            return (
                f"its schedule {axes_text(self.table, node.schedule)} differs from that of "
                f"{self.reduce.name}, {axes_text(self.table, old)}"
            )
        for index, view in enumerate(node.views):
            for noun, sizes in (("stride", view.strides), ("repeat", view.repeats)):
                if len(sizes) != len(old):
                    loops = count(len(old), "loop axis", "loop axes")
                    return f"its output {index} has {count(len(sizes), noun)} for {loops}"
        return ""

    def close_table_phase(self, remark: str) -> None:
        name = self.edit.graph.axes[0].name
        self.edit.phase(
            "Rebuild the axis table",
            f"{name}, of size 1, takes id 0, and every old id goes up by one. {remark} "
            "Until a node is rewritten, its ids point at the wrong axes.",
        )

    def expand(self, node: Node, views: list[View]) -> None:
        """Put a repeat and a stride in front of views whose axes are the new ones already."""
        leading = [_leading_stride(view) for view in views]
        outputs = [
            replace(view, repeats=(1, *view.repeats), strides=(stride, *view.strides))
            for view, (stride, _) in zip(views, leading, strict=True)
        ]
        self.edit.update(node, schedule=node.schedule, loop_axis=node.loop_axis, outputs=outputs)
        reason = f"It now loops over {axes_text(self.edit.graph.axes, node.schedule)}."
        if leading:
            stride, how = leading[0]
            self.edit.explain(node, how)
            reason += f" Its view gains repeat 1 and stride {size_text(stride)} in front: {how}."
        self.edit.phase(f"Rewrite {node.name}", reason)

    def _lacks_schedule(self) -> str:
        if not self.reduce.schedule:
            return f"it has no schedule to extend, and neither has {self.reduce.name}"
        return (
            f"it has no schedule, while {self.reduce.name} has {axes_text(self.table, self.reduce.schedule)}"
        )


class _Corrected(_Expansion):
    """The rewrite with every check made first and every id shifted."""

    def run(self) -> None:
        edit = self.edit
        for node in edit.graph.nodes:
            if node.op not in BUFFERS and (cause := self.misfit(node)):
                raise PassFailed(cause, node)
        name = new_axis_name(edit, UNIT_AXIS, corrected=True)
        shifted = (
            replace(axis, parents=_shift(axis.parents), split_pair=_shift_one(axis.split_pair))
            for axis in self.table
        )
        edit.update_header(axes=(Axis(name, 1), *shifted))
        self.close_table_phase("Parents and split pairs follow.")
        for node in edit.graph.nodes:
            if node.op in BUFFERS:
                self._renumber(node)
                continue
            views = [
                _shift_view(
                    view, (0, *_shift(view.axes if len(view.axes) == len(view.repeats) else node.schedule))
                )
                for view in node.views
            ]
            schedule = (0, *_shift(node.schedule))
            self.expand(replace(node, schedule=schedule, loop_axis=_shift_one(node.loop_axis)), views)

    def _renumber(self, buffer: Node) -> None:
        renumbered = self.edit.update(
            buffer,
            schedule=_shift(buffer.schedule),
            loop_axis=_shift_one(buffer.loop_axis),
            outputs=[_shift_view(view, _shift(view.axes)) for view in buffer.views],
        )
        if renumbered != buffer:
            self.edit.explain(buffer, "same axes, under their new ids")
            self.edit.phase(
                f"Renumber {buffer.name}", "A buffer gains no axis, but its ids follow the table."
            )


def _leading_stride(view: View) -> tuple[Expr, str]:
    if not view.strides:
        return 1, "there was no stride, so the new one is 1"
    if view.strides[0] == 0:
        return 1, "first stride was 0, so the new one is 1"
    repeat, stride = view.repeats[0], view.strides[0]
    how = f"new stride = first repeat × first stride = {size_text(repeat)} × {size_text(stride)}"
    return settle(repeat * stride), how


def _shift(axes: Iterable[int]) -> tuple[int, ...]:
    return tuple(axis + 1 for axis in axes)


def _shift_one(axis: int | None) -> int | None:
    return None if axis is None else axis + 1


def _shift_view(view: View, axes: tuple[int, ...]) -> View:
    return replace(view, axes=axes, vectorized_axes=_shift(view.vectorized_axes))
