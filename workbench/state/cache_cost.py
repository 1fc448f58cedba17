"""How much of the cache a graph or a stage takes. The unit is the memory of one node."""

from collections.abc import Iterable

from passes import Constant, Graph, Node
from workbench.state.stage import TimelineStage

NODE_BYTES = 4096
CAPACITY = 2**31 // NODE_BYTES
HUGE_MODELS = 2
"""Those of a comparison. They stay even beyond the capacity, or they would be read again at every step."""


def of_graph(graph: Graph) -> int:
    return 100 + _of_nodes(graph) + _of_constants(graph.nodes)


def of_stage(stage: TimelineStage) -> int:
    """What it holds beyond its input: its changes, and if it comes from a file, a whole graph."""
    changes = [change for step in stage.steps for change in step.changes.values()]
    records = sum(2 + len(step.phases) for step in stage.steps) + len(stage.refusals) // 4
    if (graph := stage.loaded_graph) is not None:
        nodes, constants = _of_nodes(graph), _of_constants(graph.nodes)
    else:
        earlier = filter(None, (stage.before.get(each.node) for each in changes))
        nodes, constants = 0, _of_constants((each.node for each in changes), apart_from=earlier)
    return 10 + len(changes) + records + nodes + constants


def of_bytes(size: int) -> int:
    return 1 + size // NODE_BYTES


def _of_nodes(graph: Graph) -> int:
    return len(graph) + sum(len(node.kernel) for node in graph.nodes if node.kernel is not None)


def _of_constants(nodes: Iterable[Node], apart_from: Iterable[Node] = ()) -> int:
    """Elements that several nodes or steps share count once, and those that stay on disk not at all."""
    counted = _by_elements(apart_from)
    return (
        sum(each.held_bytes for key, each in _by_elements(nodes).items() if key not in counted) // NODE_BYTES
    )


def _by_elements(nodes: Iterable[Node]) -> dict[int, Constant]:
    return {
        id(each.fetch): each for node in nodes for each in node.attrs.values() if isinstance(each, Constant)
    }
