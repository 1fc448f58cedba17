"""What two graphs say, without being run, of whether a tensor of one is a tensor of the other."""

from collections import Counter
from collections.abc import Iterator

from passes._support.cancelling import with_checkpoints
from passes._support.lazy import cached_property
from passes.ir import UNKNOWN_RANK, Expr, Graph, Node, NodeId, Port, Tensor, dtypes, is_known
from passes.ir.order import topological
from passes.ops.constants import CONSTANT_OPS
from passes.ops.registry import Operand
from passes.ops.symbolic.derivation import Derivation

_MOST_MISPLACED_NAMES = 0.1
"""As a share of the names that stay with their node. Any more, and the names come from a counter."""


class Version:
    """One of two graphs whose ids agree."""

    def __init__(self, graph: Graph, other: Graph) -> None:
        self.graph = graph
        self.order = topological(graph, None)
        self.own = {node.id for node in self.order if node not in other}
        """The nodes that the other graph lacks."""
        self.constant: set[NodeId] = set()
        """The constants, and what is computed from them alone."""
        for node in with_checkpoints(self.order):
            sources = [source.node for _, source in node.connected()]
            if node.op in CONSTANT_OPS or (sources and node.outputs and self.constant.issuperset(sources)):
                self.constant.add(node.id)
        self._derivation = Derivation(graph)

    @cached_property
    def named(self) -> dict[str, Port]:
        """The computed tensors that have a name to themselves."""
        ports = [
            (output.name, node.port(index))
            for node in with_checkpoints(self.order)
            for index, output in enumerate(node.outputs)
            if isinstance(output, Tensor) and output.name and node.id not in self.constant
        ]
        uses = Counter(name for name, _ in ports)
        return {name: port for name, port in ports if uses[name] == 1}

    def operand(self, port: Port, tensor: Tensor) -> Operand:
        """As the graph describes it, or else as the shape rules derive it."""
        declared = Operand(tensor.dtype, None if tensor.model_shape == UNKNOWN_RANK else tensor.model_shape)
        if is_known(tensor.model_shape):
            return declared
        derived = self._derivation.output(port)
        dtype = derived.dtype if tensor.dtype == dtypes.UNDEFINED else tensor.dtype
        return Operand(dtype, declared.shape if derived.shape is None else derived.shape)


class Evidence:
    def __init__(self, before: Graph, after: Graph) -> None:
        self.old, self.new = Version(before, after), Version(after, before)

    @cached_property
    def namesakes(self) -> dict[Port, Port]:
        """The tensors that have one name in both graphs. None do if the names were numbered anew."""
        old, new = self.old, self.new
        pairs = {was: new.named[name] for name, was in old.named.items() if name in new.named}
        kept = sum(was == now for was, now in pairs.items())
        misplaced = sum(
            was != now and was.node not in old.own and now.node not in new.own for was, now in pairs.items()
        )
        return pairs if misplaced <= _MOST_MISPLACED_NAMES * kept else {}

    @cached_property
    def _renamed(self) -> set[NodeId]:
        return {port.node for pair in self.namesakes.items() if pair[0] != pair[1] for port in pair}

    def conflict(self, was: Port, now: Port) -> bool:
        """Whether the two are known to differ in dtype, format or shape."""
        old, new = self.old.graph.output(was), self.new.graph.output(now)
        if not (isinstance(old, Tensor) and isinstance(new, Tensor)):
            return old != new
        if (old.format == old.origin_format) != (new.format == new.origin_format):
            return True
        left, right = self.old.operand(was, old), self.new.operand(now, new)
        if left.dtype != right.dtype and dtypes.UNDEFINED not in (left.dtype, right.dtype):
            return True
        return left.shape is not None and right.shape is not None and _clash(left.shape, right.shape)

    def gives_another_tensor(self, node: Node) -> bool:
        """Of a node that both graphs have: whether a description, or a name that moved, says so."""
        return node.id in self._renamed or any(self.conflict(port, port) for port in self._ports(node))

    def keeps_its_names(self, node: Node) -> bool:
        return all(self.namesakes.get(port) == port for port in self._ports(node))

    def _ports(self, node: Node) -> Iterator[Port]:
        most = max(len(each.graph.node(node).outputs) for each in (self.old, self.new))
        return map(node.port, range(most))


def _clash(left: tuple[Expr, ...], right: tuple[Expr, ...]) -> bool:
    """A symbol may have been given a size, so only numbers tell, and the same dims in another order."""
    if len(left) != len(right):
        return True
    pairs = zip(left, right, strict=True)
    if any(isinstance(a, int) and isinstance(b, int) and a != b and min(a, b) >= 0 for a, b in pairs):
        return True
    return left != right and Counter(left) == Counter(right)
