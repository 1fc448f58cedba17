"""Turn a ranked, connected graph into rows of vertices in which every link joins adjacent rows.

A vertex holds a node, or a stretch of a lane: room kept free for edges that pass the row. Edges that
stay in their lanes and change sides only between rows cannot cross a node, wherever the vertices go.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from workbench.drawing.layout.geometry import LANE_GAP, NODE_GAP, Edge
from workbench.drawing.layout.ranking import Ranking

# How hard a link pulls its two ends into one vertical line.
TRUNK_WEIGHT = 20
LANE_WEIGHT = 6
CHAIN_WEIGHT = 4
PLAIN_WEIGHT = 1


@dataclass(eq=False, slots=True)
class Vertex:
    """A place in a row. Its width includes the margins; `inputs` maps vertices above to link weights."""

    row: int
    width: float
    on_trunk: bool = False
    keeps_port_order: bool = False
    inputs: dict["Vertex", int] = field(default_factory=dict)
    x: float = 0
    y: float = 0


@dataclass(frozen=True)
class Layers:
    """The rows of one connected part, the vertex of each node, and the lane of each edge that has one."""

    rows: list[list[Vertex]]
    nodes: dict[int, Vertex]
    lanes: dict[Edge, list[Vertex]]


def build_layers(widths: Mapping[int, float], edges: Sequence[Edge], ranking: Ranking) -> Layers:
    """Make the vertices of a connected part. Edges from one source share a lane for as long as they can."""
    top = min(ranking.rows[node] for node in widths)
    nodes = {
        node: Vertex(ranking.rows[node] - top, width + NODE_GAP, node in ranking.trunk)
        for node, width in widths.items()
    }
    vertices = list(nodes.values())
    lanes: dict[Edge, list[Vertex]] = {}
    shared: dict[Vertex, list[Vertex]] = {}
    leaving, entering = (Counter(edge[end] for edge in edges) for end in (0, 1))
    for edge in edges:
        source, target = nodes[edge[0]], nodes[edge[1]]
        if target.row == source.row + 1:
            weight = CHAIN_WEIGHT if leaving[edge[0]] == entering[edge[1]] == 1 else PLAIN_WEIGHT
            target.inputs[source] = TRUNK_WEIGHT if source.on_trunk and target.on_trunk else weight
        elif target.row > source.row:
            lanes[edge] = _lane_down(source, target, shared.setdefault(source, []))
        else:
            lanes[edge] = _lane_up(source, target)
    vertices += dict.fromkeys(vertex for lane in lanes.values() for vertex in lane)

    rows: list[list[Vertex]] = [[] for _ in range(max(vertex.row for vertex in vertices) + 1)]
    for vertex in vertices:
        rows[vertex.row].append(vertex)
    _order_by_ports(rows)
    _mark_free_port_orders(rows)
    return Layers(rows, nodes, lanes)


def _lane_down(source: Vertex, target: Vertex, lane: list[Vertex]) -> list[Vertex]:
    """Lengthen the source's lane as far as the target needs, and return the part that it uses."""
    length = target.row - source.row - 1
    while len(lane) < length:
        above, weight = (lane[-1], LANE_WEIGHT) if lane else (source, PLAIN_WEIGHT)
        lane.append(Vertex(above.row + 1, LANE_GAP, inputs={above: weight}))
    target.inputs[lane[length - 1]] = PLAIN_WEIGHT
    return lane[:length]


def _lane_up(source: Vertex, target: Vertex) -> list[Vertex]:
    """An upward edge leaves below its source and arrives above its target, so it passes both rows."""
    lane = [Vertex(row, LANE_GAP) for row in range(target.row, source.row + 1)]
    for above, below in pairwise(lane):
        below.inputs[above] = LANE_WEIGHT
    # No edge is drawn along these two links: they keep the lane near both ends.
    lane[1].inputs[target] = PLAIN_WEIGHT
    source.inputs[lane[-2]] = PLAIN_WEIGHT
    return lane


def _order_by_ports(rows: list[list[Vertex]]) -> None:
    """Sort each row as the row below asks for it, which also makes repeated blocks look alike."""
    for index in reversed(range(len(rows) - 1)):
        wanted = [above for vertex in rows[index + 1] for above in vertex.inputs]
        rows[index] = list(dict.fromkeys(wanted + rows[index]))


def _mark_free_port_orders(rows: Sequence[Sequence[Vertex]]) -> None:
    """Port order costs no crossing where all inputs but one are trees that feed nothing else."""
    uses = Counter(above for row in rows for vertex in row for above in vertex.inputs)
    private: set[Vertex] = set()
    for row in rows:
        for vertex in row:
            entangled = sum(above not in private for above in vertex.inputs)
            vertex.keeps_port_order = len(vertex.inputs) > 1 and entangled <= 1
            if not entangled and uses[vertex] == 1:
                private.add(vertex)
