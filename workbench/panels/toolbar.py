"""The bar at the top: what is open, and ways to open something else."""

from collections.abc import Callable

from dash import html

from workbench.panels import exports, graph_editor, lesson, search, source_picker
from workbench.panels.memory import explorer
from workbench.resolver import Resolver
from workbench.state.page_state import PageState
from workbench.ui.plain import Plain


def component(resolver: Resolver, command_line: Callable[[PageState], str]) -> html.Header:
    return html.Header(
        [
            html.H1("Pass Workbench"),
            source_picker.component(resolver),
            html.Button(
                "Open…",
                id="open-file",
                className="button",
                title="Open or drop a graph file, an archive of dumps, or two files to compare",
            ),
            graph_editor.opener(),
            Plain(lesson.picker()),
            explorer.opener(),
            html.Div(className="spacer"),
            search.component(),
            exports.component(command_line),
            html.Button("◐", id="switch-theme", className="button", title="Light or dark"),
            html.Button("?", id="show-help", className="button", title="Keys and marks (?)"),
        ],
        className="toolbar",
    )
