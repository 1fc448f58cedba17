"""Two operator graphs on one feed."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from passes.analysis.checks.comparison import Side
from passes.analysis.checks.comparison.pairing import TensorPair
from passes.analysis.checks.comparison.stored_forms import in_terms_of
from passes.analysis.checks.values.measuring import Described, Measurer
from passes.analysis.checks.values.outcomes import ALL_NAN
from passes.analysis.checks.values.tolerance import Deviation, Tolerance, mismatch_in_kind
from passes.analysis.checks.values.trials import Trials
from passes.evaluation.graphs import Evaluation
from passes.evaluation.inputs import Feed, carried_feed
from passes.evaluation.seeding import trial_text
from passes.evaluation.store import Store
from passes.evaluation.values import NoValue
from passes.ir import Array, Graph, Port


class OperatorSides:
    def __init__(
        self,
        before: Graph,
        after: Graph,
        inputs: Mapping[str, Any] | None,
        trial: int,
        tolerance: Tolerance,
        store: Store,
    ) -> None:
        trials = Trials.of(before, inputs, store).all
        if inputs is None and not _is_whole(carried_feed(trials[0].evaluation.feed, after)):
            # The later graph may fix sizes that the earlier leaves open.
            later = Trials.of(after, None, store).all
            trials = later if _is_whole(carried_feed(later[0].evaluation.feed, before)) else trials
        self.trial = trial if trial in range(len(trials)) else 0
        self.trials: Sequence[str] = [_text(each.evaluation) for each in trials if inputs is None]
        chosen = trials[self.trial].evaluation
        self.sizes = chosen.feed.sizes
        self.inputs: Mapping[str, Array] = chosen.feed.by_name()
        graphs: dict[Side, Graph] = {"before": before, "after": after}
        self._running = {
            side: chosen if graph is chosen.graph else chosen.beside(graph) for side, graph in graphs.items()
        }
        self._measurer = Measurer(store, tolerance)

    def elements(self, side: Side, port: Port) -> Array:
        return self._running[side].elements(*self._described(side, port))

    def paired_elements(self, pair: TensorPair) -> tuple[Array, Array]:
        old, new = self.elements("before", pair.before), self.elements("after", pair.after)
        if pair.is_result:
            return old, new
        return (
            self._in_terms_of(new, old, "before", pair.before),
            self._in_terms_of(old, new, "after", pair.after),
        )

    def _in_terms_of(self, other: Array, array: Array, side: Side, port: Port) -> Array:
        return in_terms_of(other, array, self._running[side].graph, port, partial(self.elements, side))

    def seeded_because(self, side: Side, port: Port) -> str:
        guess = self._described(side, port)[0].rests_on
        return guess.reason if guess else ""

    def deviation(self, pair: TensorPair) -> Deviation | None:
        before, after = self._described("before", pair.before), self._described("after", pair.after)
        found = self._measurer.deviation(before, after, is_result=pair.is_result)
        if found and found.worst.element is None:
            old, new = self.paired_elements(pair)
            if old.size and not mismatch_in_kind(old, new):
                found = self._measurer.of_converted(before, old, new)
        if before[0].blank == "NaN" and not (found and found.is_too_far):
            raise NoValue(ALL_NAN)
        return found

    def _described(self, side: Side, port: Port) -> Described:
        running = self._running[side]
        node = running.graph.node(port.node)
        if not (runs := running.runs_of(node)):
            raise NoValue(f"these inputs do not run the subgraph {node.scope}")
        if port.output >= len(runs[-1]):
            raise NoValue(f"{node.name} has no output {port.output}")
        value = runs[-1][port.output]
        if value.rests_on and value.rests_on.kind == "invalid node":
            raise NoValue(value.rests_on.reason)
        return value, node.tensors[port.output]


def _is_whole(feed: Feed) -> bool:
    return len(feed.by_name()) == len(feed.arrays)


def _text(evaluation: Evaluation) -> str:
    text = trial_text(evaluation.feed.sizes, evaluation.feed.spread or "signed")
    return f"{text}, with equal weights seeded" if evaluation.unlike_weights else text
