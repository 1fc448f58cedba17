"""The Dash callbacks that draw the regions.

Dash's renderer takes time for every callback. So all regions share two: one for the quick regions, and one
for those that can be slow.
"""

from collections.abc import Sequence
from typing import Any

from dash import Dash, Input, Output, State, dcc, no_update

from workbench.resolver import Resolver
from workbench.server.messages import check_fields
from workbench.state.address import Address
from workbench.ui.components import call_script
from workbench.ui.regions import Region
from workbench.wording import error_text

_REQUEST = "regions-request"
"""The id of the store that holds the address on show, and a name for the job of drawing it."""
_QUICK, _SLOW = "quick-regions", "slow-regions"
"""The stores that hold each callback's last answer: its job, a digest for each region, and any error."""


def stores() -> list[dcc.Store]:
    return [dcc.Store(id=each) for each in (_REQUEST, _QUICK, _SLOW)]


def register(app: Dash, resolver: Resolver) -> None:
    """Finds the regions in the app's layout."""
    found = {name: app.layout[name] for name in app.layout}
    regions = {name: each for name, each in found.items() if isinstance(each, Region)}
    for store, is_slow in ((_QUICK, False), (_SLOW, True)):
        _draw_together(
            app, resolver, store, {name: each for name, each in regions.items() if each.is_slow == is_slow}
        )
    call_script(app, "drawn", _QUICK, _SLOW)


def _draw_together(app: Dash, resolver: Resolver, store: str, regions: dict[str, Region]) -> None:
    @app.callback(
        Output(store, "data"),
        *(Output(name, "content") for name in regions),
        Input(_REQUEST, "data"),
        State(store, "data"),
        prevent_initial_call=True,
    )
    def redraw(request: dict[str, str], last: dict[str, Any] | None) -> Sequence[Any]:
        check_fields(request, job=str, address=str)
        shown = last["digests"] if last else {}
        answer = {"job": request["job"], "digests": shown, "error": ""}
        with resolver.jobs.run(request["job"]):
            try:
                state = resolver.resolve(Address.parse(request["address"]))
            except Exception as error:
                return [answer | {"error": error_text(error)}, *[no_update] * len(regions)]
            updates = [each.update(state, shown.get(name)) for name, each in regions.items()]
        digests, contents = zip(*updates, strict=True)
        return [answer | {"digests": dict(zip(regions, digests, strict=True))}, *contents]
