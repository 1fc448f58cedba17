"""The nodes that a compact drawing puts inside their consumer: constants, and arithmetic on shapes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from math import prod

from passes import Graph, Node, Tensor
from passes._support.traversal import post_order
from passes.analysis import file_op

_SMALL_ELEMENTS = 16
_CONSTANTS = {"Const", "Constant", "FileConstant"}
_MEASURING = {"Shape", "ShapeN", "Size", "Rank"}
_SIZED_BY_VALUES = {"BroadcastTo", "ConstantOfShape", "Expand", "Fill", "OneHot", "Range", "Tile"}
"""From a few numbers they make a tensor of any size."""
_RESULTS = {"NetOutput", "End", "Output"}
_RANDOM = re.compile("Random|Bernoulli|Multinomial|Drop[Oo]ut")


class _Kind(Enum):
    SMALL = auto()
    """A constant of a few elements."""
    WEIGHT = auto()
    SIZES = auto()
    """A few numbers that follow from the shapes of tensors."""


@dataclass(frozen=True)
class InnerNodes:
    """The same nodes are inside at every step of a scene, so that stepping moves no box."""

    reader_of: Mapping[int, int] = field(default_factory=dict)
    """For each, a node that reads it at some step and is nearer to a box."""

    def __contains__(self, node: object) -> bool:
        return node in self.reader_of

    def path(self, node: int, graphs: Sequence[Graph] = (), preferred: Collection[int] = ()) -> list[int]:
        """From a node to its host, which is the box that it sits in. It follows the edges of these graphs."""
        path = [node]
        while (last := path[-1]) in self.reader_of:
            readers = [use.node for graph in graphs for use in graph.uses(last) if use.node not in path]
            path.append(min(readers, key=lambda each: each not in preferred, default=self.reader_of[last]))
            if len(path) > len(self.reader_of):
                graphs = ()
        return path

    def hosts(self, nodes: Iterable[int], graphs: Sequence[Graph]) -> set[int]:
        """Every box that one of these inner nodes sits in."""
        found, pending = set(nodes), list(nodes)
        while pending:
            node = pending.pop()
            readers = {use.node for graph in graphs for use in graph.uses(node)} or {self.reader_of[node]}
            pending += (each for each in readers - found if each in self.reader_of)
            found |= readers
        return found - self.reader_of.keys()


def inner_nodes(versions: Iterable[Node]) -> InnerNodes:
    """A node is inside only if each of its versions can be, and it leads to a box other than a result."""
    by_id: dict[int, list[Node]] = defaultdict(list)
    for node in versions:
        by_id[node.id].append(node)
    sources = {
        node: list(
            dict.fromkeys(port.node for each in own for _, port in each.connected() if port.node in by_id)
        )
        for node, own in by_id.items()
    }
    kinds: dict[int, _Kind | None] = {}
    for each in post_order(sources, sources.__getitem__):
        fed_by = {kinds.get(source) for source in sources[each]}
        own = {_kind(version, fed_by) for version in by_id[each]}
        kinds[each] = None if None in own else max(filter(None, own), key=lambda kind: kind.value)
    results = {source for each, own in by_id.items() if own[0].op in _RESULTS for source in sources[each]}
    read = {source for each in sources.values() for source in each}
    candidates = {each for each, kind in kinds.items() if kind and each in read} - results
    reader_of: dict[int, int] = {}
    reached = [each for each in by_id if each not in candidates]
    for reader in reached:
        for source in sources[reader]:
            if source in candidates and source not in reader_of:
                reader_of[source] = reader
                reached.append(source)
    return InnerNodes(reader_of)


def _kind(node: Node, fed_by: set[_Kind | None]) -> _Kind | None:
    op = node.attrs.get("parentOpType") if node.op == "PlaceHolder" else node.op
    if isinstance(op, str) and op in _CONSTANTS:
        return _Kind.SMALL if all(map(_is_small, node.outputs)) else _Kind.WEIGHT
    if node.op in _MEASURING:
        return _Kind.SIZES if None in fed_by else _Kind.SMALL
    if not fed_by or None in fed_by or not node.outputs or node.subgraphs or _RANDOM.search(node.op):
        return None
    is_generated = file_op(node) in _SIZED_BY_VALUES
    if _Kind.SIZES in fed_by:
        return None if is_generated or _Kind.WEIGHT in fed_by else _Kind.SIZES
    return _Kind.WEIGHT if _Kind.WEIGHT in fed_by else _Kind.SMALL


def _is_small(output: object) -> bool:
    return isinstance(output, Tensor) and 0 <= prod(output.shape) <= _SMALL_ELEMENTS
