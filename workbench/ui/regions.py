"""The parts of the page that are drawn again whenever the address changes.

A region that would look the same is left alone.
"""

import hashlib
from collections.abc import Callable
from typing import Any

from dash import no_update
from dash.development.base_component import Component

from workbench.state.page_state import PageState
from workbench.ui.components import Children, failure_note
from workbench.ui.plain import Plain, serialized


class Region(Plain):
    """Fills an element, which needs an id, from the page's state.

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
