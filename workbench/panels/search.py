"""Finding a node."""

from dash import Dash, Input, Output, State, dcc, html

from passes import analysis
from workbench.panels import regions
from workbench.panels.parts import Children, attributes, does, empty, failure_note, menu_item
from workbench.panels.plain import Plain, packed
from workbench.state.address import Address
from workbench.state.bench import Bench
from workbench.state.view import View
from workbench.wording import count

_LISTED = 40


def layout() -> html.Div:
    box = dcc.Input(id="search", type="search", placeholder="Search name, op, format…  /", autoComplete="off")
    return html.Div([box, Plain(html.Div(id="search-results", className="menu-list"))], className="search")


def results(view: View, query: str) -> Children:
    if not query.strip():
        return empty("Try a name, op:TransData, format:FRACTAL_NZ, dtype:float16 or dynamic.")
    after, before = view.moment.after, view.moment.before
    found = analysis.search(after, query)
    if any(change.after is None for change in view.moment.changes.values()):
        found += [node for node in analysis.search(before, query) if node not in after]
    items = [
        menu_item(
            node.name,
            " · ".join(filter(None, (node.op, node.scope, "" if node in after else "removed here"))),
            does("select", node=node.id),
        )
        for node in found[:_LISTED]
    ]
    rest = f", the first {_LISTED}" if len(found) > _LISTED else ""
    return html.Div([html.H2(count(len(found), "node") + rest), *items], **attributes(data_query=query))


def register(app: Dash, bench: Bench) -> None:
    @app.callback(
        Output("search-results", "content"),
        Input("search", "value"),
        Input("search", "n_submit"),
        State(regions.REQUEST, "data"),
    )
    def find(query: str | None, _: int | None, shown: dict[str, str] | None) -> str:
        try:
            return packed(results(bench.view(Address.parse(shown["address"] if shown else "")), query or ""))
        except Exception as error:
            return packed(failure_note(error))
