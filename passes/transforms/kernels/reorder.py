from passes.engine import Declined, Pass, PassFailed, Rewriter, option
from passes.ir import Node, View
from passes.transforms.kernels._axis_table import computing_nodes, entries_of, named_axes, with_entries
from passes.transforms.kernels._wording import axes_text


class Reorder(Pass):
    """Puts the loops of every node that computes in a new order.

    Each view is rearranged to match. Repeats and strides travel with their axes, so no address changes. Every
    axis of the order must be in every schedule. In the original this is an operation of the scheduler, not
    a pass.
    """

    level = "kernel"
    faults = ("An order that leaves axes out is accepted, and they are dropped from schedules and views.",)
    departures = ("An axis of a view that is not in the schedule, such as a merged axis's parent, stays.",)

    order: tuple[str, ...] = option("all loop axes, outermost first")

    def run(self, edit: Rewriter) -> None:
        order = named_axes(edit.graph, self.order)
        text = axes_text(edit.graph.axes, order)
        for node in computing_nodes(edit.graph):
            self._check(edit, node, order)
            views = [_rearranged(node, view, order) for view in node.views]
            if edit.update(node, schedule=order, outputs=views) == node:
                edit.decline(node, Declined(f"it already loops over {text}"))
                continue
            edit.explain(node, "repeats and strides travel with their axes")
            before = axes_text(edit.graph.axes, node.schedule)
            edit.phase(f"Rewrite {node.name}", f"It looped over {before}, and now loops over {text}.")
        edit.step(
            f"Reorder the loops to {text}",
            "Each stride stays with its axis: only the order of visits changes.",
        )

    def _check(self, edit: Rewriter, node: Node, order: tuple[int, ...]) -> None:
        table = edit.graph.axes
        schedule = axes_text(table, node.schedule)
        if foreign := [axis for axis in order if axis not in node.schedule]:
            raise PassFailed(f"its schedule {schedule} does not have {axes_text(table, foreign)}", node)
        if not (dropped := [axis for axis in node.schedule if axis not in order]):
            return
        if self.corrected:
            raise PassFailed(
                f"the order leaves out {axes_text(table, dropped)} of its schedule {schedule}", node
            )
        spans = (pair for view in node.views for pair in zip(view.axes, view.repeats, strict=False))
        loses_elements = any(axis in dropped and repeat != 1 for axis, repeat in spans)
        edit.report(
            "error" if loses_elements else "warning",
            node,
            f"The order leaves out {axes_text(table, dropped)}, which it no longer loops over"
            f"{', so elements are lost' if loses_elements else ''}.",
        )


def _rearranged(node: Node, view: View, order: tuple[int, ...]) -> View:
    pairs = zip(_loops_of(view, node.schedule), entries_of(node, view), strict=True)
    kept = [(loop, entry) for loop, entry in pairs if loop in order or loop not in node.schedule]
    moving = iter(sorted((each for each in kept if each[0] in order), key=lambda each: order.index(each[0])))
    return with_entries(view, [next(moving)[1] if loop in order else entry for loop, entry in kept])


def _loops_of(view: View, schedule: tuple[int, ...]) -> tuple[int, ...]:
    """The loop that walks each axis. A Concat's input may have an axis of its own in a loop's position."""
    if len(view.axes) != len(schedule):
        return view.axes
    loops = tuple(axis if axis in schedule else loop for axis, loop in zip(view.axes, schedule, strict=True))
    return loops if sorted(loops) == sorted(schedule) else view.axes
