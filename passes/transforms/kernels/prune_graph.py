from passes.engine import Declined, Pass, Rewriter
from passes.transforms.kernels.pass_utils import PRUNE_FAULTS, PassUtils, roots


class PruneGraph(Pass):
    """Removes the nodes that no output depends on.

    The roots are the Outputs and the Workspaces that nothing reads. What they reach backwards along data
    edges stays. So does an unused Data or ScalarData, because it is an argument of the kernel: it gets a
    control edge to the first root. What waited for a removed node then waits for that node's producer.
    A graph with no root is left alone.
    """

    level = "kernel"
    faults = PRUNE_FAULTS

    def run(self, edit: Rewriter) -> None:
        if not edit.step(*PassUtils(edit, self.corrected).prune()):
            for root in roots(edit.graph):
                edit.decline(root, Declined("every node leads to this or another output, so none is dead"))
