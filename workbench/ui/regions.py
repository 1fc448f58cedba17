"""The parts of the page that are drawn again whenever the address changes.

Dash's renderer pays for every callback. So the regions share two, one for the quick and one for those
that can be slow, and a region that would look the same is left alone.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from dash import Dash, Input, Output, State, dcc, no_update
from dash.development.base_component import Component

from workbench.resolver import Resolver
from workbench.server.messages import check_fields
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.ui.components import Children, call_script, failure_note
from workbench.ui.plain import Plain, serialized
from workbench.wording import error_text

_REQUEST = "regions-request"
"""The id of the store that holds the address on show, and a name for the job of drawing it."""
_QUICK, _SLOW = "quick-regions", "slow-regions"
"""The stores that hold each callback's last answer: its job, a digest for each region, and any error."""


class Region(Plain):
    """Fills an element, which needs an id, from the view.

    `slow` keeps it from holding up the step's title. With `depends_on`, it is drawn only when that changes.
    """

    def __init__(
        self,
        element: Component,
        render: Callable[[PageState], Children],
        *,
        slow: bool = False,
        depends_on: Callable[[PageState], object] | None = None,
    ) -> None:
        super().__init__(element)
        self.is_slow = slow
        self._render = render
        self._depends_on = depends_on

    def update(self, state: PageState, shown: str | None) -> tuple[str, Any]:
        """The digest of what it should show, and the content unless it is `shown` already."""
        try:
            digest = self._depends_on and _digest(ascii(self._depends_on(state)))
            if digest and digest == shown:
                return digest, no_update
            content = serialized(self._render(state))
        except Exception as error:  # One panel's failure is told in its place, and the others are drawn.
            digest, content = None, serialized(failure_note(error))
        digest = digest or _digest(content)
        return digest, no_update if digest == shown else content


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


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
