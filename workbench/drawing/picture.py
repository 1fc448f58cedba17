"""Node drawings as boxes and lines. The panes and the exports draw from this."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from passes import Node
from workbench.drawing import labels
from workbench.drawing.layout import LABEL_DROP, NODE_HEIGHT, Point
from workbench.drawing.node_drawing import IncomingEdge, NodeDrawing, edges_into, port_point
from workbench.drawing.scene import MAX_LABELLED_PORTS, Scene
from workbench.wording import shortened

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


def paint(scene: Scene, drawings: Iterable[NodeDrawing]) -> Picture:
    picture = Picture()
    for drawing in drawings:
        node, mark = drawing.node, drawing.change.mark if drawing.change else ""
        centre, width = scene.layout.positions[node.id], scene.widths[node.id]
        picture.boxes.append(Box(node, centre, width, mark, node.op in _BOUNDARY_OPS))
        picture.lines += (
            Line(
                each.source.id,
                each.output,
                node.id,
                each.input,
                points,
                _label(each),
                _edge_mark(each, drawing),
            )
            for each, points in zip(drawing.incoming_edges, _routes(scene, drawing), strict=True)
        )
        picture.stubs += _stubs(scene, drawing)
    return picture


def _edge_mark(edge: IncomingEdge, drawing: NodeDrawing) -> str:
    if (change := drawing.change) is None:
        return ""
    is_before = change.after is None or (
        change.before is not None and edges_into(drawing.node) == edges_into(change.before)
    )
    other = change.after if is_before else change.before
    if other and (edge.source.id, edge.output, edge.input) in edges_into(other):
        return ""
    return "removed" if is_before else "added"


def _label(edge: IncomingEdge) -> str:
    has_room = len(edge.source.outputs) <= MAX_LABELLED_PORTS
    return labels.output_label(edge.source, edge.output) if edge.is_labelled and has_room else ""


def _routes(scene: Scene, drawing: NodeDrawing) -> Iterator[tuple[Point, ...]]:
    x, y = scene.layout.positions[drawing.node.id]
    top, reach = y - NODE_HEIGHT / 2, scene.widths[drawing.node.id] / 2 - 12
    total, seen = Counter(edge.source.id for edge in drawing.incoming_edges), Counter[int]()
    for edge in drawing.incoming_edges:
        source, start = edge.source.id, port_point(scene, edge.source, edge.output)
        points = [start, (start[0], start[1] + LABEL_DROP), *edge.bends]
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


def _stubs(scene: Scene, drawing: NodeDrawing) -> Iterator[Stub]:
    node = drawing.node.id
    x, y = scene.layout.positions[node]
    for incoming, others in ((True, drawing.far_sources), (False, drawing.far_targets)):
        if others:
            name = shortened(others[0].name, 11) if len(others) == 1 else f"{len(others):,} nodes"
            centre = (x - scene.widths[node] / 2 + 20, y + (NODE_HEIGHT / 2 + 19) * (-1 if incoming else 1))
            yield Stub(node, others[0].id, incoming, centre, f"{'↑' if incoming else '↓'} {name}")
