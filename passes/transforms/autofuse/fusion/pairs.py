"""Two kernels that touch the same tensor, and how their axes line up."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from passes._support.lazy import cached_property
from passes.ir import Expr, Graph, Node, Port, dtypes
from passes.ir.expressions import list_text, settle
from passes.ir.tensors import dense_strides
from passes.transforms.autofuse.formulas import Access, LoopNest, Position, Stored, reindexed, rewritten
from passes.transforms.autofuse.kernel_nodes import KINDS

AxisMap = dict[int, int]
"""For axes of the first kernel, the axis of the second that counts the same index."""


class Refused(Exception):
    """The pair cannot be fused. `code` is the original's, where it has one."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(f"{reason} ({code})" if code else reason)


@dataclass(frozen=True)
class Member:
    node: Node
    nest: LoopNest

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(self.node.attrs[KINDS])

    @property
    def is_plain(self) -> bool:
        return self.kinds <= {"pointwise", "reshape"}

    @cached_property
    def axes(self) -> list[int]:
        return [axis for axis, size in enumerate(self.nest.sizes) if size != 1]

    @cached_property
    def accesses(self) -> list[Access]:
        return self.nest.accesses()

    @cached_property
    def sources(self) -> list[Port]:
        return self.nest.sources()

    def stretches(self, access: Access) -> bool:
        return len(access.strides(self.nest.sizes)) < len(self.axes)

    def transposes(self, access: Access) -> bool:
        return list(order := access.strides(self.nest.sizes)) != sorted(order)

    def has_view(self, access: Access) -> bool:
        """Whether it reads otherwise than densely along all of its axes."""
        dense = dense_strides(self.nest.sizes)
        return access.offset != 0 or access.strides(self.nest.sizes) != {
            axis: dense[axis] for axis in self.axes
        }


@dataclass(frozen=True)
class Pair:
    """The first comes before the second in a topological order."""

    graph: Graph
    first: Member
    second: Member

    @cached_property
    def links(self) -> list[Access]:
        """Where the second reads a result of the first. A pair with none is horizontal."""
        return [each for each in self.second.accesses if each.source.node == self.first.node.id]

    @cached_property
    def shared_inputs(self) -> list[Port]:
        return [each for each in self.first.sources if each in self.second.sources]

    def has_other_readers(self, result: Port) -> bool:
        uses = self.graph.uses(result.node)
        others = (use for use in uses if use.node != self.second.node.id)
        return any(self.graph.node(use.node).source(use.input) == result for use in others)

    @cached_property
    def axis_map(self) -> AxisMap:
        """All axes of one kernel or of the other are in it. Raises `Refused` if there is no such map."""
        mapped = self._vertical_map() if self.links else self._horizontal_map()
        if len(mapped) < min(len(self.first.axes), len(self.second.axes)):
            sizes = (list_text(each.nest.sizes) for each in (self.first, self.second))
            raise Refused(
                "NF1006", "each has an axis that the other lacks: their sizes are {} and {}".format(*sizes)
            )
        return mapped

    def _vertical_map(self) -> AxisMap:
        """The reader's Load and the producer's Store reach the same element where their strides agree."""
        mapped: AxisMap = {}
        sizes = self.first.nest.sizes
        for link in self.links:
            axes = self.first.nest.results[link.source.output].axes
            written = dict(zip(axes, dense_strides([sizes[axis] for axis in axes]), strict=True))
            read = link.strides(self.second.nest.sizes)
            found = self._matched(written, read)
            if link.offset != 0 or not len(found) == len(written) == len(read):
                raise Refused("NF1006", "the second reads only a part of what the first stores")
            if "reduce" in self.first.kinds and self.second.stretches(link):
                raise Refused(
                    "NF1006", "the second broadcasts a value that is complete only after the reduce's loop"
                )
            agrees = all(mapped.setdefault(axis, partner) == partner for axis, partner in found.items())
            if not agrees or len(set(mapped.values())) < len(mapped):
                raise Refused("NF1006", "the second reads results of the first along different axes")
        return mapped

    def _horizontal_map(self) -> AxisMap:
        """Axes that walk the shared input alike are one. Those that stretch it pair off in order."""
        members, shared = (self.first, self.second), self.shared_inputs[0]
        left, right = (
            next(each for each in member.accesses if each.source == shared).strides(member.nest.sizes)
            for member in members
        )
        mapped = self._matched(left, right)
        rest = [axis for axis in self.first.axes if axis not in mapped]
        partners = [axis for axis in self.second.axes if axis not in mapped.values()]
        if [self.first.nest.sizes[each] for each in rest] == [
            self.second.nest.sizes[each] for each in partners
        ]:
            mapped.update(zip(rest, partners, strict=True))
        return mapped

    def _matched(self, left: dict[int, Expr], right: dict[int, Expr]) -> AxisMap:
        partners = {(stride, self.second.nest.sizes[axis]): axis for axis, stride in right.items()}
        steps = {axis: (stride, self.first.nest.sizes[axis]) for axis, stride in left.items()}
        return {axis: partners.pop(step) for axis, step in steps.items() if step in partners}

    @cached_property
    def results(self) -> list[Port]:
        """The outputs that the fused kernel still stores."""
        linked = {each.source for each in self.links}
        ports = [
            member.node.port(at)
            for member in (self.first, self.second)
            for at in range(len(member.nest.results))
        ]
        return [each for each in ports if each not in linked or self.has_other_readers(each)]

    def fused(self) -> LoopNest:
        """On the longer axis table. What the second loaded from the first is computed in place."""
        first, second, mapped = self.first.nest, self.second.nest, self.axis_map
        if len(self.first.axes) > len(self.second.axes):
            second = _moved(second, {theirs: ours for ours, theirs in mapped.items()}, first.sizes)
        else:
            first = _moved(first, mapped, second.sizes)
        producer = self.first.node.id
        terms = rewritten(
            [each.term for each in second.results],
            lambda term: (
                first.results[at.source.output].term
                if (at := term.access) and at.source.node == producer
                else term
            ),
        )
        joined = {
            producer: first.results,
            self.second.node.id: [
                Stored(term, each.axes) for term, each in zip(terms, second.results, strict=True)
            ],
        }
        return LoopNest(first.sizes, tuple(joined[each.node][each.output] for each in self.results))


def _moved(nest: LoopNest, mapped: AxisMap, sizes: Sequence[Expr]) -> LoopNest:
    index = tuple(Position(mapped.get(axis)) for axis in range(len(nest.sizes)))
    terms = reindexed([each.term for each in nest.results], index)
    axes = (tuple(mapped[axis] for axis in each.axes) for each in nest.results)
    return LoopNest(tuple(sizes), tuple(map(Stored, terms, axes)))


def traffic_bytes(nest: LoopNest) -> Expr:
    """What its Loads and Stores move, if each element is moved once."""
    loads = {
        (access.source, access.offset, tuple(strides.items())): (term.dtype, tuple(strides))
        for term in nest.terms()
        if (access := term.access) and (strides := access.strides(nest.sizes)) is not None
    }
    moved = (*loads.values(), *((each.term.dtype, each.axes) for each in nest.results))
    return settle(
        sum(
            (dtypes.size_in_bytes(dtype, 1) or 0) * prod(nest.sizes[at] for at in axes)
            for dtype, axes in moved
        )
    )
