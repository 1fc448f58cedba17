"""The column on the left."""

from collections.abc import Hashable

from dash import html

from workbench.panels import lesson, outline, pipeline
from workbench.resolver import Resolver
from workbench.state.page_state import PageState, Resolve
from workbench.ui.components import Children


def component(resolver: Resolver) -> html.Aside:
    return html.Aside(
        [lesson.component(resolver), pipeline.component(), outline.component()], className="sidebar"
    )


def offline_regions(
    resolve: Resolve, state: PageState, closed: dict[Hashable, html.Div]
) -> dict[str, Children]:
    """The content of each of its regions, by id, for a page that has no server."""
    return {
        "lesson": lesson.card(resolve, state, takes_guesses=False),
        "pipeline": pipeline.render(state, closed),
    }
