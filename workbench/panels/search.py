"""Finding a node."""

from dash import Dash, Input, Output, dcc, html

from passes import Node, analysis
from passes._support.wording import count
from workbench.resolver import Resolver
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.ui.components import Children, attributes, does, empty, failure_note, menu_item
from workbench.ui.plain import Plain, serialized

_LISTED = 40
_HINT = "Try a name, op:TransData, format:FRACTAL_NZ, dtype:float16 or dynamic."
_WITHIN = "search-within"
"""The id of the store to which the script hands the address whenever the box takes the focus."""


def component() -> html.Div:
    box = dcc.Input(id="search", type="search", placeholder="Search name, op, format…  /", autoComplete="off")
    found = Plain(html.Div(empty(_HINT), id="search-results", className="menu-list"))
    return html.Div([box, found, dcc.Store(id=_WITHIN)], className="search")


def results(state: PageState, query: str) -> Children:
    if not query.strip():
        return empty(_HINT)
    after, before = state.pair.after, state.pair.before
    found = _section(analysis.search(after, query))
    if any(change.after is None for change in state.pair.changes.values()):
        removed = [node for node in analysis.search(before, query) if node not in after]
        found += _section(removed, " removed here") if removed else []
    return found


def _section(nodes: list[Node], fate: str = "") -> list[Children]:
    items = [
        menu_item(node.name, " · ".join(filter(None, (node.op, node.scope))), does("select", node=node.id))
        for node in nodes[:_LISTED]
    ]
    rest = f", the first {_LISTED}" if len(nodes) > _LISTED else ""
    return [html.H2(count(len(nodes), "node") + fate + rest), *items]


def register(app: Dash, resolver: Resolver) -> None:
    @app.callback(
        Output("search-results", "content"),
        Input("search", "value"),
        Input(_WITHIN, "data"),
        prevent_initial_call=True,
    )
    def find(query: str | None, address: str | None) -> str:
        try:
            found = results(resolver.resolve(Address.parse(address or "")), query or "")
        except Exception as error:
            found = failure_note(error)
        return serialized(html.Div(found, **attributes(data_query=query, data_address=address)))
