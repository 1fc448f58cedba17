"""The Export menu, and the route from which its script fetches each file."""

from functools import partial
from urllib.parse import quote

import flask
from dash import Dash, html

from workbench.export import kinds
from workbench.export.command import command_line, file_stem
from workbench.resolver import Resolver
from workbench.runtime.jobs import report
from workbench.state.address import VEIL, Address
from workbench.state.page_state import PageState
from workbench.ui.components import attributes, menu
from workbench.ui.regions import Region

_OFFERS = {
    "All of it": (
        ("html", "Web page", "One HTML file that steps with the keys, offline"),
        ("workspace", "Workspace", "Graphs, pipeline and position, to open here again"),
    ),
    "This step": (
        ("svg", "SVG picture", "Before and after, side by side"),
        ("png", "PNG picture", "The same, in pixels"),
        ("json", "Graph JSON", "The graph on the After side"),
        ("txt", "ge_proto text", "The same graph, in the compiler's dump format"),
    ),
}


def _offer(ending: str, title: str, detail: str) -> html.Button:
    return html.Button(
        [html.B(title), html.Small(detail)], className="menu-item", **attributes(data_export=ending)
    )


def component(resolver: Resolver) -> Region:
    return Region(
        html.Div(id="exports"), partial(_menu, resolver), depends_on=partial(command_line, resolver)
    )


def _menu(resolver: Resolver, state: PageState) -> html.Details:
    items = [
        item
        for heading, offers in _OFFERS.items()
        for item in (html.H2(heading), *(_offer(*each) for each in offers))
    ]
    command = html.Button(
        [html.B("Copy the command line"), html.Code(command_line(resolver, state), id="command-line")],
        id="copy-command",
        className="menu-item",
    )
    return menu("Export ▾", [*items, html.H2("To repeat the run"), command], "exports", id="export-menu")


def register(app: Dash, resolver: Resolver) -> None:
    server: flask.Flask = app.server

    @server.post("/export/<ending>")
    def download(ending: str) -> flask.Response:
        form = flask.request.form
        with resolver.jobs.run(form.get("job", "")):
            state = resolver.resolve(Address.parse(form.get("address", "")).changed(**{VEIL: None}))
            name = f"{file_stem(state)}.{ending}"
            report("Exporting")
            content = kinds.export(name, kinds.ExportRequest(resolver, state, form.get("theme", "light")))
        return flask.Response(
            content, mimetype="application/octet-stream", headers={"X-File-Name": quote(name)}
        )
