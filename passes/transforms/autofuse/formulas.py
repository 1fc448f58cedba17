"""A kernel as formulas: for each stored value, how one of its elements is computed.

This form has no Broadcast or Transpose. Each Load says which element it reads, and the rest follows from
that, so inlining a formula and fusing two kernels are both a substitution of indexes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from passes._support.traversal import post_order
from passes.ir import Expr, Port
from passes.ir.expressions import settle


class Position(NamedTuple):
    """Where in one dim an element lies: at ``start + step * axis``, or without an axis at `start`."""

    axis: int | None
    start: Expr = 0
    step: Expr = 1


Index = tuple[Position, ...]


def identity_index(rank: int) -> Index:
    return tuple(map(Position, range(rank)))


@dataclass(frozen=True, slots=True)
class Access:
    """The element of a tensor that a Load reads."""

    source: Port
    dim_strides: tuple[Expr, ...]
    """How the tensor lies in memory."""
    index: Index
    base: Expr = 0

    @property
    def offset(self) -> Expr:
        starts = (each.start * stride for each, stride in zip(self.index, self.dim_strides, strict=True))
        return settle(self.base + sum(starts))

    def strides(self, sizes: Sequence[Expr]) -> dict[int, Expr]:
        """The stride of each axis along which it varies, from the tensor's outermost dim inwards."""
        return {
            each.axis: settle(each.step * stride)
            for each, stride in zip(self.index, self.dim_strides, strict=True)
            if each.axis is not None and stride != 0 and sizes[each.axis] != 1
        }


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    """A kernel op on other terms. Terms may be shared."""

    op: str
    dtype: str
    operands: tuple["Term", ...] = ()
    attrs: tuple[tuple[str, Any], ...] = ()
    origin: str = ""
    """The name of the operator that it stems from."""
    access: Access | None = None
    """Of a Load."""
    folded: frozenset[int] = frozenset()
    """The axes that a reduce folds."""


class Stored(NamedTuple):
    """A result, written densely."""

    term: Term
    axes: tuple[int, ...]
    """Those that it has, outermost first."""


@dataclass(frozen=True, slots=True)
class LoopNest:
    sizes: tuple[Expr, ...]
    """Of the axes, outermost first."""
    results: tuple[Stored, ...]

    def terms(self) -> list[Term]:
        return list(walk(each.term for each in self.results))

    def accesses(self) -> list[Access]:
        return [term.access for term in self.terms() if term.access]

    def sources(self) -> list[Port]:
        """The tensors that it loads, in order of first use."""
        return list(dict.fromkeys(access.source for access in self.accesses()))


def walk(roots: Iterable[Term]) -> Iterator[Term]:
    return post_order(roots, lambda term: term.operands)


def rewritten(roots: Sequence[Term], rewrite: Callable[[Term], Term]) -> list[Term]:
    """The formulas with `rewrite` applied to each term, whose operands have been rewritten before it."""
    new: dict[Term, Term] = {}
    for term in walk(roots):
        operands = tuple(new[each] for each in term.operands)
        new[term] = rewrite(term if operands == term.operands else replace(term, operands=operands))
    return [new[each] for each in roots]


def reindexed(roots: Sequence[Term], index: Index) -> list[Term]:
    """The formulas in new axes. `index` gives each old axis in terms of those."""
    if index == identity_index(len(index)):
        return list(roots)

    def moved(old: Position) -> Position:
        if old.axis is None:
            return old
        new = index[old.axis]
        return Position(new.axis, settle(old.start + old.step * new.start), settle(old.step * new.step))

    def rewrite(term: Term) -> Term:
        if term.access:
            return replace(term, access=replace(term.access, index=tuple(map(moved, term.access.index))))
        if term.folded:
            axes = (index[each].axis for each in term.folded)
            return replace(term, folded=frozenset(each for each in axes if each is not None))
        return term

    return rewritten(roots, rewrite)
