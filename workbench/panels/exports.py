"""The Export menu. Its script fetches each file from the route ``/export``."""

from collections.abc import Callable

from dash import html

from workbench.state.page_state import PageState
from workbench.ui.components import Children, attributes, menu, menu_item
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
        ("onnx", "ONNX model", "The same graph, with its weights and notes, to run"),
    ),
}


def component(command_line: Callable[[PageState], str]) -> Region:
    """`command_line` gives the command that repeats a run."""
    return Region(html.Div(id="exports"), lambda state: _menu(command_line(state)), depends_on=command_line)


def _menu(command_line: str) -> html.Details:
    items: list[Children] = []
    for heading, offers in _OFFERS.items():
        items.append(html.H2(heading))
        items += (
            menu_item(title, detail, attributes(data_export=ending)) for ending, title, detail in offers
        )
    command = html.Button(
        [html.B("Copy the command line"), html.Code(command_line, id="command-line")],
        id="copy-command",
        className="menu-item",
    )
    return menu("Export ▾", [*items, html.H2("To repeat the run"), command], "exports", id="export-menu")
