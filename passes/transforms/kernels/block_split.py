from passes.engine import Pass, Rewriter, option
from passes.transforms.kernels._axis_table import AXIS_CLASH_FAULT
from passes.transforms.kernels._splitting import split_axis


class BlockSplit(Pass):
    """Splits an axis into blocks, the pieces that go to different cores.

    The axis z becomes an outer zB and an inner zb, whose size k is a new variable. In every node that
    computes, repeat r with stride s becomes repeats (r/k, k) with strides (s·k, s). In the original this is
    an operation of the scheduler, not a pass.
    """

    level = "kernel"
    faults = (AXIS_CLASH_FAULT,)

    axis: str = option("the axis to split")

    def run(self, edit: Rewriter) -> None:
        split_axis(edit, self.axis, "block", self.corrected)
