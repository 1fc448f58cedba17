"""The parts of the page that are drawn again whenever the address changes.

Dash's renderer pays for every callback. So the regions share two, one for the quick and one for those
that can be slow, and a region that would look the same is left alone.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from dash import Dash, Input, Output, State, dcc, no_update
from dash.development.base_component import Component

from workbench.server.messages import check_fields
from workbench.ui.components import Children, failure_note, tell_script
from workbench.ui.plain import Plain, packed
from workbench.state.address import Address
from workbench.resolver import Bench
from workbench.state.page_state import View
from workbench.wording import in_words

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
        render: Callable[[View], Children],
        *,
        slow: bool = False,
        depends_on: Callable[[View], object] | None = None,
    ) -> None:
        super().__init__(element)
        self.is_slow = slow
        self._render = render
        self._depends_on = depends_on

    def update(self, view: View, shown: str | None) -> tuple[str, Any]:
        """The digest of what it should show, and the content unless it is `shown` already."""
        try:
            digest = self._depends_on and _digest(ascii(self._depends_on(view)))
            if digest and digest == shown:
                return digest, no_update
            content = packed(self._render(view))
        except Exception as error:  # One panel's failure is told in its place, and the others are drawn.
            digest, content = None, packed(failure_note(error))
        digest = digest or _digest(content)
        return digest, no_update if digest == shown else content


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def layout() -> list[dcc.Store]:
    return [dcc.Store(id=each) for each in (_REQUEST, _QUICK, _SLOW)]


def register(app: Dash, bench: Bench) -> None:
    """Finds the regions in the app's layout."""
    found = {name: app.layout[name] for name in app.layout}
    regions = {name: each for name, each in found.items() if isinstance(each, Region)}
    for store, is_slow in ((_QUICK, False), (_SLOW, True)):
        _draw_together(
            app, bench, store, {name: each for name, each in regions.items() if each.is_slow == is_slow}
        )
    tell_script(app, "drawn", _QUICK, _SLOW)


def _draw_together(app: Dash, bench: Bench, store: str, regions: dict[str, Region]) -> None:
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
        with bench.jobs.run(request["job"]):
            try:
                view = bench.view(Address.parse(request["address"]))
            except Exception as error:
                return [answer | {"error": in_words(error)}, *[no_update] * len(regions)]
            updates = [each.update(view, shown.get(name)) for name, each in regions.items()]
        digests, contents = zip(*updates, strict=True)
        return [answer | {"digests": dict(zip(regions, digests, strict=True))}, *contents]
