"""The boxes in which the page's scripts show progress, errors and notices."""

from dash import html

from workbench.ui.plain import Plain


def component() -> Plain:
    progress = [html.Span(id="progress-text"), html.Button("Cancel", id="cancel-job", className="button")]
    error = [
        html.Span(id="error-text"),
        html.Button("✕", id="dismiss-error", className="tool", title="Dismiss"),
    ]
    toasts = [
        html.Div(progress, id="progress", className="toast", role="status"),
        html.Div(error, id="error", className="toast error", role="alert"),
        html.Div(id="notice", className="toast", role="status"),
    ]
    return Plain(html.Div(toasts, className="toasts"))
