"""The parts of the page that are drawn again whenever the address changes.

Dash's renderer pays for every callback and for every component that it is sent. So all regions share one
callback, and one that would look the same is left alone.
"""

import hashlib
from collections.abc import Callable

from dash import Dash, Input, Output, State, dcc, html, no_update
from plotly.io.json import to_json_plotly

import passes
from workbench.panels.parts import ADDRESS, Children
from workbench.state.address import Address
from workbench.state.bench import Bench
from workbench.state.view import View

Render = Callable[[View], Children]
_SHOWN = "regions-shown"
"""The id of the store that holds a digest of what each region shows."""


def _regions(app: Dash) -> dict[str, Render]:
    regions: dict[str, Render] = app.server.extensions.setdefault(__name__, {})
    return regions


def draw_region(app: Dash, region: str, render: Render) -> None:
    """Fill the component with this id from the view, now and after every move."""
    _regions(app)[region] = render


def layout() -> dcc.Store:
    return dcc.Store(id=_SHOWN, data={})


def _or_error(render: Render, view: View) -> Children:
    try:
        return render(view)
    except passes.Error as error:
        return html.P(str(error), className="finding error")


def register(app: Dash, bench: Bench) -> None:
    """Comes after the panels have named their regions."""
    regions = _regions(app)

    @app.callback(
        Output(_SHOWN, "data"),
        *(Output(region, "children") for region in regions),
        Input(ADDRESS, "data"),
        State(_SHOWN, "data"),
        prevent_initial_call=True,
    )
    def redraw(address: str, shown: dict[str, str] | None) -> list[Children]:
        view = bench.view(Address.parse(address))
        drawn = {region: _or_error(render, view) for region, render in regions.items()}
        digests = {region: _digest(children) for region, children in drawn.items()}
        return [
            digests,
            *(no_update if (shown or {}).get(each) == digests[each] else drawn[each] for each in drawn),
        ]


def _digest(children: Children) -> str:
    return hashlib.sha256(to_json_plotly(children).encode(errors="replace")).hexdigest()[:16]
