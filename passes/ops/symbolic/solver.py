"""Decisions about symbolic dims: made on the hints, and recorded as guards."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import count

from passes._support.slow_imports import sympy
from passes.ir import Expr, Guard
from passes.ir.expressions import MIRRORED, RELATIONS, settle, substitute, symbol, symbols_in, to_text
from passes.ops.placeholders import has_placeholder, unknown_dim, verdict
from passes.ops.registry import Invalid, Unsupported
from passes.ops.symbolic.hints import (
    LARGEST_SIZE,
    NEGATIONS,
    default_hints,
    holds,
    holds_if_defined,
    names_in,
    remedies,
    sample,
)
from passes.ops.symbolic.values import tidy


class HintSolver:
    """The symbols of one graph, with their hints, their guards and the substitutions that follow.

    A `given` hint is a fact. A default one is only a guess, and gives way when the graph demands it.
    A dim that the data decides has a symbol without a hint: it may be 0, and no guard speaks of it.
    """

    def __init__(
        self, given: Mapping[str, int], named: Iterable[str] = (), guesses: Mapping[str, int] | None = None
    ) -> None:
        """`named` are the symbols that the graph's author chose; `guesses` stand in for the default hints."""
        self._node = ""
        self.guards: list[Guard] = []
        self.substitutions: dict[str, Expr] = {}
        self._given = given
        self._guesses = guesses or {}
        self._named = frozenset(named)
        self._defaults = {is_batch: default_hints(for_batch=is_batch) for is_batch in (False, True)}
        self._used = set(given.values())
        self._hints: dict[str, int] = {}
        self._order: dict[str, int] = {}
        self._fixed = set(given)
        self._recorded: set[tuple[Expr, str, Expr]] = set()
        self._guards_on: dict[str, list[Guard]] = defaultdict(list)
        self._dims_in: dict[str, set[Expr]] = defaultdict(set)
        self._regret: Guard | None = None
        self._placeholders = count()
        self._free_names = (f"u{number}" for number in count())
        self._data_dims: dict[str, None] = {}
        self._broadcasts: dict[frozenset[Expr], Expr] = {}

    @property
    def hints(self) -> dict[str, int]:
        """The hint of every symbol, in the order in which they were met."""
        return {name: int(sample(self.resolve(symbol(name)), self._hints)) for name in self._hints}

    def turn_to(self, node: str) -> None:
        """Say which node the coming guards belong to."""
        self._node, self._regret = node, None

    def introduce(self, name: str, *, is_dim: bool = True, is_batch: bool = False) -> None:
        """Give a symbol its hint, and test it against 0: expressions take every symbol to be positive."""
        if name in self._hints:
            return
        default = next(size for size in self._defaults[is_batch] if size not in self._used)
        hint = self._given.get(name, self._guesses.get(name, default))
        self._used.add(hint)
        self._add(name, hint)
        if hint > 0:
            self._record(Guard(symbol(name), "!=" if is_dim else ">", 0))
        else:
            self._record(Guard(symbol(name), "==", hint))

    def pin(self, name: str, size: int) -> None:
        """Make a symbol that is asserted to have one size."""
        self._add(name, size)
        self._record(Guard(symbol(name), "==", size, asserted=True))

    def resolve(self, expr: Expr) -> Expr:
        """The expression, simplified with the equalities recorded so far."""
        if type(expr) is int:
            return expr
        while self.substitutions and not self.substitutions.keys().isdisjoint(symbols_in(expr)):
            expr = substitute(expr, self.substitutions)
        return tidy(expr)

    def expect(self, left: Expr, relation: str, right: Expr) -> bool:
        condition = Guard(self.resolve(left), relation, self.resolve(right))
        if condition.left == condition.right:
            return bool(RELATIONS[relation](0, 0))
        if not names_in(condition):
            return holds(condition, {})
        if self._lacks_hint(condition.left, condition.right):
            positive = frozenset(names_in(condition) & self._hints.keys())
            if (answer := verdict(condition.left, relation, condition.right, positive)) is None:
                raise Unsupported("the result depends on a dim that the data decides")
            return answer
        if holds(condition, self._hints):
            outcome = condition
        else:
            outcome = replace(condition, relation=NEGATIONS[relation])
        if not _is_evident(outcome):
            self._regret = replace(outcome, relation=NEGATIONS[outcome.relation])
            self._record(outcome)
        return outcome is condition

    def unify(self, left: Expr, right: Expr, what: str) -> Expr:
        condition = Guard(self.resolve(left), "==", self.resolve(right), asserted=True)
        if condition.left == condition.right:
            return condition.left
        if self._lacks_hint(condition.left, condition.right):
            self._settle_data_dim(condition)
            return min(
                map(self.resolve, (left, right)), key=lambda e: (has_placeholder(e), self._lacks_hint(e))
            )
        if not self._can_hold(condition):
            raise Invalid(f"{what} must be equal, but are {self._both(condition)}")
        if not _is_evident(condition):
            self._record(condition)
        return self._simpler(left, right)

    def broadcast(self, left: Expr, right: Expr) -> Expr:
        left, right = self.resolve(left), self.resolve(right)
        if left == right:
            return left
        if self._lacks_hint(left, right):
            return self._broadcast_data_dim(left, right)
        equal = Guard(left, "==", right)
        stretches = 1 in (sample(left, self._hints), sample(right, self._hints))
        if not stretches and not self._can_hold(equal):
            raise Invalid(f"the dims {self._both(equal)} cannot broadcast: they differ, and neither is 1")
        if self.expect(left, "==", right):
            return self._simpler(left, right)
        if self.expect(right, "==", 1):
            return self.resolve(left)
        self.expect(left, "==", 1)
        return self.resolve(right)

    def unknown(self) -> Expr:
        return unknown_dim(str(next(self._placeholders)))

    def data_dim(self) -> Expr:
        """A fresh symbol for a dim that the data decides."""
        name = next(each for each in self._free_names if each not in self._hints and each not in self._named)
        self._data_dims[name] = None
        return symbol(name)

    def require_size(self, dim: Expr) -> None:
        """Fail if a dim is negative on the hints, as when a window is larger than its input."""
        if (isinstance(dim, int) and dim >= 0) or self._lacks_hint(dim):
            return
        try:
            size = sample(dim, self._hints)
        except Unsupported as error:
            raise Invalid(str(error)) from None
        if size < 0:
            self._regret = Guard(dim, ">", 0)
            raise Invalid(f"the output dim {to_text(dim)} is {size} on the hints")
        for name in symbols_in(dim) if size > 0 else ():
            self._dims_in[name].add(dim)

    def better_guesses(self) -> dict[str, int] | None:
        """After a failure: default hints on which this node's last decision would go the other way."""
        change = next(self._remedies(self._regret), None) if self._regret else None
        return None if change is None else {**self.hints, **change}

    def _lacks_hint(self, *exprs: Expr) -> bool:
        if any(map(has_placeholder, exprs)):
            return True
        return bool(self._data_dims) and any(self._data_dims.keys() & symbols_in(each) for each in exprs)

    def _settle_data_dim(self, equality: Guard) -> None:
        """The graph runs only if the equality holds, which may tell what the data has to give."""
        if has_placeholder(equality.left) or has_placeholder(equality.right):
            return
        names = names_in(equality)
        for name in (each for each in reversed(self._data_dims) if each in names):
            # A factor that may be 0 cannot be cancelled.
            factor = sympy.diff(equality.left - equality.right, symbol(name))
            if not self._lacks_hint(factor) and (solution := _solve(equality, symbol(name))) is not None:
                self.substitutions[name] = solution
                return

    def _broadcast_data_dim(self, left: Expr, right: Expr) -> Expr:
        """Beside a dim other than 1, one that the data decides is either 1 or the same."""
        for dim, other in ((left, right), (right, left)):
            if not self._lacks_hint(dim):
                return other if self.expect(dim, "==", 1) else dim
        if has_placeholder(left) or has_placeholder(right):
            return self.unknown()
        if (pair := frozenset((left, right))) not in self._broadcasts:
            result = self._broadcasts[pair] = self.data_dim()
            self._broadcasts.update({frozenset((result, each)): result for each in pair})
        return self.resolve(self._broadcasts[pair])

    def _add(self, name: str, hint: int) -> None:
        self._hints[name], self._order[name] = hint, len(self._order)

    def _can_hold(self, condition: Guard) -> bool:
        """Whether it holds on the hints, if need be after moving default ones as far as the guards allow."""
        if holds(condition, self._hints):
            return True
        for change in self._remedies(condition):
            changed = ChainMap(change, self._hints)
            affected = (guard for name in change for guard in self._guards_on[name])
            if all(holds_if_defined(self._resolved(guard), changed) for guard in affected):
                self._hints.update(change)
                return True
        self._regret = condition
        return False

    def _remedies(self, condition: Guard) -> Iterator[dict[str, int]]:
        """Changes to default hints that meet the condition, and shrink no dim so far to nothing."""
        names = names_in(condition)
        hints = {name: self._hints[name] for name in names}
        for change in remedies(condition, hints, self._newest_first(names - self._fixed)):
            dims = (self.resolve(dim) for name in change for dim in self._dims_in[name])
            if all(holds_if_defined(Guard(dim, ">", 0), ChainMap(change, self._hints)) for dim in dims):
                yield change

    def _resolved(self, guard: Guard) -> Guard:
        return replace(guard, left=self.resolve(guard.left), right=self.resolve(guard.right))

    def _newest_first(self, names: Iterable[str]) -> list[str]:
        """Fresh symbols come before those that the graph's author named, which so keep their names."""
        return sorted(names, key=lambda name: (name in self._named, -self._order[name]))

    def _simpler(self, left: Expr, right: Expr) -> Expr:
        left, right = self.resolve(left), self.resolve(right)
        return left if left == right else min(left, right, key=sympy.count_ops)

    def _record(self, guard: Guard) -> None:
        if isinstance(guard.left, int):
            guard = replace(guard, left=guard.right, relation=MIRRORED[guard.relation], right=guard.left)
        if (guard.left, guard.relation, guard.right) in self._recorded:
            return
        self._recorded.add((guard.left, guard.relation, guard.right))
        self._recorded.add((guard.right, MIRRORED[guard.relation], guard.left))
        self.guards.append(replace(guard, node=self._node))
        for name in names_in(guard):
            self._guards_on[name].append(guard)
        if guard.relation == "==":
            self._substitute(guard)

    def _substitute(self, equality: Guard) -> None:
        for name in self._newest_first(names_in(equality)):
            if (solution := _solve(equality, symbol(name))) is not None:
                self.substitutions[name] = solution
                for heir in symbols_in(solution):
                    self._guards_on[heir] += (each for each in self._guards_on[name] if each is not equality)
                    self._dims_in[heir] |= self._dims_in[name]
                    if name in self._fixed:
                        self._fixed.add(heir)
                return

    def _both(self, condition: Guard) -> str:
        return " and ".join(
            f"{to_text(side)} ({sample(side, self._hints)} on the hints)" if symbols_in(side) else str(side)
            for side in (condition.left, condition.right)
        )


@lru_cache(maxsize=8192)
def _is_evident(condition: Guard) -> bool:
    """Whether a condition that holds on the hints holds for all sizes, so that it needs no guard."""
    gap = tidy(settle(condition.left - condition.right))
    if isinstance(gap, int):
        return True
    if condition.relation == "==":
        return False
    # Exporters write "to the end" as the largest integer, which no dim reaches.
    if any(isinstance(side, int) and abs(side) >= LARGEST_SIZE for side in (condition.left, condition.right)):
        return True
    if condition.relation == "!=":
        return gap.is_zero is False
    return RELATIONS[condition.relation](gap, 0) is sympy.true


def _solve(equality: Guard, unknown: sympy.Symbol) -> Expr | None:
    """What the equality makes of one symbol, if that is a size without fractions."""
    if equality.left == unknown and isinstance(equality.right, int):
        return equality.right
    gap = sympy.S.One * tidy(settle(equality.left - equality.right))
    rest, term = gap.as_independent(unknown, as_Add=True)
    factor = tidy(settle(term / unknown))
    if factor == 0 or unknown.name in symbols_in(factor) or rest == 0:
        return None
    solution = tidy(settle(-rest / factor))
    if isinstance(solution, int) or (solution.is_integer and solution.is_nonnegative):
        return solution
    return None
