"""What the panes of an exported page show: each slide, and the subgraphs that can be entered from it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dash import html

from passes._support.wording import count
from workbench.drawing.frames import outline_kinds
from workbench.drawing.framing import framing
from workbench.drawing.inference import inferred_in
from workbench.drawing.projection import Projection, projection_of
from workbench.drawing.view_options import PANE_NAMES, panes_of
from workbench.export.deltas import PaneDeltas
from workbench.export.pool import Pool
from workbench.export.shapes import outline
from workbench.panels.breadcrumbs import breadcrumbs
from workbench.state.page_state import PageState
from workbench.ui.components import Children, muted

Json = dict[str, Any]


class Track:
    """A series of views, each of which holds only what differs from the one before it."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._before, self._after = PaneDeltas(), PaneDeltas()
        self._layout: object = None
        self._scenes = 0

    def view(self, state: PageState, projection: Projection) -> Json:
        scene, framed = projection.scene, framing(state, projection)
        self._scenes += scene.layout is not self._layout
        self._layout = scene.layout
        kinds = outline_kinds(state, projection)
        return {
            "before": self._pool.numbers(self._before.advance(projection.before)),
            "after": self._pool.numbers(self._after.advance(projection.after)),
            "scope": state.scope,
            "scene": self._scenes,
            "panes": projection.panes,
            "outlines": {side: outline(framed.outline, kind) for side, kind in kinds.items()},
            "bounds": scene.extent,
            "camera": framed.as_camera(),
        }


class OtherScopes:
    """For each scope, a view from every slide at which it looks different and is not on show anyway."""

    def __init__(self, pool: Pool, max_nodes: int) -> None:
        self.views: dict[str, list[Json]] = {}
        self._pool, self._max_nodes = pool, max_nodes
        self._tracks: dict[str, Track] = {}
        self._versions: dict[str, object] = {}

    def record(self, state: PageState, slide: int) -> None:
        for scope in self._scopes(state):
            if self._versions.get(scope) == (version := _version(state, scope)):
                continue
            self._versions[scope] = version
            inside = replace(state, address=state.address.changed(scope=scope, node=None))
            view = self._tracks.setdefault(scope, Track(self._pool)).view(inside, projection_of(inside))
            legends = {
                f"{side}-legend": self._pool.markup(_legend(inside, side)) for side in ("before", "after")
            }
            self.views.setdefault(scope, []).append({**view, "from": slide, "regions": legends})

    def _scopes(self, state: PageState) -> Iterator[str]:
        graphs = state.pair.before, state.pair.after
        for scope in dict.fromkeys(scope for graph in graphs for scope in graph.scopes):
            if scope != state.scope and max(graph.count_in(scope) for graph in graphs) <= self._max_nodes:
                yield scope


def _version(state: PageState, scope: str) -> object:
    """All that the view of a scope depends on."""
    pair = state.pair
    return panes_of(state), [
        (node, node.id in pair.changes, shapes.outputs(node.id), is_before)
        for is_before, graph in ((True, pair.before), (False, pair.after))
        for shapes in [inferred_in(state, graph)]
        for node in graph.nodes_in(scope)
    ]


def _legend(state: PageState, side: str) -> Children:
    """It says nothing of the rest of the graph, so that it holds for many slides."""
    graph = getattr(state.pair, side)
    name = html.B(PANE_NAMES[panes_of(state)] or side.capitalize())
    return [
        html.Div([name, " ", muted(count(graph.count_in(state.scope), "node"))]),
        *breadcrumbs(state, graph),
    ]
