from itertools import pairwise
from math import prod

from passes.engine import Declined, Pass, PassFailed, Rewriter, option
from passes.ir import Axis, Node, View
from passes.ir.expressions import provably_equal, settle
from passes.transforms.kernels._axis_table import (
    AXIS_CLASH_FAULT,
    AxisEntry,
    computing_nodes,
    entries_of,
    named_axes,
    new_axis_name,
    with_entries,
)
from passes.transforms.kernels._wording import axes_text, axis_name, size_text, sizes_text


class MergeAxis(Pass):
    """Merges several axes into one, whose size is the product of theirs.

    A schedule must hold all of the axes or none. A view is merged only where it is contiguous: each stride
    equals the next repeat times the next stride. Any other view keeps the old axes. In the original this is
    an operation of the scheduler, not a pass.
    """

    level = "kernel"
    faults = (
        "A contiguous view is merged even if it holds the axes in another order, or only a part of them, so "
        "that its elements no longer line up with those of other views.",
        AXIS_CLASH_FAULT,
    )

    axes: tuple[str, ...] = option("the axes to merge, outermost first")

    def run(self, edit: Rewriter) -> None:
        table, parents = edit.graph.axes, named_axes(edit.graph, self.axes)
        if len(parents) < 2:
            raise PassFailed(f"a merge needs at least two axes, not {len(parents)}")
        name = new_axis_name(edit, "".join(table[each].name for each in parents), self.corrected)
        size = settle(prod(table[each].size for each in parents))
        edit.update_header(axes=(*table, Axis(name, size, "MERGED", parents)))
        edit.phase(
            "Extend the axis table", f"{name} has size {size_text(size)}. Its parents stay in the table."
        )
        merge = _Merge(edit, self.corrected)
        for node in computing_nodes(edit.graph):
            merge.apply(node)
        merge.report_misaligned_views()
        edit.step(
            f"Merge {axes_text(table, parents)} into {name}",
            f"{len(parents)} loops become one of size {size_text(size)}. Contiguous views follow.",
        )


class _Merge:
    """Applies the last axis of the table, a merged one, to nodes."""

    def __init__(self, edit: Rewriter, corrected: bool) -> None:
        self._edit = edit
        self._corrected = corrected
        self._table = edit.graph.axes
        self._merged = len(self._table) - 1
        self._parents = self._table[-1].parents
        self._lineage = set(self._parents)
        """The parents and all that they stem from, which a view may hold in their place."""
        for axis in reversed(range(self._merged)):
            if axis in self._lineage:
                self._lineage.update(self._table[axis].parents)
        self._irregular: list[tuple[Node, str]] = []
        self._numberings: set[object] = set()
        """The different ways in which views count through the parents."""

    def apply(self, node: Node) -> None:
        schedule, merged = self._schedule(node), [self._view(node, view) for view in node.views]
        loops = axes_text(self._table, schedule)
        if self._edit.update(node, schedule=schedule, outputs=[view for view, _ in merged]) == node:
            self._edit.decline(node, Declined(f"it loops over {loops}, with none of the merged axes"))
            return
        how = merged[0][1] if merged else "it has no view"
        self._edit.explain(node, how)
        self._edit.phase(f"Rewrite {node.name}", f"It now loops over {loops}; {how}.")

    def report_misaligned_views(self) -> None:
        # If all views count alike, however oddly, their elements still line up with each other.
        for node, oddity in self._irregular:
            merged = f"Its view is merged although {oddity}"
            if len(self._numberings) > 1:
                self._edit.report("error", node, f"{merged}, so it no longer lines up with the others.")
            else:
                self._edit.report("warning", node, f"{merged}. All other views count in the same way.")

    def _schedule(self, node: Node) -> list[int]:
        held = [axis for axis in node.schedule if axis in self._parents]
        if held and (missing := [axis for axis in self._parents if axis not in held]):
            has, lacks = axes_text(self._table, held), axes_text(self._table, missing)
            raise PassFailed(f"its schedule has {has} but not {lacks}", node)
        dropped = held[1:]
        return [self._merged if axis in held else axis for axis in node.schedule if axis not in dropped]

    def _view(self, node: Node, view: View) -> tuple[View, str]:
        entries = entries_of(node, view)
        held = [entry for entry in entries if entry.axis in self._parents]
        varying = tuple((entry.axis, entry.repeat) for entry in held if entry.repeat != 1)
        oddity = self._oddity(held) if varying else ""
        obstacle = self._obstacle(held) or (oddity if self._corrected else "")
        if oddity and not obstacle:
            self._numberings.add(varying)
        elif any(entry.repeat != 1 and entry.axis in self._lineage for entry in entries):
            self._numberings.add("row-major")
        if obstacle:
            return view, f"the view keeps its axes, because {obstacle}"
        if oddity:
            self._irregular.append((node, oddity))
        last = held[-1]
        joined = AxisEntry(self._merged, settle(prod(entry.repeat for entry in held)), last.stride)
        kept = (joined if entry is last else entry for entry in entries if entry is last or entry not in held)
        repeats = " × ".join(size_text(entry.repeat) for entry in held)
        how = f"new repeat = {repeats}, with the last stride, {size_text(last.stride)}"
        return with_entries(view, kept), how

    def _obstacle(self, held: list[AxisEntry]) -> str:
        if missing := set(self._parents) - {entry.axis for entry in held}:
            return f"it does not have {axes_text(self._table, sorted(missing))}"
        for outer, inner in pairwise(held):
            if not provably_equal(outer.stride, span := settle(inner.repeat * inner.stride)):
                name = axis_name(self._table, outer.axis)
                return f"its stride on {name} is {size_text(outer.stride)}, not {size_text(span)}"
        return ""

    def _oddity(self, held: list[AxisEntry]) -> str:
        """How the view's way of counting departs from the merged axis's; empty if it does not."""
        wide = [entry for entry in held if self._table[entry.axis].size != 1]
        order = [entry.axis for entry in wide]
        if order != sorted(order, key=self._parents.index):
            return f"it holds the axes in the order {axes_text(self._table, order)}"
        if any(entry.repeat == 1 for entry in wide) or not all(map(self._is_whole, wide[1:])):
            return f"its repeats {sizes_text(entry.repeat for entry in held)} cover only a part of the axes"
        return ""

    def _is_whole(self, entry: AxisEntry) -> bool:
        axis = self._table[entry.axis]
        # An axis that stems from a split has a size that is rounded up, and repeats that are not.
        return bool(axis.parents) or provably_equal(entry.repeat, axis.size)
