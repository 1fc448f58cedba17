"""What a tab of the inspector consists of."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.state.page_state import PageState
from workbench.ui.components import Children


@dataclass(frozen=True)
class Tab:
    key: str
    label: str
    render: Callable[[PageState], Children]
    applies: Callable[[PageState], bool] = lambda state: True
    """A tab is offered only where it has something to do."""
    subject: Callable[[PageState], object] = lambda state: None
    """Whenever this changes, the tab is scrolled back to its top."""
    leads: Callable[[PageState], bool] = lambda state: False
    """Whether it is shown in place of the first tab, as long as none has been chosen."""
    matters: Callable[[PageState], bool] = lambda state: False
    """Whether it has a button of its own here. Otherwise it waits under More."""
    shows_inferred: bool = False
    """Whether it is drawn again when the inferred shapes of a very large graph arrive."""
