"""A pass that is written as a pattern, a condition and a replacement."""

import inspect
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from passes._support.lazy import cached_property
from passes._support.wording import count, did_you_mean, listed
from passes.engine.base import NodePass
from passes.engine.outcomes import Applied, Declined, Outcome, PassFailed, line_of, with_source
from passes.engine.patterns.legality import makes_cycle, read_elsewhere
from passes.engine.patterns.matching import Bindings, Matcher, matched_nodes, spellings
from passes.engine.patterns.misses import missed, refused
from passes.engine.patterns.replacing import Replacement
from passes.engine.patterns.terms import Named, OpCall, Ops, Term, Variable, as_term, heads, in_order
from passes.engine.patterns.values import Refused, Value
from passes.engine.rewriter import Rewriter
from passes.ir import Graph, Node, Port


class _Pattern(NamedTuple):
    outputs: tuple[Term, ...]
    names: tuple[str, ...]
    root_ops: frozenset[str]
    reach: int
    """How many edges behind a match the root of a larger one can lie."""


class _Accepted(NamedTuple):
    bindings: Bindings
    nodes: list[Node]
    outputs: list[Port]
    results: Sequence[Term]


class PatternPass(NodePass):
    """Replaces each match of a pattern. A subclass has these methods:

    - ``pattern(self, op, x, y, ...)`` returns the output, or several. Its parameters are its variables.
    - ``condition(self, ...)``, if needed, returns `Declined` to refuse a match.
    - ``replacement(self, op, ...)`` returns what takes the place of each output, or `Declined`.

    The last two take any of the variables, by name.
    """

    if TYPE_CHECKING:
        # Each subclass has parameters of its own.
        def pattern(self, *args: Any, **kwargs: Any) -> Any: ...
        def replacement(self, *args: Any, **kwargs: Any) -> Any: ...

    def condition(self, *args: Any, **kwargs: Any) -> Declined | bool | None:
        return None

    @classmethod
    def is_complete(cls) -> bool:
        return hasattr(cls, "pattern")

    def wanted_ops(self) -> Collection[str]:
        return self._pattern.root_ops

    @cached_property
    def _pattern(self) -> _Pattern:
        if self.level != "operator":
            raise PassFailed("patterns match operator graphs only")
        if not hasattr(self, "replacement"):
            raise PassFailed(f"{type(self).__name__} needs a method replacement(self, op, ...)")
        variables = [Variable(name) for name in _parameters(type(self).pattern)[1:]]
        outputs = _terms(self.pattern(Ops(), *variables), "pattern")
        if not all(isinstance(each, OpCall) for output in outputs for each in heads(output)):
            raise PassFailed("each output of a pattern must come from an op")
        terms = in_order(outputs)
        names = [each.name for each in (*variables, *terms) if isinstance(each, Variable | Named)]
        roots = [each.op for each in heads(outputs[0]) if isinstance(each, OpCall)]
        has_choices = len(heads(outputs[0])) > 1
        reach = sum(isinstance(each, OpCall) for each in terms) if has_choices else 0
        return _Pattern(
            outputs, tuple(names), frozenset(op for each in roots for op in spellings(each)), reach
        )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        graph = edit.graph
        match = self._accept(node, graph)
        if isinstance(match, Declined):
            return match
        if larger := self._larger_match(match, node, graph):
            why = Declined(f"it is part of a larger match, which ends at {larger.name}", at=larger)
            return with_source(why, line_of(self.pattern))
        try:
            return with_source(_replace(match, edit), line_of(self.replacement))
        except Refused as error:
            return refused(graph, self._pattern.outputs, match.bindings, error.why, line_of(self.replacement))

    def _accept(self, root: Node, graph: Graph) -> _Accepted | Declined:
        """The first match at this node that can be replaced, or else the nearest miss."""
        outputs, refusals = self._pattern.outputs, []
        matcher = Matcher(graph, outputs)
        for bindings in matcher.matches(root):
            nodes, ports = matched_nodes(graph, bindings), [bindings[each] for each in outputs]
            if why := read_elsewhere(graph, nodes, ports) or makes_cycle(graph, nodes):
                refusals.append(refused(graph, outputs, bindings, why, line_of(self.pattern)))
            elif isinstance(results := self._results(graph, bindings), Declined):
                refusals.append(refused(graph, outputs, bindings, results, results.source))
            else:
                return _Accepted(bindings, nodes, ports, results)
        if refusals:
            return max(refusals, key=lambda why: (why.met, why.source.line if why.source else 0))
        assert matcher.nearest
        return missed(graph, outputs, matcher.nearest)

    def _results(self, graph: Graph, bindings: Bindings) -> Sequence[Term] | Declined:
        values: dict[str, Any] = dict.fromkeys(self._pattern.names)
        for term, met in bindings.items():
            if isinstance(term, Variable | Named):
                values[term.name] = Value(term.name, met, graph) if isinstance(met, Port) else met
        try:
            verdict = _call(self.condition, values)
            if isinstance(verdict, Declined):
                return verdict
            if verdict is not None and not verdict:
                return with_source(Declined("its condition does not hold"), line_of(self.condition))
            results = _call(self.replacement, values, Ops())
        except Refused as error:
            return error.why
        if isinstance(results, Declined):
            return results
        terms, wanted = _terms(results, "replacement"), len(self._pattern.outputs)
        if len(terms) != wanted:
            raise PassFailed(
                f"the pattern has {count(wanted, 'output')}, but the replacement has {len(terms)}"
            )
        return terms

    def _larger_match(self, match: _Accepted, root: Node, graph: Graph) -> Node | None:
        """Where a pattern's last ops are optional, the walk meets the end of the short form first."""
        node, inside = root, {each.id for each in match.nodes}
        for _ in range(self._pattern.reach if self.at is None else 0):
            if not (readers := graph.uses(node)):
                break
            node = graph.node(readers[0].node)
            larger = self._accept(node, graph) if self.looks_at(node) else None
            if isinstance(larger, _Accepted) and inside < {each.id for each in larger.nodes}:
                return node
        return None


def _replace(match: _Accepted, edit: Rewriter) -> Applied:
    old = listed(list(dict.fromkeys(node.op for node in match.nodes)), most=8)
    for node in match.nodes:
        edit.explain(node, "matched by the pattern")
    edit.phase("Matched", f"The pattern meets {listed([node.name for node in match.nodes], most=12)}.")
    replacement = Replacement(edit, match.nodes, match.outputs)
    replacement.add(match.results)
    replacement.relink()
    added = [node for node in replacement.added if node.op != "Const"] or replacement.added
    new = listed([node.op for node in added]) or "a plain edge"
    edit.phase("Replaced", f"The readers of the match now read {new}. The old nodes are still there.")
    removed = replacement.clean_up()
    edit.withdraw_refusals(removed)
    edit.phase("Cleaned up", f"Nothing reads {count(len(removed), 'node')} any more.")
    edit.revisit(*(reader for node in added for reader in edit.graph.consumers(node)))
    root = next(node for node in match.nodes if node.id == match.outputs[0].node)
    what = root.name if len(match.nodes) == 1 else f"{len(match.nodes)} nodes up to {root.name}"
    return Applied(f"Replace {what} by {new}", f"The pattern matches {old}.")


@cache
def _parameters(method: Callable[..., Any]) -> tuple[str, ...]:
    """Without self."""
    parameters = list(inspect.signature(method).parameters.values())[1:]
    return tuple(each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))


def _call(method: Any, values: dict[str, Any], *first: Any) -> Any:
    names = _parameters(method.__func__)[len(first) :]
    for name in names:
        if name not in values:
            guess = did_you_mean(name, values) or f" It has {listed(list(values), most=12) or 'none'}."
            raise PassFailed(
                f"{method.__name__}() asks for {name!r}, which is no variable of the pattern.{guess}"
            )
    return method(*first, **{name: values[name] for name in names})


def _terms(returned: Any, method: str) -> tuple[Term, ...]:
    several = isinstance(returned, tuple) or (
        isinstance(returned, list) and any(isinstance(each, Term) for each in returned)
    )
    items = returned if several else [returned]
    if not items or any(each is None for each in items):
        raise PassFailed(f"{method}() must return a tensor for each output, not {returned!r}")
    return tuple(map(as_term, items))
