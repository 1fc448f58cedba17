"""A reference interpreter for operator graphs. Every value is held as its edge stores it, really packed."""

from collections.abc import Callable, Container, Mapping
from math import prod

import numpy as np

from passes import ops
from passes._support.cancelling import checkpoint
from passes._support.errors import Error
from passes.ir import Array, Graph, Node, NodeId, Port, Tensor, is_known
from passes.ops import stored

ELEMENT_LIMIT = 20_000_000
"""How many elements, over all of its tensors, one evaluation may hold by default."""
_MOST_SIZES = 64
"""No list of sizes or axes is longer, so a larger input decides no shape."""

Supplier = Callable[[Node, int], Array]
"""Gives the stored value on an input of a node, where the producer is not to be computed."""


class NoValue(Error):
    """The graph may be right, but a rule or a value is lacking, or it is too large."""


class Contradiction(NoValue):
    """A node's inputs or attributes do not fit its op."""


class Budget:
    """Counts elements before they are made."""

    def __init__(self, limit: int = ELEMENT_LIMIT) -> None:
        self.spent = 0
        self._limit = limit

    def spend(self, elements: int) -> None:
        self.spent += elements
        if self.spent > self._limit:
            raise NoValue(f"evaluating it takes more than {self._limit:,} elements")


class Interpreter:
    """Computes the nodes of a region on demand, each once."""

    def __init__(self, graph: Graph, region: Container[NodeId], supply: Supplier, budget: Budget) -> None:
        self._graph = graph
        self._region = region
        self._supply = supply
        self._budget = budget
        self._results: dict[NodeId, list[Array]] = {}

    def arriving(self, reader: Node, index: int) -> Array:
        """What arrives on an input, as its producer stores it."""
        if (source := reader.source(index)) is None:
            raise Contradiction(f"input {index} of {reader.name} is not connected")
        return self.output(source) if source.node in self._region else self._supply(reader, index)

    def output(self, port: Port) -> Array:
        self._compute_with_ancestors(port.node)
        if port.output >= len(results := self._results[port.node]):
            raise Contradiction(f"{self._graph.node(port.node).name} has no output {port.output}")
        return results[port.output]

    def _compute_with_ancestors(self, target: NodeId) -> None:
        stack, entered = [target], set()
        while stack:
            node = self._graph.node(stack[-1])
            sources = (source.node for _, source in node.connected())
            waiting = [each for each in sources if each in self._region and each not in self._results]
            if waiting and node.id in entered:
                raise NoValue(f"{node.name} is on a cycle")
            entered.add(node.id)
            stack += waiting
            if not waiting and stack.pop() not in self._results:
                self._results[node.id] = self._compute(node)

    def _compute(self, node: Node) -> list[Array]:
        checkpoint()
        if not has_evaluation(node):
            raise NoValue(f"there is no evaluation for the op {node.op} of {node.name}")
        inputs = [each.source and self.arriving(node, index) for index, each in enumerate(node.inputs)]
        try:
            self._budget.spend(_elements_to_come(node, inputs))
            return ops.evaluate(node, inputs)
        except ops.Invalid as error:
            raise Contradiction(f"at {node.name}, {error}") from None
        except ops.Unsupported as error:
            raise NoValue(f"at {node.name}, {error}") from None


def has_evaluation(node: Node) -> bool:
    return ops.evaluation.get(node.op) is not None and not node.subgraphs


def in_origin_terms(value: Array, tensor: Tensor | None) -> Array:
    """A stored value as one end of an edge means it, or as it lies if its order is not established."""
    if tensor is None:
        return value
    try:
        return stored.to_origin(value, tensor)
    except (Error, ops.Unsupported, ValueError):
        return stored.fitted(value, tensor.shape)


def run(graph: Graph, inputs: Mapping[str, Array], limit: int = ELEMENT_LIMIT) -> list[Array]:
    """A whole graph's results from the values of its Data nodes by name, both in origin terms."""

    def supply(reader: Node, index: int) -> Array:
        if (constant := ops.constant_of(graph, reader, index)) and (value := constant.array()) is not None:
            return value
        if (producer := graph.producer(reader, index)) is None or producer.name not in inputs:
            raise NoValue(f"there is no value for input {index} of {reader.name}")
        return stored.from_origin(np.asarray(inputs[producer.name]), producer.tensors[0])

    computed = {node.id for node in graph.nodes if any(node.connected())}
    interpreter = Interpreter(graph, computed, supply, Budget(limit))
    return [
        in_origin_terms(interpreter.arriving(sink, index), sink.inputs[index].tensor)
        for sink in graph.nodes_in()
        if sink.op == "NetOutput"
        for index, _ in sink.connected()
    ]


def _elements_to_come(node: Node, inputs: list[Array | None]) -> int:
    """As the shape rule foresees them, since a description may be open or wrong."""
    declared = sum(prod(each.shape) for each in node.tensors if is_known(each.shape))
    small = [each if each is not None and each.size <= _MOST_SIZES else None for each in inputs]
    try:
        shapes = [each.shape or () for each in ops.infer(ops.sized_by(node, inputs), small)]
    except (ops.Unsupported, ops.Invalid):
        return declared
    return max(declared, sum(abs(int(prod(shape))) for shape in shapes))
