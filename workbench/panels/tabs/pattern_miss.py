"""Draws a pattern beside the nodes that it met, with the edge at which the match failed.

Each box has a column of a CSS grid to itself, inputs first, so no layout is needed and nothing overlaps.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dash import html

from passes import Node, PatternPart, Refusal
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does, muted
from workbench.wording import shortened

_SIGNS = {"matched": "✓ ", "failed": "✕ ", "unreached": ""}
_LABEL_LENGTH = 24
_NAME_LENGTH = 14


class _Edge(NamedTuple):
    start: int
    end: int
    """Columns."""
    state: str


def drawn_miss(state: PageState, refusals: Sequence[Refusal]) -> Children:
    """That of the selected node, or one that it is part of, or else the nearest. None without a pattern."""
    misses = [(each, each.why.pattern()) for each in refusals if each.why.pattern]
    if not misses:
        return None
    own = [each for each in misses if state.is_selected(each[0].node)]
    around = [each for each in misses if any(state.is_selected(part.node) for part in each[1])]
    refusal, parts = (own or around or misses)[0]
    boxed = _boxed(parts)
    edges = list(_edges(parts, boxed))
    pattern = [_pattern_box(parts, position, boxed) for position in boxed]
    graph = [_graph_box(state, parts[position]) for position in boxed]
    real = [each for each in edges if each.state != "unreached" and graph[each.start] is not None]
    lanes = html.Div(
        [*_lane("Pattern", pattern, edges), *_lane("Graph", graph, real)], className="miss-lanes"
    )
    return html.Div([_caption(refusal, parts), html.Div(lanes, className="miss-scroll")], id="pattern-miss")


def _caption(refusal: Refusal, parts: Sequence[PatternPart]) -> Children:
    failed = next((part for part in parts if part.found), None)
    said = (
        f"wanted {failed.wanted}, found {failed.found}"
        if failed
        else f"the pattern matches, but {refusal.why.reason}"
    )
    return html.H3(
        [
            html.Span(f"✕ {said}", className="miss-reason"),
            muted(f"{refusal.pass_name} at {refusal.node.name}"),
        ]
    )


def _boxed(parts: Sequence[PatternPart]) -> list[int]:
    """Constants and later inputs are named inside their op, unless the match failed at them."""
    first_inputs = {part.inputs[0] for part in parts if part.inputs}
    return [
        position
        for position, part in enumerate(parts)
        if part.kind == "op" or part.found or (part.kind == "variable" and position in first_inputs)
    ]


def _state(part: PatternPart) -> str:
    return "failed" if part.found else "matched" if part.node else "unreached"


def _edges(parts: Sequence[PatternPart], boxed: Sequence[int]) -> Iterator[_Edge]:
    for end, position in enumerate(boxed):
        reader = parts[position]
        for each in dict.fromkeys(each for each in reader.inputs if each in boxed):
            part = parts[each]
            sources = [source.node for _, source in reader.node.connected()] if reader.node else []
            is_met = _state(reader) == "matched" and (part.found or (part.node and part.node.id in sources))
            yield _Edge(boxed.index(each), end, _state(part) if is_met else "unreached")


def _pattern_box(parts: Sequence[PatternPart], position: int, boxed: Sequence[int]) -> Children:
    part = parts[position]
    inside = ", ".join(parts[each].label for each in part.inputs if each not in boxed)
    label = _SIGNS[_state(part)] + shortened(part.label, _LABEL_LENGTH)
    text = [html.B(label), html.Small(shortened(inside, _LABEL_LENGTH))]
    return html.Div(
        text, className=f"miss-box {_state(part)} {part.kind}", title=part.wanted or f"{part.label} {inside}"
    )


def _graph_box(state: PageState, part: PatternPart) -> Children:
    if (node := part.node) is None:
        return None
    text = [html.B(_SIGNS[_state(part)] + shortened(node.op, _LABEL_LENGTH)), html.Small(_short_name(node))]
    kind = f"miss-box {_state(part)}"
    if state.node(node.id) is None:
        return html.Div(text, className=kind, title=node.name)
    kind += " selected" * state.is_selected(node)
    return button(text, does("select", node=node.id), kind, f"Show {node.name}")


def _short_name(node: Node) -> str:
    return shortened(node.name.rpartition("/")[2] or node.name, _NAME_LENGTH)


def _lane(title: str, boxes: Sequence[Children], edges: Sequence[_Edge]) -> list[Children]:
    """A box takes two grid columns, so that an edge can start and end at its middle."""
    row = 1 if title == "Pattern" else 3
    cells = [html.Div(title, className="miss-title", style={"gridArea": f"{row + 1} / 1"})]
    for edge, level in _levels(edges):
        columns = f"{2 * edge.start + 3} / {2 * edge.end + 3}"
        style = {"gridRow": f"{row + (level == 0)}", "gridColumn": columns, "--level": f"{level}"}
        cells.append(html.Div(className=f"miss-edge {'arc' if level else 'line'} {edge.state}", style=style))
    for column, box in enumerate(boxes):
        style = {"gridRow": f"{row + 1}", "gridColumn": f"{2 * column + 2} / span 2"}
        cells.append(html.Div(box, className=f"miss-cell in-{title.lower()}", style=style))
    return cells


def _levels(edges: Sequence[_Edge]) -> list[tuple[_Edge, int]]:
    """An edge that skips boxes is an arc, higher than every shorter one that it overlaps."""
    placed: list[tuple[_Edge, int]] = []
    for edge in sorted(edges, key=lambda each: each.end - each.start):
        below = (level for other, level in placed if other.start < edge.end and edge.start < other.end)
        placed.append((edge, 0 if edge.end - edge.start == 1 else 1 + max(below, default=0)))
    return placed
