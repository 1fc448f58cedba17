"""The bar at the top: what is open, and ways to open something else."""

from dash import Dash, html

from passes import examples
from workbench.panels import search
from workbench.panels.parts import Children, does, draw_region, menu, menu_item
from workbench.state.bench import Bench
from workbench.state.view import View
from workbench.wording import shortened

_LISTED_FILES = 200


def layout() -> html.Header:
    return html.Header(
        [
            html.H1("Pass Workbench"),
            html.Div(id="source-picker"),
            html.Button(
                "Open…",
                id="open-file",
                className="button",
                title="Open a graph file, or drop one on the page",
            ),
            html.Div(className="spacer"),
            search.layout(),
            html.Button("◐", id="switch-theme", className="button", title="Light or dark"),
            html.Button("?", id="show-help", className="button", title="Keys and marks (?)"),
        ],
        className="toolbar",
    )


def _picker(bench: Bench, view: View) -> Children:
    source = view.address.source
    files = [
        menu_item(name, "", does("open", open=name), source == ("open", name))
        for name in bench.sources.file_names()[:_LISTED_FILES]
    ]
    shown = [
        menu_item(
            each.title, each.description, does("open", example=each.name), source == ("example", each.name)
        )
        for each in examples.catalogue()
    ]
    items = [*([html.H2("Files"), *files] if files else []), html.H2("Examples"), *shown]
    return menu(f"{shortened(view.timeline.source.title, 44)} ▾", items, "wide")


def register(app: Dash, bench: Bench) -> None:
    draw_region(app, bench, "source-picker", lambda view: _picker(bench, view))
    search.register(app, bench)
