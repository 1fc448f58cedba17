from contextlib import nullcontext
from dataclasses import replace

from passes._support.wording import count
from passes.engine import Declined, Pass, PassFailed, Rewriter
from passes.ir import Axis, Expr, Graph, Node, View
from passes.ir.expressions import settle
from passes.ir.tensors import dense_strides
from passes.ops.kernel import compute_type
from passes.transforms.kernels._axis_table import AXIS_CLASH_FAULT, UNIT_AXIS, computing_nodes, new_axis_name
from passes.transforms.kernels._views import input_view
from passes.transforms.kernels._wording import axes_text, axis_name, size_text
from passes.transforms.kernels.expand_dims_for_all_reduce.faults import (
    FAULTS,
    report_missed,
    reporting_faults,
)
from passes.transforms.kernels.expand_dims_for_all_reduce.numbering import AppendedIds, ShiftedIds


class ExpandDimsForAllReduce(Pass):
    """Gives a kernel that reduces over every axis a leading axis of size 1 that is not reduced.

    "All-reduce" means a reduction to one value here, not the collective. A reduce qualifies if on every loop
    axis its output stride is 0 and its input stride is not. The new axis goes first in the table, in each
    schedule and in each view, with repeat 1 and a stride that is never 0, so a second run finds nothing to
    do. Every node that computes must have the schedule of the reduce.
    """

    level = "kernel"
    faults = (*FAULTS, AXIS_CLASH_FAULT)
    departures = (
        "A failure changes nothing and stops the run. The original goes on with a half-done graph.",
    )

    def run(self, edit: Rewriter) -> None:
        reduces = [node for node in edit.graph.nodes if compute_type(node.op) == "reduce"]
        for reduce in reduces:
            if why := _why_not_full(edit.graph, reduce, self.corrected):
                edit.decline(reduce, why)
                continue
            edit.visit(reduce)
            with nullcontext() if self.corrected else reporting_faults(edit, reduce):
                self._add_leading_axis(edit, reduce)
            edit.step(
                f"Add a leading axis for {reduce.name}",
                f"{reduce.name} reduces every axis, so the kernel gains a size-1 axis that is not reduced.",
            )
            return
        report_missed(edit, reduces, _why_not_full)

    def _add_leading_axis(self, edit: Rewriter, reduce: Node) -> None:
        before = edit.graph
        ids = ShiftedIds() if self.corrected else AppendedIds()
        if self.corrected:
            for node in computing_nodes(before):
                _require_same_loops(before, node, reduce)

        name = new_axis_name(edit, UNIT_AXIS, self.corrected)
        edit.update_header(axes=ids.table(Axis(name, 1), before.axes))
        edit.phase(
            "Rebuild the axis table",
            f"{name}, of size 1, takes id 0, and every old id goes up by one. {ids.remark} "
            "Until a node is rewritten, its ids point at the wrong axes.",
        )
        for node in before.nodes:
            if node.op in ids.buffers:
                _renumber(edit, ids.outside_loops(node))
                continue
            if not (node.schedule or self.corrected):
                raise PassFailed(_no_schedule(before, reduce), node)
            _require_same_loops(before, node, reduce)
            _expand(edit, ids.in_loops(node))


def _why_not_full(graph: Graph, reduce: Node, corrected: bool) -> Declined | None:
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
    names = [axis_name(graph.axes, axis) for axis in loops]
    for name, stride in zip(names, outputs, strict=True):
        if stride != 0:
            return Declined(
                f"output stride on {name} is {size_text(stride)}, so {name} is not reduced", met=1
            )
    if 0 in inputs and not corrected:
        return Declined(f"input stride on {names[inputs.index(0)]} is already 0", met=2)
    return None


def _leading_stride(view: View) -> tuple[Expr, str]:
    """The stride on the new axis, and how it came about."""
    if not view.strides:
        return 1, "there was no stride, so the new one is 1"
    if view.strides[0] == 0:
        return 1, "first stride was 0, so the new one is 1"
    repeat, stride = view.repeats[0], view.strides[0]
    how = f"new stride = first repeat × first stride = {size_text(repeat)} × {size_text(stride)}"
    return settle(repeat * stride), how


def _expand(edit: Rewriter, node: Node) -> None:
    """Put a repeat and a stride in front of the views of a node that has its new ids already."""
    views = [
        replace(view, repeats=(1, *view.repeats), strides=(_leading_stride(view)[0], *view.strides))
        for view in node.views
    ]
    edit.update(node, schedule=node.schedule, loop_axis=node.loop_axis, outputs=views)
    reason = f"It now loops over {axes_text(edit.graph.axes, node.schedule)}."
    if node.views:
        stride, how = _leading_stride(node.views[0])
        edit.explain(node, how)
        reason += f" Its view gains repeat 1 and stride {size_text(stride)} in front: {how}."
    edit.phase(f"Rewrite {node.name}", reason)


def _renumber(edit: Rewriter, buffer: Node) -> None:
    if buffer != edit.graph.node(buffer):
        edit.update(buffer, schedule=buffer.schedule, loop_axis=buffer.loop_axis, outputs=buffer.outputs)
        edit.explain(buffer, "same axes, under their new ids")
        edit.phase(f"Renumber {buffer.name}", "A buffer gains no axis, but its ids follow the table.")


def _require_same_loops(graph: Graph, node: Node, reduce: Node) -> None:
    if node.schedule != reduce.schedule:
        own, wanted = axes_text(graph.axes, node.schedule), axes_text(graph.axes, reduce.schedule)
        raise PassFailed(f"its schedule {own} differs from that of {reduce.name}, {wanted}", node)
    for index, view in enumerate(node.views):
        for noun, sizes in (("stride", view.strides), ("repeat", view.repeats)):
            if len(sizes) != len(reduce.schedule):
                loops = count(len(reduce.schedule), "loop axis", "loop axes")
                raise PassFailed(f"its output {index} has {count(len(sizes), noun)} for {loops}", node)


def _no_schedule(graph: Graph, reduce: Node) -> str:
    if not reduce.schedule:
        return f"it has no schedule to extend, and neither has {reduce.name}"
    return f"it has no schedule, while {reduce.name} has {axes_text(graph.axes, reduce.schedule)}"
