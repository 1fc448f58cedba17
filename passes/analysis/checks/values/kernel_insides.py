"""Differences inside a kernel. A long chain of Tanh or Maximum can wash one out before it is stored."""

from collections.abc import Callable, Mapping

from passes.analysis.checks.values.tolerance import Mismatch
from passes.evaluation.kernels.tensors import Labelled
from passes.ir import Array, Graph, Node, NodeId, Port
from passes.ir.order import topological

LASTING = 4
"""A rewrite may change a value that the next few nodes restore. One that lasts this many nodes is a fault."""

Tensors = Mapping[Port, Labelled]
Compare = Callable[[Array, Array, Callable[[], Array]], Mismatch | None]
"""Takes the two sides, and a way to get the first in float64."""


def lasting_difference(
    before: Graph, old: Tensors, after: Graph, new: Tensors, precise: Callable[[], Tensors], compare: Compare
) -> tuple[Node, str, Mismatch] | None:
    """The start of a difference that lasts, or that reaches a result which nothing stores."""
    trails: dict[NodeId, tuple[int, Node, Mismatch]] = {}

    def differs(port: Port, arrange: Callable[[Graph, Labelled], Array]) -> Mismatch | None:
        expected, actual = arrange(before, old[port]), arrange(after, new[port])
        return compare(expected, actual, lambda: arrange(before, precise()[port]))

    for node in topological(after):
        was, port = before.get(node), node.port()
        if was is None or port not in old or port not in new:
            continue
        (names, expected), (new_names, actual) = by_name(before, old[port]), by_name(after, new[port])
        if names != new_names or expected.shape != actual.shape or expected.dtype != actual.dtype:
            continue
        # A pass may also relabel axes throughout, and leave every element in its place.
        example = differs(port, lambda graph, tensor: by_name(graph, tensor)[1])
        if not (example and differs(port, lambda _, tensor: tensor.values.squeeze())):
            continue
        earlier = [trails[each.node] for _, each in node.connected() if each.node in trails]
        length, first, shown = max(earlier, key=lambda trail: trail[0], default=(0, node, example))
        length += (was.op, was.attrs) == (node.op, node.attrs)
        trails[node.id] = length, first, shown
        if length >= LASTING or not (before.uses(was) or after.uses(node)):
            return first, before.node(first).name, shown
    return None


def by_name(graph: Graph, tensor: Labelled) -> tuple[list[str], Array]:
    """The axes that the tensor varies along, in the order of their names, which outlast a new table."""
    extents = zip(tensor.axes, tensor.values.shape, strict=True)
    names = [graph.axes[axis].name for axis, extent in extents if extent != 1]
    order = sorted(range(len(names)), key=names.__getitem__)
    return sorted(names), tensor.values.squeeze().transpose(order)
