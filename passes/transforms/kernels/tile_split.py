from passes.engine import Pass, Rewriter, option
from passes.transforms.kernels._axis_table import AXIS_CLASH_FAULT
from passes.transforms.kernels._splitting import split_axis


class TileSplit(Pass):
    """Splits an axis into tiles, the pieces that one core handles at a time.

    The axis z becomes an outer zT and an inner zt, whose size k is a new variable. In every node that
    computes, repeat r with stride s becomes repeats (r/k, k) with strides (s·k, s). In the original this is
    an operation of the scheduler, not a pass.
    """

    level = "kernel"
    faults = (AXIS_CLASH_FAULT,)

    axis: str = option("the axis to split")

    def run(self, edit: Rewriter) -> None:
        split_axis(edit, self.axis, "tile", self.corrected)
