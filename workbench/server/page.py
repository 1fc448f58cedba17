"""The page, put together from its panels."""

import mimetypes
from pathlib import Path

from dash import Dash, html

from workbench.server import errors as failures
from workbench.server import guards
from workbench.server import messages
from workbench.server import routes
from workbench.locations import ASSETS
from workbench.ui import live
from workbench.ui import regions
from workbench.panels.compare import two_pipelines
from workbench.panels import exports, graph_editor, help, inspector, lesson, panes, pipeline, plugins, search, stepper, toasts, toolbar
from workbench.ui.components import divider, tell_script
from workbench.ui.plain import Plain
from workbench.resolver import Bench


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
        index_string=Path(__file__).with_name("page.html").read_text(encoding="utf-8"),
    )
    head = html.Div([stepper.layout(), two_pipelines.layout(bench), plugins.layout(bench)])
    work = html.Main([head, panes.layout(), divider("inspector"), inspector.layout()])
    sidebar = html.Aside([lesson.layout(bench), pipeline.layout()], className="sidebar")
    app.layout = html.Div(
        [
            toolbar.layout(bench),
            sidebar,
            divider("sidebar"),
            work,
            toasts.layout(),
            *regions.layout(),
            Plain(help.layout()),
            Plain(graph_editor.layout()),
        ],
        className="page",
    )
    tell_script(app, "start", panes.STYLES, at_once=True)
    for panel in (regions, live, search, exports, graph_editor, plugins):
        panel.register(app, bench)
    routes.register(app.server, bench)
    app.server.before_request(messages.check_body)
    app.server.register_error_handler(Exception, failures.refusal)
    guards.protect(app.server, token, app.csp_hashes())
    return app
