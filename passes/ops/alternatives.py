"""What a rule gives whatever a missing rank, length or axis may be.

The rule is tried on each possibility. Those that it finds invalid drop out, and what the rest agree on is
the result: a Conv2D takes only rank 4, and a Flatten gives rank 2 from any rank.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from passes.ir import Expr, dtypes
from passes.ops.cautious import CautiousSolver
from passes.ops.registry import Call, Invalid, Missing, Operand

MAX_TRIES = 400

_Rule = Callable[[Call], list[Operand]]


def agreed(rule: _Rule, call: Call) -> list[Operand]:
    """The rule's results, or if something is missing, what they have in common."""
    try:
        return rule(call)
    except Missing:
        # A guard must not rest on a mere possibility.
        search = _Search(rule, call)
        if not (results := search.results(replace(call, dims=CautiousSolver("tried")))):
            raise
        return results


def common(operands: Sequence[Operand], unknown: Callable[[], Expr]) -> Operand:
    """What is true of a tensor that is one of these."""
    first, shapes = operands[0], [each.shape for each in operands if each.shape is not None]
    dtype = first.dtype if all(each.dtype == first.dtype for each in operands) else dtypes.UNDEFINED
    if len(shapes) < len(operands) or len(set(map(len, shapes))) > 1:
        return Operand(dtype, None)
    return Operand(dtype, tuple(d[0] if len(set(d)) == 1 else unknown() for d in zip(*shapes, strict=True)))


class _Search:
    def __init__(self, rule: _Rule, call: Call) -> None:
        self._rule = rule
        self._unknown = call.dims.unknown
        self._tries = 0

    def results(self, call: Call) -> list[Operand] | None:
        """None if the node is invalid however the gaps are filled."""
        self._tries += 1
        try:
            return self._rule(call)
        except Invalid:
            return None
        except Missing as missing:
            return self._merged(missing.possibilities, missing.is_exhaustive)

    def _merged(self, possibilities: Iterator[Call], is_exhaustive: bool) -> list[Operand] | None:
        merged, valid, results = None, 0, None
        for possibility in possibilities:
            results = self.results(possibility)
            if self._tries >= MAX_TRIES:
                return _without_shapes(merged or results or [])
            if results is None:
                continue
            valid += 1
            merged = [common(pair, self._unknown) for pair in zip(merged or results, results, strict=False)]
            if all(each.shape is None for each in merged):
                return merged
        # Where only the highest rank that was tried fits, a higher one may fit too.
        return _without_shapes(results) if results and valid == 1 and not is_exhaustive else merged


def _without_shapes(results: list[Operand]) -> list[Operand]:
    return [Operand(each.dtype, None) for each in results]
