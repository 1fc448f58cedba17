from passes.engine import Declined, Pass, Rewriter
from passes.ir import Axis, Node
from passes.ops.kernel import BUFFERS
from passes.transforms.kernels._axis_table import (
    AXIS_CLASH_FAULT,
    UNIT_AXIS,
    AxisEntry,
    computing_nodes,
    new_axis_name,
    with_entries,
)
from passes.transforms.kernels._wording import axes_text, names_text
from passes.transforms.kernels.pass_utils import NOT_YET_A_BUFFER


class ScalarTo1DTensor(Pass):
    """Gives the nodes that are in no loop a loop of one turn.

    If a node that computes has no schedule, one axis of size 1 is appended to the table. It becomes the
    schedule of each such node, and the view of each of its outputs that has none, with repeat 1 and stride 1.
    """

    name = "scalar-to-1d-tensor"
    level = "kernel"
    faults = (
        "A Scalar from pow-equiv-substitution is not yet marked as a buffer, so it gets a needless axis.",
        AXIS_CLASH_FAULT,
    )

    def run(self, edit: Rewriter) -> None:
        table = edit.graph.axes
        for node in computing_nodes(edit.graph):
            if node.schedule:
                edit.decline(node, Declined(f"it already loops over {axes_text(table, node.schedule)}"))
        loopless = [node for node in edit.graph.nodes if not node.schedule and not self._is_buffer(node)]
        if not loopless:
            return
        edit.visit(loopless[0])
        name = new_axis_name(edit, UNIT_AXIS, self.corrected)
        edit.update_header(axes=(*table, Axis(name, 1)))
        edit.phase("Extend the axis table", f"{name}, of size 1, goes last, so no id changes.")
        for node in loopless:
            _put_in_loop(edit, node, len(table), name)
        edit.step(
            f"Add the axis {name}",
            f"No loop surrounds {names_text(loopless)}, and the later stages need at least one.",
        )

    def _is_buffer(self, node: Node) -> bool:
        return node.op in BUFFERS and (self.corrected or not node.fields.get(NOT_YET_A_BUFFER))


def _put_in_loop(edit: Rewriter, node: Node, axis: int, name: str) -> None:
    views = [view if view.axes else with_entries(view, [AxisEntry(axis, 1, 1)]) for view in node.views]
    fields = {key: value for key, value in node.fields.items() if key != NOT_YET_A_BUFFER}
    edit.update(node, schedule=(axis,), outputs=views, fields=fields)
    if node.op in BUFFERS:
        edit.report(
            "warning", node, f"A Scalar needs no axis. It gets {name} as it is not yet marked a buffer."
        )
    if tuple(views) != node.views:
        edit.explain(node, "one element: repeat 1, stride 1")
    edit.phase(f"Rewrite {node.name}", f"It had no schedule, and now loops over [{name}].")
