"""The tabs under the panes."""

from dash import Dash, html

from workbench.panels.parts import Children, button, does
from workbench.panels.regions import draw_region
from workbench.panels.tabs import TABS
from workbench.state.bench import Bench
from workbench.state.view import View


def layout() -> html.Section:
    return html.Section(id="inspector", className="inspector")


def render(view: View) -> Children:
    tabs = [tab for tab in TABS if tab.applies(view)]
    usual = next((tab for tab in tabs if tab.leads(view)), tabs[0])
    current = next((tab for tab in tabs if tab.key == view.address.get("tab")), usual)
    buttons = [
        button(
            tab.label,
            does("set", tab=tab.key),
            "tab-button current" if tab is current else "tab-button",
            id=f"tab-{tab.key}",
        )
        for tab in tabs
    ]
    return [
        html.Div(buttons, className="tabs"),
        html.Div(current.render(view), id=f"{current.key}-tab", className="tab-body"),
    ]


def register(app: Dash, bench: Bench) -> None:
    draw_region(app, "inspector", render)
    for tab in TABS:
        tab.register(app, bench)
