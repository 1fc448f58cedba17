from itertools import pairwise
from math import prod

from passes.engine import Declined, Pass, Rewriter
from passes.ir import Axis, Graph, Node, View
from passes.ir.expressions import provably_equal, settle
from passes.ops.kernel import BUFFERS, compute_type
from passes.transforms.kernels._axis_table import AxisEntry, computing_nodes, entries_of, with_entries
from passes.transforms.kernels._plain_loops import has_plain_loops
from passes.transforms.kernels._wording import axes_text, size_text


class MergeContiguousAxes(Pass):
    """Merges all neighbouring loops that every view walks as one, and drops those along which nothing varies.

    Two axes a and b merge if every view has them side by side with stride(a) = repeat(b) × stride(b). So a
    broadcast, a slice, a transpose or a reduce leaves a boundary. The table is then numbered anew, and a
    merged axis counts as an original one. In the original this is the first thing that the scheduler does.
    """

    level = "kernel"
    departures = ("A buffer loses its view and its schedule unless it is a Scalar.",)

    def run(self, edit: Rewriter) -> None:
        if not has_plain_loops(edit):
            return
        graph, table = edit.graph, edit.graph.axes
        loops = _needed_loops(graph)
        runs, boundaries = [[loops[0]]], []
        for outer, inner in pairwise(loops):
            if obstacle := _obstacle(graph, loops, outer, inner):
                runs.append([])
                boundaries.append(obstacle)
            runs[-1].append(inner)
        if len(runs) == len(table):
            for node, reason in boundaries or [(computing_nodes(graph)[0], "the kernel has only one axis")]:
                edit.decline(node, Declined(reason))
            return
        names = ["".join(table[axis].name for axis in run) for run in runs]
        sizes = [settle(prod(table[axis].size for axis in run)) for run in runs]
        edit.update_header(axes=tuple(map(Axis, names, sizes)))
        for node in graph.nodes:
            _renumber(edit, node, runs)
        merged = [
            f"{axes_text(table, run)} into {name}" for run, name in zip(runs, names, strict=True) if run[1:]
        ]
        stays = "".join(f" At {node.name}, {reason}." for node, reason in boundaries)
        edit.step(
            f"Merge {'; '.join(merged)}" if merged else "Drop the axes along which nothing varies",
            f"The loops now have the sizes {', '.join(map(size_text, sizes))}.{stays}",
        )


def _needed_loops(graph: Graph) -> list[int]:
    nodes = computing_nodes(graph)
    loops = nodes[0].schedule
    entries = (entry for node in nodes for entry in entries_of(node, node.views[0]))
    needed = {entry.axis for entry in entries if entry.stride != 0 or entry.repeat != 1}
    if not needed or any(compute_type(node.op) == "reduce" for node in nodes):
        needed.add(loops[0])
    return [axis for axis in loops if axis in needed]


def _obstacle(graph: Graph, loops: list[int], outer: int, inner: int) -> tuple[Node, str] | None:
    names = graph.axes[outer].name, graph.axes[inner].name
    for node in computing_nodes(graph):
        entries = [entry for entry in entries_of(node, node.views[0]) if entry.axis in loops]
        pair = next(
            (each for each in pairwise(entries) if (each[0].axis, each[1].axis) == (outer, inner)), None
        )
        if pair is None:
            return node, "{} does not come right before {}".format(*names)
        if not provably_equal(pair[0].stride, span := settle(pair[1].repeat * pair[1].stride)):
            return (
                node,
                f"the stride on {names[0]} is {size_text(pair[0].stride)}, and {names[1]} spans "
                f"{size_text(span)}",
            )
        repeats = [each.repeat for each in pair]
        if repeats not in ([1, 1], [graph.axes[outer].size, graph.axes[inner].size]):
            return node, "the view covers only a part of {} and {}".format(*names)
    return None


def _renumber(edit: Rewriter, node: Node, runs: list[list[int]]) -> None:
    loops = tuple(range(len(runs)))
    if node.op in BUFFERS:
        keeps = loops if node.op == "Scalar" and node.schedule else ()
        views = [
            View(each.dtype, keeps, (1,) * len(keeps), (0,) * len(keeps), attrs=each.attrs)
            for each in node.views
        ]
        edit.update(node, schedule=keeps, outputs=views)
        return
    entries = {entry.axis: entry for entry in entries_of(node, node.views[0])}
    by_last = {
        run[-1]: AxisEntry(new, settle(prod(entries[axis].repeat for axis in run)), entries[run[-1]].stride)
        for new, run in enumerate(runs)
    }
    view = with_entries(node.views[0], (by_last[axis] for axis in entries if axis in by_last))
    edit.update(node, schedule=loops, outputs=[view])
