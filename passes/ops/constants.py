"""Finds the constant that feeds an input."""

from passes.ir import ROOT, Array, Constant, Graph, Node
from passes.ops.structure import is_call

CONSTANT_OPS = ("Const", "Constant")
PARENT_INDEX = "_parent_node_index"
CAPTURED = "_captured"
"""Marks a subgraph's Data node that stands for a value which an ONNX body reads from outside."""

MAX_VALUE_ELEMENTS = 4096
"""A larger constant is a weight: it decides no shape, and is not fetched."""
_PASS_INPUTS_ON = ("If", "StatelessIf", "Case", "StatelessCase")
_WHILE_OPS = ("While", "StatelessWhile")


def parameters_of(graph: Graph, scope: str) -> list[Node]:
    """The inputs of a subgraph, without those that it captures from outside."""
    return [node for node in graph.nodes_in(scope) if node.op == "Data" and not node.attrs.get(CAPTURED)]


def constant_of(graph: Graph, node: Node, index: int) -> Constant | None:
    """The constant on an input, also seen through a subgraph's Data node unless a loop varies it."""
    producer = constant_node(graph, node, index)
    value = producer.attrs.get("value") if producer else None
    return value if isinstance(value, Constant) else None


def small_array(constant: Constant | None, most: int = MAX_VALUE_ELEMENTS) -> Array | None:
    """The elements, if they are known and few."""
    return constant.array() if constant and constant.size <= most else None


def constant_node(graph: Graph, node: Node, index: int) -> Node | None:
    producer = graph.producer(node, index)
    passed = set()
    while producer is not None and producer.op == "Data" and producer.id not in passed:
        passed.add(producer.id)
        producer = _outer_producer(graph, producer)
    return producer if producer and producer.op in CONSTANT_OPS else None


def _outer_producer(graph: Graph, data: Node) -> Node | None:
    index = data.attrs.get(PARENT_INDEX)
    if data.scope == ROOT or not isinstance(index, int) or index < 0:
        return None
    callers = graph.callers(data.scope)
    if len(callers) != 1:
        return None
    caller = callers[0]
    is_steady = (
        caller.op in _PASS_INPUTS_ON
        or is_call(caller)
        or data.attrs.get(CAPTURED)
        or (caller.op in _WHILE_OPS and _body_returns_unchanged(graph, caller, index))
    )
    return graph.producer(caller, index) if is_steady else None


def _body_returns_unchanged(graph: Graph, loop: Node, index: int) -> bool:
    sinks = [node for node in graph.nodes_in(loop.subgraphs[-1]) if node.op == "NetOutput"]
    returned = graph.producer(sinks[0], index) if sinks else None
    return returned is not None and returned.op == "Data" and returned.attrs.get(PARENT_INDEX) == index
