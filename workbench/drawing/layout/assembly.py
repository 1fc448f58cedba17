"""The whole layout, from nodes and edges to positions and bends."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from workbench.drawing.layout.dot import arrange_with_dot
from workbench.drawing.layout.geometry import ROOMY, STUB_ROOM, Edge, Point, Spacing
from workbench.drawing.layout.layers import Layers, build_layers
from workbench.drawing.layout.packing import pack
from workbench.drawing.layout.pieces import cut
from workbench.drawing.layout.ranking import Ranking, components, rank
from workbench.drawing.layout.routing import route, stack, straighten
from workbench.drawing.layout.simple import arrange_simply

# An edge that spans more rows than this is too long to follow by eye, and would stall dot.
LONGEST_SPAN = 30
MANY_LONG_EDGES = 3
# A lane takes a vertex in each row that it passes. More than this are a thicket, and most of dot's work.
LANE_VERTICES_PER_NODE = 4
LANE_VERTICES_ALWAYS_ALLOWED = 1000


@dataclass(frozen=True)
class GraphLayout:
    """A drawing, in pixels with y growing downward.

    An edge runs from the bottom of its source straight down for the label's drop, then through its
    bends, if it has any, to the top of its target. That line crosses no node. Self-loops are not routed.
    """

    positions: Mapping[int, Point]  # node centres
    bends: Mapping[Edge, tuple[Point, ...]]
    stubs: frozenset[Edge]  # long edges left out, to be drawn as labelled stubs
    simplified: bool  # some or all of the graph was too much for dot, and is arranged more plainly


def lay_out(
    widths: Mapping[int, float],
    edges: Sequence[Edge],
    spacing: Spacing = ROOMY,
    *,
    seconds: float = 20,
    checkpoint: Callable[[], None] = lambda: None,
) -> GraphLayout:
    """Lay a graph out from top to bottom, giving dot at most `seconds`.

    `widths` names the nodes in list order. `edges` are (source, target) pairs of those nodes, listed for
    each target in port order; duplicates, self-loops and cycles are fine. Unless time runs out, the
    same input gives the same layout. `checkpoint` is called now and then, and may raise to abandon the work.
    """
    distinct = [(source, target) for source, target in dict.fromkeys(edges) if source != target]
    ranking = rank(list(widths), distinct)
    stubs = _stubs(distinct, ranking)
    checkpoint()
    with_stubs = {node for edge in stubs for node in edge}
    widths = {node: width + 2 * STUB_ROOM * (node in with_stubs) for node, width in widths.items()}
    parts = _split(widths, [edge for edge in distinct if edge not in stubs], ranking)
    checkpoint()
    simplified = _arrange([layers for layers, _ in parts], seconds, checkpoint)
    for layers, _ in parts:
        stack(layers.rows, spacing)

    positions: dict[int, Point] = {}
    bends: dict[Edge, tuple[Point, ...]] = {}
    for (layers, part_edges), (dx, dy) in zip(
        parts, pack([layers for layers, _ in parts], spacing), strict=True
    ):
        for node, vertex in layers.nodes.items():
            positions[node] = (vertex.x + dx, vertex.y + dy)
        for edge in part_edges:
            checkpoint()
            if points := route(
                layers.nodes[edge[0]], layers.lanes.get(edge, ()), layers.nodes[edge[1]], spacing
            ):
                bends[edge] = tuple((x + dx, y + dy) for x, y in points)
    return GraphLayout({node: positions[node] for node in widths}, bends, stubs, simplified)


def _stubs(edges: Sequence[Edge], ranking: Ranking) -> frozenset[Edge]:
    """A side input with many long edges, such as a mask, loses its short ones too: it is in no one block."""
    spans = {edge: abs(ranking.rows[edge[1]] - ranking.rows[edge[0]]) for edge in edges}
    long = {edge for edge in edges if spans[edge] > LONGEST_SPAN}
    far_readers = Counter(source for source, _ in long if source not in ranking.trunk)
    lines = {
        edge: spans[edge] for edge in edges if edge not in long and far_readers[edge[0]] < MANY_LONG_EDGES
    }
    longest = _affordable_span(lines, len(ranking.rows))
    return frozenset(edge for edge in edges if edge not in lines or spans[edge] > longest)


def _affordable_span(spans: Mapping[Edge, int], nodes: int) -> int:
    """The longest span up to which all edges can have lanes. Those from one source share a lane."""
    allowed = max(LANE_VERTICES_ALWAYS_ALLOWED, LANE_VERTICES_PER_NODE * nodes)
    lanes: dict[int, int] = {}
    for (source, _), span in sorted(spans.items(), key=lambda each: each[1]):
        allowed -= span - lanes.get(source, 1)
        lanes[source] = span
        if allowed < 0:
            return span - 1
    return LONGEST_SPAN


def _split(
    widths: Mapping[int, float], edges: Sequence[Edge], ranking: Ranking
) -> list[tuple[Layers, list[Edge]]]:
    """The layers and the edges of each connected part."""
    parts = components(list(widths), edges)
    part_of = {node: index for index, part in enumerate(parts) for node in part}
    edges_by_part: list[list[Edge]] = [[] for _ in parts]
    for edge in edges:
        edges_by_part[part_of[edge[0]]].append(edge)
    return [
        (build_layers({node: widths[node] for node in part}, part_edges, ranking), part_edges)
        for part, part_edges in zip(parts, edges_by_part, strict=True)
    ]


def _arrange(parts: Sequence[Layers], seconds: float, checkpoint: Callable[[], None]) -> bool:
    """Give every vertex its x, arranging equal pieces once. Return whether dot left any undone."""
    # A plain chain is right as it stands, with every x at 0.
    branching = [part for part in parts if any(len(row) > 1 for row in part.rows)]
    pieces = [(piece, piece.graph()) for part in branching for piece in cut(part.rows)]
    graphs = dict.fromkeys(graph for _, graph in pieces)
    arranged = arrange_with_dot(graphs, seconds, checkpoint)
    undone = [graph for graph in graphs if graph not in arranged]
    for graph in undone:
        checkpoint()
        arranged[graph] = arrange_simply(graph)
    for piece, graph in pieces:
        piece.place(arranged[graph])
    for part in branching:
        straighten(part.rows)
    return bool(undone)
