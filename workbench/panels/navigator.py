"""What moving about needs on the page: the start of its scripts, and the toasts for progress and errors."""

from dash import Dash, dcc, html

from workbench.drawing.styles import STYLESHEET
from workbench.failures import FAILURE
from workbench.panels.parts import tell_script
from workbench.panels.plain import Plain

_STYLES = "graph-styles"


def layout() -> html.Div:
    progress = [html.Span(id="progress-text"), html.Button("Cancel", id="cancel-job", className="button")]
    error = [
        html.Span(id="error-text"),
        html.Button("✕", id="dismiss-error", className="tool", title="Dismiss"),
    ]
    return html.Div(
        [
            dcc.Store(id=_STYLES, data=STYLESHEET),
            dcc.Store(id=FAILURE),
            Plain(html.Div(progress, id="progress", className="toast", role="status")),
            Plain(html.Div(error, id="error", className="toast error", role="alert")),
        ]
    )


def register(app: Dash) -> None:
    tell_script(app, "start", _STYLES, at_once=True)
    tell_script(app, "fail", FAILURE)
