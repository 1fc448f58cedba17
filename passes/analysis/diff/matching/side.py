"""One graph as the matcher sees it: what each node holds, what it is linked to, and what lies around it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from enum import IntEnum
from typing import NamedTuple

from passes._support.cancelling import checkpoint, with_checkpoints
from passes._support.lazy import cached_property
from passes.analysis.diff import bookkeeping
from passes.analysis.diff.attribute_values import canonical, is_empty
from passes.ir import Constant, Graph, Node, NodeId, Tensor, View

Colours = dict[NodeId, int]
"""Nodes of either graph that have the same colour look alike in some respect."""

_RADIUS = 3
_SMALL_CONSTANT = 64


class Way(IntEnum):
    PRODUCER = 0
    CONSUMER = 1
    WAITS_FOR = 2
    AWAITED_BY = 3
    CALLER = 4
    CALLS = 5


class Link(NamedTuple):
    way: Way
    slot: int
    """Stands for the ports at both ends of an edge, or for the position of a subgraph."""
    node: NodeId


class Content(NamedTuple):
    """A colour for each part of a node that renaming leaves alone."""

    op: int
    attributes: int
    outputs: int


class Palette(dict[Hashable, int]):
    """Numbers values as they come. Unlike the hash of a text, the number is the same in every run."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = number = len(self)
        return number


class Side:
    def __init__(self, graph: Graph, palette: Palette) -> None:
        self.nodes = {node.id: node for node in graph.nodes}
        self.content = {node.id: _content(node, palette) for node in with_checkpoints(graph.nodes)}
        self.looks: Colours = {each: palette[content] for each, content in self.content.items()}
        self.links: dict[NodeId, list[Link]] = {each: [] for each in self.nodes}
        self.named: defaultdict[str, list[NodeId]] = defaultdict(list)
        for node in with_checkpoints(graph.nodes):
            self.named[node.name].append(node.id)
            for index, source in node.connected():
                self._link(source.node, node.id, Way.PRODUCER, Way.CONSUMER, palette[index, source.output])
            for before in node.control_inputs:
                self._link(before, node.id, Way.WAITS_FOR, Way.AWAITED_BY, 0)
        for caller, position, member in list(self._calls(graph)):
            self._link(caller, member, Way.CALLER, Way.CALLS, position)

    def _link(self, start: NodeId, end: NodeId, back: Way, forth: Way, slot: int) -> None:
        self.links[end].append(Link(back, slot, start))
        self.links[start].append(Link(forth, slot, end))

    def _calls(self, graph: Graph) -> Iterator[tuple[NodeId, int, NodeId]]:
        """A caller is linked to the nodes at which each of its subgraphs ends."""
        ends = {
            scope: [node.id for node in graph.nodes_in(scope) if not graph.uses(node)]
            for scope in graph.header.subgraphs
        }
        for node in graph.nodes:
            for position, scope in enumerate(node.subgraphs):
                yield from ((node.id, position, member) for member in ends.get(scope, ()))

    def neighbours(self, node: NodeId, way: Way) -> list[NodeId]:
        return [link.node for link in self.links[node] if link.way == way]

    @cached_property
    def rings(self) -> list[Colours]:
        """By the node and all within one link of it, within two, and so on."""
        rings = [self.looks]
        for _ in range(_RADIUS):
            inner = rings[-1]
            rings.append({
                each: hash((inner[each], *sorted([(way, slot, inner[other]) for way, slot, other in links])))
                for each, links in with_checkpoints(self.links.items())
            })  # fmt: skip
        return rings[1:]

    @cached_property
    def upstream(self) -> Colours:
        """By the node and all that leads to it."""
        return self._swept((Way.PRODUCER, Way.WAITS_FOR, Way.CALLER))

    @cached_property
    def downstream(self) -> Colours:
        """By the node and all that it leads to."""
        return self._swept((Way.CONSUMER, Way.AWAITED_BY, Way.CALLS))

    @cached_property
    def role(self) -> Colours:
        """By all of the above."""
        widest = self.rings[-1]
        return {each: hash((self.upstream[each], self.downstream[each], widest[each])) for each in self.nodes}

    def _swept(self, ways: tuple[Way, ...]) -> Colours:
        """Each node's colour takes in those of its neighbours this way. A cycle stops the sweep."""
        sources = {each: [link for link in links if link.way in ways] for each, links in self.links.items()}
        waiting = {each: len(links) for each, links in sources.items()}
        colours = dict(self.rings[0])
        ready = [each for each, count in waiting.items() if not count]
        while ready:
            checkpoint()
            each = ready.pop()
            seen = sorted([(way, slot, colours[other]) for way, slot, other in sources[each]])
            colours[each] = hash((self.looks[each], *seen))
            for way, _, other in self.links[each]:
                if way not in ways:
                    waiting[other] -= 1
                    if not waiting[other]:
                        ready.append(other)
        return colours


def _content(node: Node, palette: Palette) -> Content:
    attributes = frozenset([
        (key, _attribute(key, node))
        for key, value in node.attrs.items()
        if not bookkeeping.is_bookkeeping(key, node) and not is_empty(value)
    ])  # fmt: skip
    kernel = tuple(sorted(each.op for each in node.kernel.nodes)) if node.kernel else ()
    outputs = tuple(map(_output, node.outputs)), node.schedule
    return Content(palette[node.op], palette[attributes, kernel], palette[outputs])


def _attribute(key: str, node: Node) -> Hashable:
    value = node.attrs[key]
    if key == bookkeeping.ORIGINAL_NAMES:
        return frozenset(bookkeeping.original_names(node))
    if isinstance(value, Constant) and value.size <= _SMALL_CONSTANT and (array := value.array()) is not None:
        return canonical(array.tolist())
    return canonical(value)


def _output(output: Tensor | View) -> Hashable:
    if isinstance(output, View):
        return output.dtype, output.axes, output.repeats, output.strides
    return output.dtype, output.shape, output.format, output.model_shape, output.symbolic_shape
