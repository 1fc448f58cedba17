"""The page, put together from its panels."""

import mimetypes
from functools import partial
from pathlib import Path

import flask
from dash import Dash, html

from workbench.export.command import command_line
from workbench.export.static import page_styles
from workbench.locations import ASSETS
from workbench.panels import (
    graph_editor,
    help,
    inspector,
    panes,
    plugins,
    search,
    sidebar,
    stepper,
    toasts,
    toolbar,
)
from workbench.panels.compare import two_pipelines
from workbench.panels.memory import explorer
from workbench.resolver import Resolver
from workbench.server import callbacks, errors, guards, messages, routes
from workbench.ui.components import call_script, divider
from workbench.ui.plain import Plain


def create_app(resolver: Resolver, token: str | None = None) -> Dash:
    """With a token it serves whoever has that; without one, only this machine."""
    # Windows takes these from its registry, which often calls them plain text; a browser then runs no module.
    for suffix in (".js", ".mjs"):
        mimetypes.add_type("text/javascript", suffix)
    app = Dash(
        __name__,
        server=False,
        assets_folder=str(ASSETS),
        title="Pass Workbench",
        update_title="",
        assets_ignore=r"\.(mjs|css)$",
        index_string=_template(),
    )
    # Relative URLs work behind a proxy's path prefix too. Dash's constructor takes only absolute ones.
    app.init_app(flask.Flask(__name__), requests_pathname_prefix="./")
    head = html.Div([stepper.component(), two_pipelines.component(resolver), plugins.component(resolver)])
    work = html.Main([head, panes.component(), divider("inspector"), inspector.component()])

    app.layout = html.Div(
        [
            toolbar.component(resolver, partial(command_line, resolver)),
            sidebar.component(resolver),
            divider("sidebar"),
            work,
            explorer.component(),
            toasts.component(),
            *callbacks.stores(),
            Plain(help.component()),
            Plain(graph_editor.component()),
        ],
        className="page",
    )
    call_script(app, "start", panes.STYLES, at_once=True)
    callbacks.register(app, resolver)
    search.register(app, resolver)
    routes.register(app.server, resolver)
    app.server.before_request(messages.check_body)
    app.server.register_error_handler(Exception, errors.error_response)
    guards.protect(app.server, token, app.csp_hashes())
    return app


def _template() -> str:
    """It holds the styles, and names every module, which the browser would else learn of level by level."""
    modules = sorted(ASSETS.glob("scripts/*.mjs"))
    links = "".join(f'<link rel="modulepreload" href="assets/scripts/{each.name}">' for each in modules)
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    return template.replace("{%modules%}", links).replace("{%styles%}", page_styles())
