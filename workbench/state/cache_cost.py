"""How much of the cache a graph or a stage takes. The unit is the memory of one node."""

from collections.abc import Iterable

from passes import Constant, Graph, Node
from workbench.state.stage import TimelineStage

NODE_BYTES = 4096
CAPACITY = 2**31 // NODE_BYTES

# Elements are fetched only on demand, so a huge model's are seldom all in memory. Counted in full,
# they would leave no room for its stages or a model to compare it with, and it would be read at every step.
_MOST_FOR_A_GRAPHS_CONSTANTS = CAPACITY // 4
_MOST_FOR_A_STAGES_CONSTANTS = CAPACITY // 32
_ELEMENT_BYTES = 4


def of_graph(graph: Graph) -> int:
    return 100 + _of_nodes(graph) + min(_of_constants(graph.nodes), _MOST_FOR_A_GRAPHS_CONSTANTS)


def of_stage(stage: TimelineStage) -> int:
    """What it holds beyond its input: its changes, and if it comes from a file, a whole graph."""
    changes = [change for step in stage.steps for change in step.changes.values()]
    records = sum(2 + len(step.phases) for step in stage.steps) + len(stage.refusals) // 4
    if (graph := stage.loaded_graph) is not None:
        nodes, constants = _of_nodes(graph), _of_constants(graph.nodes)
    else:
        nodes, constants = 0, _of_constants(each.node for each in changes if each.before is None)
    return 10 + len(changes) + records + nodes + min(constants, _MOST_FOR_A_STAGES_CONSTANTS)


def of_bytes(size: int) -> int:
    return 1 + size // NODE_BYTES


def _of_nodes(graph: Graph) -> int:
    return len(graph) + sum(len(node.kernel) for node in graph.nodes if node.kernel is not None)


def _of_constants(nodes: Iterable[Node]) -> int:
    constants = (each for node in nodes for each in node.attrs.values() if isinstance(each, Constant))
    return sum(max(each.size, 0) for each in constants if each.fetch) * _ELEMENT_BYTES // NODE_BYTES
