"""The dialog in which the input graph is edited as JSON. Its text never passes through a callback."""

from dash import html


def opener() -> html.Button:
    return html.Button("Edit…", id="edit-graph", className="button", title="Edit the input graph as JSON")


def component() -> html.Dialog:
    buttons = [
        html.Button("Apply", id="apply-graph", className="button primary", title="Ctrl+Enter"),
        html.Button("Revert", id="revert-graph", className="button", title="Back to the graph that is open"),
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
