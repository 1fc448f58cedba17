"""An operator graph running on one feed. A node is computed when its value is first asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from math import prod

import numpy as np

from passes import ops
from passes._support.cancelling import checkpoint
from passes.evaluation import control_flow, nodes
from passes.evaluation.inputs import Feed, broken_guards, carried_feed
from passes.evaluation.store import Store
from passes.evaluation.values import NoValue, Stored, Value
from passes.ir import ROOT, UNKNOWN_RANK, Array, Graph, Input, Node, NodeId, Port, Tensor, dtypes
from passes.ir.id_map import IdMap
from passes.ops.constants import PARENT_INDEX, parameters_of
from passes.ops.kernel.nested import SYMBOLS

SINKS = ("NetOutput", "End")
Outputs = tuple[Value, ...] | NoValue
_Runs = dict[NodeId, list[tuple[Value, ...]]]
_ANY = Tensor.plain(dtypes.UNDEFINED, UNKNOWN_RANK)
_MAX_CALL_DEPTH = 50


class Evaluation:
    """With `unlike_weights`, matrices and filters whose elements are all equal get seeded ones."""

    def __init__(self, graph: Graph, feed: Feed, store: Store, *, unlike_weights: bool = False) -> None:
        self.graph, self.feed, self.store = graph, feed, store
        self.unlike_weights = unlike_weights
        self._outputs: IdMap[Outputs] = IdMap.of({})
        self._inner_runs: IdMap[_Runs] = IdMap.of({})
        """For each node of the root that calls subgraphs: the outputs of the nodes inside, in every run."""
        self._unread: Counter[NodeId] | None = Counter()
        """How many edges from each node are still to be read. Only a whole run knows that."""

    def after(self, graph: Graph, changed: Iterable[NodeId]) -> "Evaluation":
        """That of an edited graph, which keeps the values of all that lies above or beside the edit."""
        other = copy(self)
        other.graph, other._unread = graph, None
        due = [root for key in changed for each in (self.graph, graph) for root in roots_of(each, key)]
        while due:
            if other._outputs.get(key := due.pop()) is not None:
                other._outputs = other._outputs.discard(key)
                due += (use.node for use in self.graph.uses(key))
        return other

    def beside(self, graph: Graph) -> "Evaluation":
        """That of any other graph on the same inputs."""
        feed = carried_feed(self.feed, graph)
        return Evaluation(graph, feed, self.store, unlike_weights=self.unlike_weights)

    def outputs(self, node: NodeId) -> tuple[Value, ...]:
        """Of a node of the root. Raises `NoValue`."""

        def settle(each: Node, inputs: Sequence[Value | None] | NoValue) -> None:
            runs: _Runs = {}
            outputs = self._compute(each, inputs, runs, 0)
            self._outputs = self._outputs.insert(each.id, outputs)
            if each.subgraphs:
                self._inner_runs = self._inner_runs.insert(each.id, runs)
            self._release_inputs(each)

        return _demand(self.graph, node, lambda key: self._outputs.get(key), settle)

    def _release_inputs(self, node: Node) -> None:
        """What has no reader left makes way first. By age alone, a long skip connection would."""
        if self._unread is None:
            return
        self._unread[node.id] = len(self.graph.uses(node))
        for _, source in node.connected():
            self._unread[source.node] -= 1
            if not self._unread[source.node] and isinstance(values := self._outputs.get(source.node), tuple):
                self.store.release(values)

    @property
    def computed_elements(self) -> int:
        """Of the tensors of the root that have been computed from the inputs so far."""
        known = (self._outputs.get(node.id) for node in self.graph.nodes_in())
        values = (value for each in known if isinstance(each, tuple) for value in each)
        return sum(prod(each.origin_shape) for each in values if each.varies)

    def value(self, port: Port) -> Value:
        return _pick(self.graph, self.outputs(port.node), port)

    def runs_of(self, node: Node) -> list[tuple[Value, ...]]:
        """A node's outputs each time that it runs: once in the root, any number of times in a subgraph."""
        if node.scope == ROOT:
            return [self.outputs(node.id)]
        runs: list[tuple[Value, ...]] = []
        for root in roots_of(self.graph, node.id):
            self.outputs(root)
            runs += (self._inner_runs.get(root) or {}).get(node.id, ())
        return runs

    def elements(self, value: Value, described: Tensor | None) -> Array:
        """In origin terms, as one end of an edge describes them."""
        return self.store.read(value).unpacked(described)

    def _compute(
        self, node: Node, inputs: Sequence[Value | None] | NoValue, runs: _Runs, depth: int
    ) -> Outputs:
        checkpoint()
        try:
            if (fed := self.feed.arrays.get(node.id)) is not None:
                return fed if isinstance(fed, NoValue) else nodes.input_value(self.store, node, fed)
            if isinstance(inputs, NoValue):
                return inputs
            if node.subgraphs and depth < _MAX_CALL_DEPTH:
                with suppress(ops.Unsupported):
                    return tuple(control_flow.run(_Caller(self, node, runs, depth + 1), node, inputs))
                runs.clear()
            if SYMBOLS in node.attrs:
                self._require_guards(node)
            outputs = nodes.outputs_of(self.store, self.graph, node, inputs)
            if self.unlike_weights:
                return tuple(nodes.unlike_weights(self.store, each) for each in outputs)
            return outputs
        except NoValue as error:
            return error.with_traceback(None)

    def _require_guards(self, node: Node) -> None:
        """That a dim is not 1, or not another dim, never makes a kernel's strides what they are."""
        for guard in broken_guards(self.graph, self.feed.sizes):
            if guard.relation != "!=":
                raise NoValue(
                    f"the kernel of {node.name} was made for sizes where {guard}; give such inputs, or "
                    "other hints to infer-symbolic"
                )


class _Caller:
    """Runs the subgraphs of one node."""

    def __init__(self, evaluation: Evaluation, node: Node, runs: _Runs, depth: int) -> None:
        self._evaluation, self._node, self._runs, self._depth = evaluation, node, runs, depth
        self._graph, self._store = evaluation.graph, evaluation.store

    def call(self, scope: str, arguments: control_flow.Arguments) -> list[Value]:
        known: dict[NodeId, Outputs] = {}

        def settle(node: Node, inputs: Sequence[Value | None] | NoValue) -> None:
            index = node.attrs.get(PARENT_INDEX, -1) if node.op == "Data" else -1
            if index in range(len(arguments)) and (argument := arguments[index]):
                outputs: Outputs = (argument,)
            else:
                outputs = self._evaluation._compute(node, inputs, self._runs, self._depth)
            known[node.id] = outputs
            if not isinstance(outputs, NoValue):
                self._runs.setdefault(node.id, []).append(outputs)

        sinks = [node for node in self._graph.nodes_in(scope) if node.op == "NetOutput"]
        results = [(sink.inputs[index].tensor, port) for sink in sinks for index, port in sink.connected()]
        # A dump may list the results of a subgraph in another order than its caller has them.
        if all(tensor and PARENT_INDEX in tensor.attrs for tensor, _ in results):
            results.sort(key=lambda result: result[0].attrs[PARENT_INDEX] if result[0] else 0)
        self._runs.update({sink.id: [()] for sink in sinks})
        graph = self._graph
        return [_pick(graph, _demand(graph, port.node, known.get, settle), port) for _, port in results]

    def read(self, value: Value) -> Array:
        return self._store.read(value).array

    def constant(self, elements: object, dtype: str) -> Value:
        array = np.asarray(elements, dtype)
        node = Node(self._node.id, self._node.name, "Const", outputs=(Tensor.plain(dtype, array.shape),))
        return self._store.derive(node, (elements, dtype), lambda *_: [Stored(array, array.shape)])[0]

    def apply(self, op: str, inputs: Sequence[Value], outputs: int, **attrs: object) -> tuple[Value, ...]:
        ports = tuple(Input(each.node.port(each.output), _ANY) for each in inputs)
        node = Node(self._node.id, self._node.name, op, ports, (_ANY,) * outputs, attrs=attrs)
        return nodes.outputs_of(self._store, self._graph, node, inputs)

    def own_inputs(self, scope: str) -> int:
        return len(parameters_of(self._graph, scope))


def _demand(
    graph: Graph,
    target: NodeId,
    known: Callable[[NodeId], Outputs | None],
    settle: Callable[[Node, Sequence[Value | None] | NoValue], None],
) -> tuple[Value, ...]:
    """Settles a node after all that it reads. A graph can be too deep for recursion."""
    stack, entered = [target], set()
    while (outputs := known(target)) is None:
        node = graph.node(stack[-1])
        if known(node.id) is not None:
            stack.pop()
        elif not (due := [port.node for _, port in node.connected() if known(port.node) is None]):
            settle(node, _arriving(graph, node, known))
        elif node.id in entered:
            settle(node, NoValue(f"{node.name} is on a cycle"))
        else:
            entered.add(node.id)
            stack += reversed(due)
    if isinstance(outputs, NoValue):
        raise NoValue(str(outputs), outputs.guess)
    return outputs


def _arriving(
    graph: Graph, node: Node, known: Callable[[NodeId], Outputs | None]
) -> list[Value | None] | NoValue:
    try:
        return [port and _pick(graph, known(port.node) or (), port) for port, _ in node.inputs]
    except NoValue as error:
        return error.with_traceback(None)


def _pick(graph: Graph, outputs: Outputs, port: Port) -> Value:
    if isinstance(outputs, NoValue):
        raise NoValue(str(outputs), outputs.guess)
    if port.output >= len(outputs):
        raise NoValue(f"{graph.node(port.node).name} has no output {port.output}")
    return outputs[port.output]


def roots_of(graph: Graph, key: NodeId) -> Iterator[NodeId]:
    """The node itself if it is in the root, and otherwise the nodes of the root that run it."""
    due, seen = [node] if (node := graph.get(key)) else [], set()
    while due:
        if (node := due.pop()).scope == ROOT:
            yield node.id
        elif node.scope not in seen:
            seen.add(node.scope)
            due += graph.callers(node.scope)


def results_of(graph: Graph) -> list[tuple[Port, Tensor | None]]:
    """What the graph's sinks read, in order, or without a sink the outputs that nothing reads."""
    nodes = graph.nodes_in()
    if sinks := [node for node in nodes if node.op in SINKS]:
        return [(port, tensor) for sink in sinks for port, tensor in sink.inputs if port]
    ends = (node for node in nodes if not graph.uses(node))
    return [(node.port(index), tensor) for node in ends for index, tensor in enumerate(node.tensors)]
