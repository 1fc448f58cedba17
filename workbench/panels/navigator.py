"""The line between the page's scripts and the server: moves, window refills and failures."""

from numbers import Real
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, dcc, html

import passes
from workbench.drawing.styles import STYLESHEET
from workbench.failures import FAILURE, malformed
from workbench.panels.parts import ADDRESS
from workbench.state.address import Address
from workbench.state.bench import Bench
from workbench.state.frames import frame
from workbench.state.navigation import navigate

Json = dict[str, Any]


def layout() -> html.Div:
    stores = [
        dcc.Store(id=each)
        for each in (ADDRESS, "request", "reply", "window-request", "window-reply", FAILURE)
    ]
    progress = [html.Span(id="progress-text"), html.Button("Cancel", id="cancel-job", className="button")]
    error = [
        html.Span(id="error-text"),
        html.Button("✕", id="dismiss-error", className="tool", title="Dismiss"),
    ]
    return html.Div(
        [
            *stores,
            dcc.Store(id="graph-styles", data=STYLESHEET),
            html.Div(progress, id="progress", className="toast", role="status"),
            html.Div(error, id="error", className="toast error", role="alert"),
        ]
    )


def register(app: Dash, bench: Bench) -> None:
    listeners = {"graph-styles": "start", "reply": "arrive", "window-reply": "refill", FAILURE: "fail"}
    for store, function in listeners.items():
        app.clientside_callback(ClientsideFunction("workbench", function), Input(store, "data"))  # type: ignore[no-untyped-call]

    @app.callback(Output("reply", "data"), Input("request", "data"), prevent_initial_call=True)
    def move(request: Json) -> Json:
        if not _has(request, job=str, address=str, actions=list) or not all(map(_has, request["actions"])):
            raise malformed()
        with bench.jobs.run(request["job"]) as job:
            arrival = navigate(bench, Address.parse(request["address"]), request["actions"], job, frame)
        return {
            "job": request["job"],
            "title": arrival.view.timeline.source.title,
            "frame": arrival.drawn,
            "error": arrival.error,
        }

    @app.callback(Output("window-reply", "data"), Input("window-request", "data"), prevent_initial_call=True)
    def refill(request: Json) -> Json:
        if not _has(request, address=str, x=Real, y=Real):
            raise malformed()
        try:
            return {
                "frame": frame(bench.view(Address.parse(request["address"])), (request["x"], request["y"]))
            }
        except passes.Error as error:
            return {"error": str(error)}


def _has(message: object, **fields: type) -> bool:
    """Whether it is a JSON object with fields of these types."""
    return isinstance(message, dict) and all(
        isinstance(message.get(key), kind) for key, kind in fields.items()
    )
