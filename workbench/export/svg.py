"""Before and after, side by side, as one SVG file."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from passes import Graph
from passes._support.wording import count
from workbench.drawing import labels
from workbench.drawing.frames import WINDOW
from workbench.drawing.layout import NODE_HEIGHT, Point
from workbench.drawing.node_drawing import node_drawings
from workbench.drawing.picture import Picture, paint
from workbench.drawing.projection import anchor_of, projection_of
from workbench.export.markup import text
from workbench.export.shapes import STUB_HEIGHT, STUB_WIDTH, shapes, words
from workbench.export.static import drawing_styles
from workbench.state.page_state import PageState
from workbench.ui.axes import COLOURS, kernel_colour
from workbench.wording import shortened, size

_MARGIN = 14
_LINE = 18
_NARROWEST_PANE = 380
_PROSE_CHARACTER = 7.0
_SHOWN_FINDINGS = 5


@dataclass(frozen=True)
class _Extent:
    left: float
    top: float
    width: float
    height: float


def draw(state: PageState, theme: str = "light") -> str:
    """The SVG text. A large graph is cut down to the nodes around the node of interest."""
    projection, pair = projection_of(state), state.pair
    scene = projection.scene
    subject = projection.collapsed.shown_as(state.of_interest.id) if state.of_interest else None
    window, _ = scene.nearest(anchor_of(scene, subject), WINDOW)
    graphs = {"Before": pair.before, "After": pair.after}
    pictures = [
        paint(scene, node_drawings(scene, graph, window, projection.changes).values())
        for graph in (projection.before, projection.after)
    ]
    extent = _extent(pictures)
    legends = [
        list(_legend(state, side, graph, picture))
        for (side, graph), picture in zip(graphs.items(), pictures, strict=True)
    ]
    legend_height = _LINE * max(map(len, legends)) + _MARGIN
    pane_width = max(extent.width + 2 * _MARGIN, _NARROWEST_PANE)
    pane_height = legend_height + extent.height + _MARGIN
    width = 2 * pane_width + 3 * _MARGIN
    description = list(_description(state, int((width - 2 * _MARGIN) / _PROSE_CHARACTER)))
    top = _LINE * len(description) + 1.5 * _MARGIN
    shift = ((pane_width - extent.width) / 2 - extent.left, legend_height - extent.top)
    panes = [
        _moved(
            (_MARGIN + index * (pane_width + _MARGIN), top),
            f'<rect class="frame" width="{pane_width:.0f}" height="{pane_height:.0f}" rx="8"/>'
            + _lines(legend)
            + _moved(shift, "\n".join(shapes(picture).values())),
        )
        for index, (legend, picture) in enumerate(zip(legends, pictures, strict=True))
    ]
    height = top + pane_height + _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="drawing" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}">\n<title>{text(pair.title)}</title>\n'
        f"<style>{_styles(theme)}</style>\n"
        f'<rect class="ground" width="100%" height="100%"/>\n{_lines(description)}\n{"".join(panes)}</svg>\n'
    )


def _styles(theme: str) -> str:
    return re.sub(r"\s+", " ", drawing_styles(theme))


def _moved(to: Point, content: str) -> str:
    return f'<g transform="translate({to[0]:.0f} {to[1]:.0f})">{content}</g>\n'


def _lines(lines: list[tuple[str, str]]) -> str:
    return "".join(
        words(kind, (_MARGIN, 6 + _LINE * row), content) for row, (kind, content) in enumerate(lines, 1)
    )


def _description(state: PageState, characters: int) -> Iterator[tuple[str, str]]:
    pair = state.pair
    yield "heading", shortened(pair.title, characters * 4 // 5)
    paragraphs = [
        ("prose", pair.summary),
        *([("prose error", str(pair.failure))] if pair.failure else []),
        *((f"prose {each.severity}", str(each)) for each in pair.findings[:_SHOWN_FINDINGS]),
    ]
    if (more := len(pair.findings) - _SHOWN_FINDINGS) > 0:
        paragraphs.append(("prose", f"… and {count(more, 'more finding')}."))
    for kind, paragraph in paragraphs:
        yield from ((kind, line) for line in textwrap.wrap(paragraph, characters))


def _legend(state: PageState, side: str, graph: Graph, picture: Picture) -> Iterator[tuple[str, str]]:
    part = f"{len(picture.boxes):,} of " if len(picture.boxes) < len(graph) else ""
    yield "side", f"{side} · {part}{count(len(graph), 'node')}"
    for index, axis in enumerate(graph.axes):
        colour = kernel_colour(graph, index, state.timeline.input) % COLOURS
        yield f"loop loop-{colour}", shortened(f"{axis.name}: {size(axis.size)}", 52)


def _extent(pictures: list[Picture]) -> _Extent:
    points = [point for picture in pictures for point in _corners(picture)] or [(0, 0)]
    xs, ys = zip(*points, strict=True)
    return _Extent(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def _corners(picture: Picture) -> Iterator[Point]:
    for box in picture.boxes:
        x, y = box.centre
        yield from ((x - box.width / 2, y - NODE_HEIGHT / 2), (x + box.width / 2, y + NODE_HEIGHT / 2))
    for line in picture.lines:
        (x, y), longest = line.points[0], max(map(len, line.label.splitlines()), default=0)
        yield from (*line.points, (x + 7 + longest * labels.CHARACTER_WIDTH, y))
    for stub in picture.stubs:
        x, y = stub.centre
        yield from ((x - STUB_WIDTH / 2, y - STUB_HEIGHT / 2), (x + STUB_WIDTH / 2, y + STUB_HEIGHT / 2))
