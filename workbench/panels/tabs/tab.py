"""What a tab of the inspector consists of."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.ui.components import Children
from workbench.state.page_state import View


@dataclass(frozen=True)
class Tab:
    key: str
    label: str
    render: Callable[[View], Children]
    applies: Callable[[View], bool] = lambda view: True
    """A tab is offered only where it has something to do."""
    subject: Callable[[View], object] = lambda view: None
    """Whenever this changes, the tab is scrolled back to its top."""
    leads: Callable[[View], bool] = lambda view: False
    """Whether it is shown in place of the first tab, as long as none has been chosen."""
