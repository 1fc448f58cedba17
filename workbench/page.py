"""The page, put together from its panels."""

import mimetypes

from dash import Dash, html

from workbench import failures, guards, routes
from workbench.locations import ASSETS
from workbench.panels import (
    graph_editor,
    help,
    inspector,
    lesson,
    live,
    navigator,
    panes,
    pipeline,
    plugins,
    regions,
    stepper,
    toolbar,
    two_pipelines,
)
from workbench.panels.parts import divider
from workbench.state.bench import Bench


def create_app(bench: Bench, token: str | None = None) -> Dash:
    """With a token it serves whoever has that; without one, only this machine."""
    # Windows takes these from its registry, which often calls them plain text; a browser then runs no module.
    for suffix, kind in ((".js", "text/javascript"), (".mjs", "text/javascript"), (".css", "text/css")):
        mimetypes.add_type(kind, suffix)
    app = Dash(
        __name__,
        assets_folder=str(ASSETS),
        title="Pass Workbench",
        update_title="",
        assets_ignore=r"\.mjs$",
        suppress_callback_exceptions=True,
        on_error=failures.show_in_page,
    )
    head = html.Div([stepper.layout(), two_pipelines.layout(), plugins.layout(bench)])
    work = html.Main([head, panes.layout(), divider("inspector"), inspector.layout()])
    sidebar = html.Aside([lesson.layout(), pipeline.layout()], className="sidebar")
    app.layout = html.Div(
        [
            toolbar.layout(),
            sidebar,
            divider("sidebar"),
            work,
            navigator.layout(),
            regions.layout(),
            help.layout(),
            graph_editor.layout(),
        ],
        className="page",
    )
    for panel in (
        navigator,
        toolbar,
        lesson,
        pipeline,
        stepper,
        panes,
        inspector,
        live,
        plugins,
        two_pipelines,
        graph_editor,
        regions,
    ):
        panel.register(app, bench)
    routes.register(app.server, bench)
    failures.register(app.server)
    guards.protect(app.server, token, app.csp_hashes())
    return app
