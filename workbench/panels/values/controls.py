"""The choice of inputs and tolerances. It holds for the checks too."""

from dash import dcc, html

from workbench.state.checkers import TOLERANCES, inputs_name
from workbench.state.page_state import PageState
from workbench.state.value_tasks import Overview
from workbench.ui.components import Children, attributes, button, does, field, form, muted, switch
from workbench.wording import shortened


def save_inputs_button(state: PageState) -> Children:
    if state.pair.before.level == "kernel" or state.pair.holder:
        return None
    return button(
        "Save these inputs", attributes(data_export="npz"), "tool", "As an .npz file", id="save-inputs"
    )


def controls(state: PageState, overview: Overview | None) -> html.Div:
    picker = button(
        "Use my inputs…", {}, "tool", "An .npz file with an array for each input, by name", id="pick-inputs"
    )
    parts = [
        html.Div([muted("Inputs"), *_inputs(state, overview)], className="control"),
        html.Div([picker, save_inputs_button(state)], className="control")
        if state.pair.before.level == "operator"
        else None,
        _tolerances(state) if state.pair.before is not state.pair.after or _has_tolerance(state) else None,
    ]
    return html.Div(parts, className="map-controls")


def _inputs(state: PageState, overview: Overview | None) -> list[Children]:
    if name := inputs_name(state.address):
        seeded = button("Use seeded ones", does("set", inputs=None), "tool", id="seed-inputs")
        return [html.B(shortened(name, 40), title=name), seeded]
    if overview is None:
        return []
    text = overview.trials[overview.trial]
    numbers = [
        switch(str(at + 1), at == overview.trial, does("set", trial=at), each)
        for at, each in enumerate(overview.trials)
    ]
    return [*numbers, html.Span(shortened(text, 56), title=text, id="trial")]


def _has_tolerance(state: PageState) -> bool:
    return any(map(state.address.get, TOLERANCES))


def _tolerances(state: PageState) -> html.Form:
    fields = [
        field(
            muted(name),
            dcc.Input(value=state.address.get(name), name=name, placeholder="auto", autoComplete="off"),
            title="What a result may be off by. With both empty, the arithmetic decides. Enter applies it.",
        )
        for name in TOLERANCES
    ]
    return form(does("set-checks"), fields, "Apply", kind="inline tolerances")
