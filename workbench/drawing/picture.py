"""One graph in one scene, as boxes and lines. The panes and the exports draw from this."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from passes import Graph, Node, NodeChange
from workbench.drawing import labels
from workbench.drawing.layout import LABEL_DROP, NODE_HEIGHT, Point
from workbench.drawing.scene import MAX_LABELLED_PORTS, Scene
from workbench.wording import shortened

CONTROL = -1
"""Stands for the port at either end of a control edge."""
_APPROACH = 22
_BOUNDARY_OPS = {
    "Data",
    "Const",
    "Constant",
    "NetOutput",
    "PlaceHolder",
    "End",
    "Output",
    "Scalar",
    "Workspace",
}


@dataclass(frozen=True, slots=True)
class Box:
    node: Node
    centre: Point
    width: float
    mark: str
    is_boundary: bool


@dataclass(frozen=True, slots=True)
class Line:
    source: int
    output: int
    target: int
    input: int
    points: tuple[Point, ...]
    """From the source's lower side to the target's upper side."""
    label: str
    mark: str


@dataclass(frozen=True, slots=True)
class Stub:
    """Stands for edges whose other end is far away."""

    node: int
    other: int
    incoming: bool
    centre: Point
    label: str


@dataclass
class Picture:
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    stubs: list[Stub] = field(default_factory=list)


def paint(scene: Scene, graph: Graph, nodes: Iterable[int], changes: Mapping[int, NodeChange]) -> Picture:
    """Those of `nodes` that the graph has, with the edges among them and stubs for their other edges."""
    picture = Picture()
    shown = {node.id: node for each in nodes if (node := graph.get(each))}
    labelled: set[tuple[int, int]] = set()
    for node in sorted(shown.values(), key=graph.place):
        change = changes.get(node.id)
        centre, width = scene.layout.positions[node.id], scene.widths[node.id]
        picture.boxes.append(
            Box(node, centre, width, change.mark if change else "", node.op in _BOUNDARY_OPS)
        )
        near = [
            edge
            for edge in _edges_into(node)
            if edge[0] in shown and (edge[0], node.id) not in scene.layout.stubs
        ]
        for edge, points in zip(near, _routes(scene, shown, node, near), strict=True):
            source, output, index = edge
            label = "" if output == CONTROL or (source, output) in labelled else _label(shown[source], output)
            labelled.add((source, output))
            picture.lines.append(
                Line(source, output, node.id, index, points, label, _edge_mark(edge, node, change))
            )
        picture.stubs += _stubs(scene, graph, shown, node)
    return picture


def _edges_into(node: Node) -> list[tuple[int, int, int]]:
    """Source, its output, and the input of this node."""
    data = [(port.node, port.output, index) for index, port in node.connected()]
    return data + [(source, CONTROL, CONTROL) for source in dict.fromkeys(node.control_inputs)]


def _edge_mark(edge: tuple[int, int, int], node: Node, change: NodeChange | None) -> str:
    if change is None:
        return ""
    is_before = change.after is None or (change.before is not None and _same_edges(node, change.before))
    other = change.after if is_before else change.before
    return "" if other and edge in _edges_into(other) else "removed" if is_before else "added"


def _same_edges(node: Node, other: Node) -> bool:
    return _edges_into(node) == _edges_into(other)


def _label(source: Node, output: int) -> str:
    return labels.output_label(source, output) if len(source.outputs) <= MAX_LABELLED_PORTS else ""


def _routes(
    scene: Scene, shown: Mapping[int, Node], target: Node, edges: list[tuple[int, int, int]]
) -> Iterator[tuple[Point, ...]]:
    x, y = scene.layout.positions[target.id]
    top, reach = y - NODE_HEIGHT / 2, scene.widths[target.id] / 2 - 12
    total, seen = Counter(source for source, _, _ in edges), Counter[int]()
    for source, output, _ in edges:
        start = _port_point(scene, shown[source], output)
        drop, bends = (start[0], start[1] + LABEL_DROP), scene.layout.bends.get((source, target.id), ())
        if bends and _is_clear(scene, shown, drop, (x, top)):
            bends = ()
        points = [start, drop, *bends]
        last_x, last_y = points[-1]
        turns_in = len(points) > 2 and top - last_y < _APPROACH and abs(last_x - x) <= reach
        # Each edge lands on the side that it comes from, and edges from one source side by side.
        shift = (points[-2][0] if turns_in else last_x) - x
        shift = shift / 5 + (seen[source] - (total[source] - 1) / 2) * 14
        landing = x + max(-reach, min(reach, shift))
        seen[source] += 1
        if turns_in:
            points[-1] = (landing, last_y)
        elif top - last_y > 3 * _APPROACH and abs(last_x - x) <= reach:
            points.append((last_x, top - _APPROACH))
        yield (*points, (landing, top))


def _is_clear(scene: Scene, shown: Iterable[int], start: Point, end: Point) -> bool:
    """Whether a steep edge can go straight, because what it was routed round is not in this graph."""
    if abs(end[0] - start[0]) > 2 * (end[1] - start[1]):
        return False
    left, right = sorted((start[0], end[0]))
    for node in shown:
        x, y = scene.layout.positions[node]
        if start[1] < y < end[1] and left - scene.widths[node] < x < right + scene.widths[node]:
            return False
    return True


def _port_point(scene: Scene, node: Node, output: int) -> Point:
    x, y = scene.layout.positions[node.id]
    width, ports = scene.widths[node.id], len(node.outputs)
    if output == CONTROL:
        x -= 14 if ports < 2 else width / 2 - 6
    elif ports > 1:
        x += (min(output, ports - 1) / ports - 0.5) * width + 10
    return x, y + NODE_HEIGHT / 2


def _stubs(scene: Scene, graph: Graph, shown: Mapping[int, Node], node: Node) -> Iterator[Stub]:
    far = defaultdict(list)
    for other in graph.predecessors(node):
        if other.id not in shown or (other.id, node.id) in scene.layout.stubs:
            far[True].append(other)
    for other in graph.successors(node):
        if other.id not in shown or (node.id, other.id) in scene.layout.stubs:
            far[False].append(other)
    x, y = scene.layout.positions[node.id]
    for incoming, others in far.items():
        name = shortened(others[0].name, 11) if len(others) == 1 else f"{len(others):,} nodes"
        centre = (x - scene.widths[node.id] / 2 + 20, y + (NODE_HEIGHT / 2 + 19) * (-1 if incoming else 1))
        yield Stub(node.id, others[0].id, incoming, centre, f"{'↑' if incoming else '↓'} {name}")
