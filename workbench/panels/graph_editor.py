"""The dialog in which the input graph is edited as JSON. Its text never passes through a callback."""

from collections.abc import Callable

import flask
from dash import Dash, html

import passes
from workbench.resolver import Resolver
from workbench.sources import graph_edits, pipelines
from workbench.state.address import Address
from workbench.state.page_state import PageState


def opener() -> html.Button:
    return html.Button("Edit…", id="edit-graph", className="button", title="Edit the input graph as JSON")


def component() -> html.Dialog:
    buttons = [
        html.Button("Apply", id="apply-graph", className="button primary", title="Ctrl+Enter"),
        html.Form(html.Button("Close", className="button"), method="dialog"),
        html.Small("The pipeline runs again on the edited graph. No file is changed, and Back undoes it."),
    ]
    return html.Dialog(
        [
            html.H2("The input graph as JSON"),
            html.Textarea(id="graph-text", spellCheck="false", title="Graph JSON"),
            html.Div(id="graph-error", className="form-error", role="alert"),
            html.Div(buttons, className="form-buttons"),
        ],
        id="graph-editor",
    )


def register(app: Dash, resolver: Resolver) -> None:
    server: flask.Flask = app.server

    def asked_state() -> PageState:
        address = Address.parse(flask.request.args.get("address", ""))
        return resolver.resolve(next(iter(pipelines.sides(address)), address))

    @server.get("/graph-text")
    def graph_text() -> dict[str, str]:
        return _or_error(lambda: {"text": graph_edits.editable_text(asked_state().timeline.input)})

    @server.post("/graph-text")
    def edit_graph() -> dict[str, str]:
        return _or_error(
            lambda: graph_edits.store_edit(resolver.uploads, asked_state(), flask.request.get_data())
        )


def _or_error(answer: Callable[[], dict[str, str]]) -> dict[str, str]:
    """A slip in the text is an ordinary answer; as a failed request it would litter the browser's console."""
    try:
        return answer()
    except passes.Error as error:
        return {"error": str(error)}
