"""Before and after, side by side, as one SVG file."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from passes import Graph
from passes._support.wording import count
from workbench.drawing.box_sizes import LABEL_INSET
from workbench.drawing.frames import WINDOW, outline_kinds
from workbench.drawing.framing import Framing, framing
from workbench.drawing.inference import letters_of
from workbench.drawing.labels import mono_width
from workbench.drawing.layout import Point
from workbench.drawing.picture import Picture, paint
from workbench.drawing.projection import Projection, projection_of
from workbench.drawing.view_options import PANE_NAMES
from workbench.export.markup import text
from workbench.export.shapes import outline, shapes, words
from workbench.export.static import drawing_styles
from workbench.panels.compare import recorded_stages
from workbench.state.page_state import PageState
from workbench.ui.axes import COLOURS, kernel_colour
from workbench.wording import shortened, size

_MARGIN = 14
_LINE = 18
_NARROWEST_PANE = 380
_PROSE_CHARACTER = 7.0
_SHOWN_FINDINGS = 5
_TALLEST_WHOLE = 2400
_TALLEST_STEP = 1200
_LEAST_CUT = 700


@dataclass(frozen=True)
class _Extent:
    left: float
    top: float
    width: float
    height: float


def draw(state: PageState, theme: str = "light") -> str:
    """The SVG text, with the panes that the page has. A large graph is cut down to what the page frames."""
    projection, pair = projection_of(state), state.pair
    framed = framing(state, projection)
    shown = _shown_nodes(projection, framed, _TALLEST_STEP if pair.step else _TALLEST_WHOLE)
    drawings = projection.drawings(shown)
    sides = ("before", "after") if projection.panes in ("both", "asking") else ("after",)
    pictures = [paint(projection.scene.spacing, drawings[side].values()) for side in sides]
    outlines = [outline(framed.outline, outline_kinds(state, projection)[side]) for side in sides]
    extent = _extent(pictures, framed)
    legends = [list(_legend(state, projection, side)) for side in sides]
    legend_height = _LINE * max(map(len, legends)) + _MARGIN
    pane_width = max(extent.width + 2 * _MARGIN, _NARROWEST_PANE)
    pane_height = legend_height + extent.height + _MARGIN
    width = len(sides) * (pane_width + _MARGIN) + _MARGIN
    description = list(
        _description(state, _cut(projection, shown), int((width - 2 * _MARGIN) / _PROSE_CHARACTER))
    )
    top = _LINE * len(description) + 1.5 * _MARGIN
    shift = ((pane_width - extent.width) / 2 - extent.left, legend_height - extent.top)
    panes = [
        _moved(
            (_MARGIN + index * (pane_width + _MARGIN), top),
            f'<rect class="frame" width="{pane_width:.0f}" height="{pane_height:.0f}" rx="8"/>'
            + _lines(legend)
            + _moved(shift, outlines[index] + "\n".join(shapes(picture).values())),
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


def _shown_nodes(projection: Projection, framed: Framing, tallest: int) -> list[int]:
    scene = projection.scene
    window, _ = scene.nearest(framed.anchor, WINDOW)
    if scene.extent[3] - scene.extent[1] <= tallest and len(scene) <= WINDOW:
        return window
    left, top, right, bottom = next(box for box, _ in framed.views if box[3] - box[1] <= tallest)
    down, across = max((_LEAST_CUT - (bottom - top)) / 2, 60), _LEAST_CUT
    return [
        each
        for each in window
        if left - across <= scene.positions[each][0] <= right + across
        and top - down <= scene.positions[each][1] <= bottom + down
    ]


def _styles(theme: str) -> str:
    return re.sub(r"\s+", " ", drawing_styles(theme))


def _moved(to: Point, content: str) -> str:
    return f'<g transform="translate({to[0]:.0f} {to[1]:.0f})">{content}</g>\n'


def _lines(lines: list[tuple[str, str]]) -> str:
    return "".join(
        words(kind, (_MARGIN, 6 + _LINE * row), content) for row, (kind, content) in enumerate(lines, 1)
    )


def _description(state: PageState, cut: str, characters: int) -> Iterator[tuple[str, str]]:
    pair = state.pair
    yield "heading", shortened(pair.title, characters * 4 // 5)
    paragraphs = [
        ("prose", _origin(state)),
        ("prose", pair.summary),
        ("prose", cut),
        ("prose", " · ".join(f"{letter} = {name}" for name, letter in letters_of(state))),
        *([("prose error", str(pair.failure))] if pair.failure else []),
        *((f"prose {each.severity}", str(each)) for each in pair.findings[:_SHOWN_FINDINGS]),
    ]
    if (more := len(pair.findings) - _SHOWN_FINDINGS) > 0:
        paragraphs.append(("prose", f"… and {count(more, 'more finding')}."))
    for kind, paragraph in paragraphs:
        yield from ((kind, line) for line in textwrap.wrap(paragraph, characters))


def _origin(state: PageState) -> str:
    """The files in full, and the place in the run. A picture is seen without the page around it."""
    source, stage, position = state.timeline.source, state.pair.stage, state.position
    labels = [source.input_label, *(each.label for each in source.recorded)]
    if 0 <= position.stage < len(source.recorded):
        labels = labels[position.stage : position.stage + 2]
    files = " → ".join(dict.fromkeys(filter(None, (labels[0], labels[-1]))))
    place = stage.where(position.step, position.phase) if stage and position.step is not None else ""
    parts = ("" if "compare" in state.address.query else source.title, files, place)
    return " · ".join(filter(None, parts))


def _cut(projection: Projection, shown: list[int]) -> str:
    """Says so if the picture is only a part, and how many marked boxes it lacks."""
    drawn = set(shown)
    left_out = [each for each in projection.scene.widths if each not in drawn and projection.has(each)]
    marked = sum(each in projection.marks for each in left_out)
    more = f", {marked:,} of them marked" if marked else ""
    return f"Part of the graph. Not shown: {count(len(left_out), 'box', 'boxes')}{more}." if left_out else ""


def _legend(state: PageState, projection: Projection, side: str) -> Iterator[tuple[str, str]]:
    graph: Graph = getattr(state.pair, side)
    words = (
        PANE_NAMES[projection.panes] or side.capitalize(),
        recorded_stages.short_pane_title(state, side, 30),
    )
    yield "side", " · ".join([*filter(None, words), count(len(graph), "node")])
    for index, axis in enumerate(graph.axes):
        colour = kernel_colour(graph, index, state.timeline.input) % COLOURS
        yield f"loop loop-{colour}", shortened(f"{axis.name}: {size(axis.size)}", 52)


def _extent(pictures: list[Picture], framed: Framing) -> _Extent:
    points = [point for picture in pictures for point in _corners(picture)] or [(0, 0)]
    if framed.outline:
        points += framed.outline[:2], framed.outline[2:]
    xs, ys = zip(*points, strict=True)
    return _Extent(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def _corners(picture: Picture) -> Iterator[Point]:
    half = picture.spacing.node_height / 2
    for (x, y), width in [(each.centre, each.width) for each in picture.boxes] + [
        (each.centre, each.width) for each in picture.stubs
    ]:
        yield from ((x - width / 2, y - half), (x + width / 2, y + half))
    for line in picture.lines:
        x, y = line.points[0]
        yield from (*line.points, (x + LABEL_INSET + mono_width(line.label), y))
