"""The tabs under the panes."""

from dash import html

from workbench.drawing.inference import pending_shapes
from workbench.panels.tabs import TABS
from workbench.panels.tabs.tab import Tab
from workbench.runtime.background import TaskPoll
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does, failure_note, menu
from workbench.ui.live import live
from workbench.ui.regions import Region


def component() -> Region:
    return Region(html.Section(id="inspector", className="inspector"), render, slow=True)


def _body(tab: Tab, state: PageState) -> Children:
    """If one tab fails or is cancelled, the buttons of the others stay."""
    try:
        is_early = tab.shows_inferred and pending_shapes(state)
        return _awaiting_shapes(state, tab.label) if is_early else tab.render(state)
    except Exception as error:
        return failure_note(error)


@live
def _awaiting_shapes(state: PageState, poll: TaskPoll, label: str) -> Children:
    poll.pending += pending_shapes(state)
    return next(tab for tab in TABS if tab.label == label).render(state)


def _button(tab: Tab, kind: str) -> html.Button:
    return button(tab.label, does("set", tab=tab.key), kind, id=f"tab-{tab.key}")


def render(state: PageState) -> Children:
    tabs = [tab for tab in TABS if tab.applies(state)]
    usual = next((tab for tab in tabs if tab.leads(state)), tabs[0])
    current = next((tab for tab in tabs if tab.key == state.address.get("tab")), usual)
    shown = [tab for tab in tabs if tab is current or tab.matters(state)]
    buttons: list[Children] = [
        _button(tab, "tab-button current" if tab is current else "tab-button") for tab in shown
    ]
    if others := [_button(tab, "menu-item") for tab in tabs if tab not in shown]:
        buttons.append(menu("More ▾", others, id="more-tabs"))
    return [
        html.Div(buttons, className="tabs"),
        html.Div(
            _body(current, state),
            id=f"{current.key}-tab",
            key=f"{current.key} {current.subject(state)}",
            className="tab-body",
        ),
    ]
