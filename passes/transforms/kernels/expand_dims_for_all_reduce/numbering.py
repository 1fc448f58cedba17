"""How axis ids follow a new axis 0: as the original does it, and as it should be done."""

from collections.abc import Iterable
from dataclasses import replace

from passes.ir import Axis, Node, View
from passes.ops.kernel import BUFFERS, IO_BUFFERS

NO_ALIGNMENT = -1


class AppendedIds:
    """The original appends the next id and shifts none, which is right only for the schedule 0, 1, 2..."""

    buffers = IO_BUFFERS
    """The ops that stay outside the loops."""
    remark = "Of the old axes only name, type and size are kept."

    def table(self, new: Axis, old: Iterable[Axis]) -> tuple[Axis, ...]:
        return tuple(Axis(axis.name, axis.size, axis.type, align=NO_ALIGNMENT) for axis in (new, *old))

    def in_loops(self, node: Node) -> Node:
        schedule = (*node.schedule, len(node.schedule))
        views = tuple(replace(view, axes=schedule) for view in node.views)
        return replace(node, schedule=schedule, outputs=views)

    def outside_loops(self, buffer: Node) -> Node:
        return buffer


class ShiftedIds:
    """The correction adds one to every id, wherever it stands."""

    buffers = BUFFERS
    remark = "Parents and split pairs follow."

    def table(self, new: Axis, old: Iterable[Axis]) -> tuple[Axis, ...]:
        shifted = (replace(a, parents=_shift(a.parents), split_pair=_shift_one(a.split_pair)) for a in old)
        return (new, *shifted)

    def in_loops(self, node: Node) -> Node:
        shifted = self.outside_loops(node)
        views = tuple(
            replace(view, axes=(0, *(view.axes if len(view.axes) == len(view.repeats) else shifted.schedule)))
            for view in shifted.views
        )
        return replace(shifted, schedule=(0, *shifted.schedule), outputs=views)

    def outside_loops(self, buffer: Node) -> Node:
        return replace(
            buffer,
            schedule=_shift(buffer.schedule),
            loop_axis=_shift_one(buffer.loop_axis),
            outputs=tuple(map(_shift_view, buffer.views)),
        )


def _shift(axes: Iterable[int]) -> tuple[int, ...]:
    return tuple(axis + 1 for axis in axes)


def _shift_one(axis: int | None) -> int | None:
    return None if axis is None else axis + 1


def _shift_view(view: View) -> View:
    return replace(view, axes=_shift(view.axes), vectorized_axes=_shift(view.vectorized_axes))
