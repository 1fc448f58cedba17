from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

from passes._support.errors import PipelineError
from passes.engine import Declined, Pass, Rewriter, option
from passes.ir import Axis, Graph, Node, NodeId
from passes.ir.expressions import settle
from passes.ir.order import topological
from passes.ir.tensors import dense_strides
from passes.ops.kernel import BUFFERS, compute_type
from passes.transforms.kernels._axis_table import computing_nodes, entries_of, new_axis_name
from passes.transforms.kernels._plain_loops import has_plain_loops
from passes.transforms.kernels._splitting import split_axis
from passes.transforms.kernels._wording import axes_text


class _Group(NamedTuple):
    """The axes that are reduced, or those that are not, once one of them is tiled."""

    outer: list[int]
    vectorized: list[int]


class AutoSchedule(Pass):
    """Gives a kernel one of the schedules that the original's scheduler offers as candidates.

    One axis that is not reduced is tiled, and one that is. A tile and the axes inside it are vectorized. The
    loops outside are merged, and those that are not reduced are split among the cores. The original makes a
    copy for each choice of axes, and a cost model later picks the copy and the tile sizes. Nothing here does.
    """

    level = "kernel"
    departures = (
        "A Transpose gets no axis groups of its own, and a reduce only the plain plan of the original's "
        "three.",
        "Vectorized strides are not padded to 32 bytes, and no memory is placed.",
    )

    candidate: int = option("which choice of axes to take, counted from 0, outermost first", 0)

    def run(self, edit: Rewriter) -> None:
        if not has_plain_loops(edit):
            return
        graph, nodes = edit.graph, computing_nodes(edit.graph)
        loops, folds = nodes[0].schedule, {_folded(graph, node) for node in nodes} - {frozenset()}
        reduced = [axis for axis in loops if any(axis in each for each in folds)]
        kept = [axis for axis in loops if axis not in reduced]
        if len(folds) > 1 or not kept:
            reason = (
                "its reduces fold different axes"
                if kept
                else "every axis is reduced; expand-dims-for-all-reduce adds one"
            )
            edit.decline(nodes[0], Declined(reason))
            return
        tileable = [axis for axis in kept if reduced or graph.axes[axis].size != 1] or kept[:1]
        choices = list(product(*filter(None, (tileable, reduced))))
        if self.candidate not in range(len(choices)):
            raise PipelineError(
                f"There is no candidate {self.candidate}: the kernel has {len(choices)}, counted from 0."
            )
        chosen = choices[self.candidate]
        groups = [_tile(edit, axes, axis) for axes, axis in zip((kept, reduced), chosen, strict=False)]
        inside = [
            axis for group in (groups if loops[-1] in reduced else groups[::-1]) for axis in group.vectorized
        ]
        outer = _merge_outer_loops(edit, groups, inside)
        split_axis(edit, str(outer[0]), "block", corrected=True)
        _vectorize(edit, inside)
        label = "B0" + "".join(f"{letter}{axis}" for letter, axis in zip("YR", chosen, strict=False))
        edit.update_header(name=f"{graph.name}_{label}")
        edit.step(
            f"Vectorize {axes_text(edit.graph.axes, inside)}",
            "One vector call covers these axes, inside the loop that each node's loop axis names. "
            f"This is {label}, one of the original's candidates. Which one its cost model picks is not "
            "known.",
        )


def _still_axes(node: Node) -> set[int]:
    return {
        each.axis
        for view in node.views
        for each in entries_of(node, view)
        if (each.repeat, each.stride) == (1, 0)
    }


def _folded(graph: Graph, node: Node) -> frozenset[int]:
    source = graph.producer(node) if compute_type(node.op) == "reduce" else None
    return frozenset(_still_axes(node) - _still_axes(source) if source else ())


def _tile(edit: Rewriter, axes: list[int], axis: int) -> _Group:
    outer, at = len(edit.graph.axes), axes.index(axis)
    split_axis(edit, str(axis), "tile", corrected=True)
    return _Group([*axes[:at], outer], [outer + 1, *axes[at + 1 :]])


def _merge_outer_loops(edit: Rewriter, groups: list[_Group], inside: list[int]) -> list[int]:
    """Returns the one outer loop of each group."""
    outer = []
    for group in groups:
        table = edit.graph.axes
        if len(group.outer) > 1:
            name = new_axis_name(edit, "".join(table[axis].name for axis in group.outer), corrected=True)
            size = settle(prod(table[axis].size for axis in group.outer))
            edit.update_header(axes=(*table, Axis(name, size, "MERGED", tuple(group.outer))))
        outer.append(len(table) if len(group.outer) > 1 else group.outer[0])
    for node in computing_nodes(edit.graph):
        edit.update(node, schedule=(*outer, *inside))
    edit.step(
        f"Order the loops as {axes_text(edit.graph.axes, (*outer, *inside))}",
        "The loops outside the tiles come first: one over what is not reduced, and one over what is. "
        "Only the schedules change, and not the views.",
    )
    return outer


def _vectorize(edit: Rewriter, inside: list[int]) -> None:
    for node in computing_nodes(edit.graph):
        if node.op == "Broadcast" and _is_needless(edit.graph, node, inside):
            edit.replace_uses(node, edit.graph.producer(node) or node)
            edit.remove(node)
    after_reduce: set[NodeId] = set()
    for node in topological(edit.graph):
        if node.op in BUFFERS:
            continue
        producers = edit.graph.producers(node)
        if any(each.id in after_reduce or compute_type(each.op) == "reduce" for each in producers):
            after_reduce.add(node.id)
        loops = [axis for axis in node.schedule if axis not in inside]
        # The last of three is the reducing loop, which has ended when its result is read.
        loop_axis = loops[1] if node.id in after_reduce else loops[-1]
        entries = {each.axis: each for each in entries_of(node, node.views[0])}
        held = [axis for axis in entries if axis in inside]
        strides = dense_strides([entries[axis].repeat for axis in held])
        view = replace(node.views[0], vectorized_axes=tuple(held), vectorized_strides=strides)
        edit.update(node, loop_axis=loop_axis, outputs=[view])


def _is_needless(graph: Graph, broadcast: Node, inside: list[int]) -> bool:
    """Along an axis that is a real loop, the same input is simply used again."""
    source = graph.producer(broadcast)
    if source is None or source.op in BUFFERS:
        return False
    stretched = _still_axes(source) - _still_axes(broadcast)
    is_reduced_next = any(_folded(graph, each) & stretched for each in graph.consumers(broadcast))
    return stretched.isdisjoint(inside) and not is_reduced_next
