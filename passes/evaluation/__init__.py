"""Running graphs. `Evaluation` runs an operator graph on a `Feed`, and `kernels` runs a kernel graph."""

from collections.abc import Mapping
from typing import Any

from passes._support.errors import Error
from passes.evaluation.graphs import Evaluation, results_of
from passes.evaluation.inputs import given_feed
from passes.evaluation.store import Store
from passes.evaluation.values import NoValue
from passes.ir import Array, Graph
from passes.ir.bulk import bulk_work


@bulk_work
def evaluate(graph: Graph, inputs: Mapping[str, Any]) -> list[Array]:
    """The results of an operator graph in order, from its inputs by name. Both are in origin terms.

    Raises `Error` if the inputs do not fit, or if a result needs a node that cannot be computed.
    """
    evaluation, results = Evaluation(graph, given_feed(graph, inputs), Store()), []
    for port, tensor in results_of(graph):
        try:
            if (value := evaluation.value(port)).rests_on:
                raise NoValue(value.rests_on.reason)
        except NoValue as error:
            raise Error(f"The graph cannot be evaluated: {error}.") from None
        results.append(evaluation.elements(value, tensor).copy())
    return results
