"""Puts a match that came to nothing into words, and into a form that can be drawn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from passes.engine.outcomes import Declined, PatternPart, SourceLine, with_source
from passes.engine.patterns.matching import Bindings, Mismatch
from passes.engine.patterns.terms import Either, Literal, Named, OpCall, Output, Term, Variable, label
from passes.ir import Graph, Port


def missed(graph: Graph, outputs: Sequence[Term], mismatch: Mismatch) -> Declined:
    edge, term = mismatch.edge, mismatch.term
    place = f", as an input of {edge.node.op}" if edge else ""
    why = Declined(
        f"wanted {mismatch.wanted}, found {mismatch.found}{place}",
        mismatch.at or (edge.node if edge else None),
        mismatch.met,
        partial(_outline, graph, outputs, mismatch.bindings, mismatch),
    )
    call = term if isinstance(term, OpCall) else edge.call if edge else None
    return with_source(why, call.source if call else None)


def refused(
    graph: Graph, outputs: Sequence[Term], bindings: Bindings, why: Declined, source: SourceLine | None
) -> Declined:
    """The whole pattern matched, so this is nearer than any miss of it."""
    met = 1 + why.met + sum(isinstance(term, OpCall | Literal) for term in bindings)
    return with_source(
        replace(why, met=met, pattern=partial(_outline, graph, outputs, bindings, None)), source
    )


def _outline(
    graph: Graph, outputs: Sequence[Term], bindings: Bindings, mismatch: Mismatch | None
) -> tuple[PatternPart, ...]:
    """The pattern with one choice of each alternative: the one that the search took, or else the first."""
    parts: list[PatternPart] = []
    positions: dict[Term, int] = {}

    def add(term: Term | None, failed: Mismatch | None = None) -> int | None:
        shown = _shown(term, bindings, failed)
        if failed is None and (shown is None or shown in positions):
            return None if shown is None else positions[shown]
        # A term that met something else earlier is drawn a second time, where it failed.
        is_repeat = failed is not None and shown in bindings
        inputs = []
        if isinstance(shown, OpCall) and not is_repeat:
            for position, each in enumerate(shown.inputs):
                is_here = mismatch and mismatch.edge and mismatch.edge[:2] == (shown, position)
                inputs.append(add(each, mismatch if is_here else None))
        kind = (
            "op" if isinstance(shown, OpCall) else "variable" if isinstance(shown, Variable) else "constant"
        )
        wired = tuple(each for each in inputs if each is not None)
        if failed:
            parts.append(PatternPart(label(failed.term), kind, wired, failed.at, failed.wanted, failed.found))
        else:
            port = bindings.get(shown) if shown else None
            parts.append(
                PatternPart(
                    label(shown), kind, wired, graph.node(port.node) if isinstance(port, Port) else None
                )
            )
        if shown and not is_repeat:
            positions[shown] = len(parts) - 1
        return len(parts) - 1

    for output in outputs:
        is_here = mismatch and not mismatch.edge and mismatch.term in (output, *_choices(output))
        add(output, mismatch if is_here else None)
    return tuple(parts)


def _choices(term: Term | None) -> list[Term | None]:
    if not isinstance(term, Either | Named | Output):
        return [term]
    return [each for part in term.parts for each in (part, *_choices(part))]


def _shown(term: Term | None, bindings: Bindings, failed: Mismatch | None) -> Term | None:
    choices = [each for each in _choices(term) if not isinstance(each, Either | Named | Output)]
    if failed and failed.term in choices:
        return failed.term
    taken = [each for each in choices if each in bindings]
    return taken[0] if taken else None if term in bindings or None in choices else choices[0]
