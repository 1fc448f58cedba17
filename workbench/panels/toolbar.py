"""The bar at the top: what is open, and ways to open something else."""

from dash import Dash, html

from workbench.panels import explorer, exports, graph_editor, lesson, search, source_picker
from workbench.state.bench import Bench


def layout() -> html.Header:
    return html.Header(
        [
            html.H1("Pass Workbench"),
            source_picker.layout(),
            html.Button(
                "Open…",
                id="open-file",
                className="button",
                title="Open or drop a graph file, an archive of dumps, or two files to compare",
            ),
            graph_editor.opener(),
            lesson.picker(),
            explorer.layout(),
            html.Div(className="spacer"),
            search.layout(),
            exports.layout(),
            html.Button("◐", id="switch-theme", className="button", title="Light or dark"),
            html.Button("?", id="show-help", className="button", title="Keys and marks (?)"),
        ],
        className="toolbar",
    )


def register(app: Dash, bench: Bench) -> None:
    source_picker.register(app, bench)
    explorer.register(app, bench)
    search.register(app, bench)
    exports.register(app, bench)
