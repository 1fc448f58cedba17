"""The controls that edit the pipeline: add a pass, set its options, move it, switch it off, remove it."""

from typing import Any

from dash import dcc, html

import passes
from passes import Option, Pass
from workbench.actions.pipeline_edits import OPTION_FIELD
from workbench.state.page_state import PageState
from workbench.ui.components import (
    Children,
    button,
    cancel_button,
    does,
    field,
    form,
    menu,
    menu_item,
    switch,
)
from workbench.ui.regions import Region

_STARTERS = {
    "operator": (
        ("infer-shape", "Work out every shape, origin and stored."),
        ("infer-symbolic", "Follow unknown dims as symbols."),
        ("simplify", "Clean up an ONNX model, so that it can be saved."),
        ("fuse", "Fold BatchNorm, and fuse LayerNorm, RMSNorm and Gelu."),
        ("lower", "From the framework's shapes to the chip's formats."),
        ("autofuse", "From operators to kernels, with their axes and strides."),
        ("o3", "The original's folding and clean-ups."),
    ),
    "kernel": (("kernel-v1", "The original's list of kernel passes."),),
}


def component() -> Region:
    """The menu of passes is long, so a mere step leaves it alone."""
    return Region(html.Div(id="adder"), adder, depends_on=_on_offer)


def _on_offer(state: PageState) -> object:
    timeline = state.timeline
    is_begun = bool(timeline.lazy_stages or state.address.get("aside"))
    return id(state.registry), timeline.input.level, is_begun, state.address.get("add")


def _summary(kind: type[Pass]) -> str:
    return kind.description().split("\n\n")[0]


def _as_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return "" if value is None else str(value)


def _field(option: Option, value: Any) -> html.Label:
    name = OPTION_FIELD + option.name
    control: Children
    if option.type is bool and not option.is_list:
        # The first choice is the one shown, so the present value goes first.
        control = html.Select(
            [html.Option(str(each).lower()) for each in (bool(value), not value)], name=name
        )
    else:
        control = dcc.Input(
            value=_as_text(value),
            name=name,
            autoComplete="off",
            placeholder="required" if option.required else "",
        )
    return field(html.Code(option.name), control, html.Small(option.help))


def _options_form(kind: type[Pass], present: Pass | None, action: dict[str, Any], submit: str) -> html.Form:
    fields = [_field(each, getattr(present, each.name, each.default)) for each in passes.options_of(kind)]
    heading = [] if present else [html.B(kind.name), html.Small(_summary(kind))]
    return form(action, [*heading, *fields], submit, cancel_button(), kind="boxed")


def tools(state: PageState, group: int) -> list[Children]:
    """A row of buttons for each pass of the group. At a step, only for the pass that took it."""
    members = state.timeline.pipeline.groups[group]
    is_last = group == len(state.timeline.pipeline.groups) - 1
    names = {each.name for each in members}
    acting = names & {state.pair.step and state.pair.step.pass_name} or names
    rows: list[Children] = []
    for member, each in enumerate(members):
        which, key = {"group": group, "member": member}, f"{group}.{member}"
        if each.name not in acting and state.address.get("edit") != key:
            continue
        mend = switch(
            "corrected",
            each.corrected,
            does("switch-pass", option="corrected", **which),
            "Mend the original's faults",
        )
        buttons = [
            *([html.Small(each.name)] if len(members) > 1 else []),
            switch(
                "on" if each.enabled else "off",
                each.enabled,
                does("switch-pass", **which),
                "Switch off" if each.enabled else "Switch on",
            ),
            *([mend] if each.faults else []),
            button("options", does("open-form", edit=key), "tool", "Set this pass's options"),
            button("↑", does("move-pass", by=-1, **which), "tool", "Move up", disabled=not (group or member)),
            button(
                "↓",
                does("move-pass", by=1, **which),
                "tool",
                "Move down",
                disabled=is_last and member == len(members) - 1,
            ),
            button("✕", does("remove-pass", **which), "tool", "Remove"),
        ]
        rows.append(html.Div(buttons, className="tools"))
        if state.address.get("edit") == key:
            rows.append(
                _options_form(
                    type(each),
                    each,
                    does("configure-pass", name=each.name, in_kernels=each.in_kernels or None, **which),
                    "Apply",
                )
            )
    return rows


def text_form(state: PageState) -> list[Children]:
    if state.address.get("edit") != "text":
        return []
    text = str(state.timeline.pipeline) or state.address.get("aside")
    box = dcc.Textarea(value=text, name="text", rows=6, spellCheck=False)
    return [form(does("set-pipeline"), [box], "Apply", cancel_button(), kind="boxed")]


def adder(state: PageState) -> list[Children]:
    level = state.timeline.input.level
    kinds = {each.name: each for each in state.registry.passes if each.level == level}
    if kind := kinds.get(state.address.get("add")):
        return [_options_form(kind, None, does("add-pass", name=kind.name), "Add")]
    presets = [
        menu_item(each.name, each.description, does("add-pass", name=each.name))
        for each in state.registry.presets
        if each.level == level
    ]
    items = [menu_item(name, _summary(each), _choose(each)) for name, each in sorted(kinds.items())]
    return [
        menu(
            "+ Add a pass",
            [html.H2("Passes"), *items, html.H2("Presets"), *presets, *_for_kernels(state)],
            "adder wide",
            id="add-pass",
        ),
        *_suggestions(state),
    ]


def _for_kernels(state: PageState) -> list[Children]:
    """One that needs options names the axes of one kernel, and is written as text."""
    if state.timeline.input.level == "kernel":
        return []
    kinds = sorted(
        (each for each in state.registry.passes if each.level == "kernel"), key=lambda each: each.name
    )
    items = [
        menu_item(each.name, _summary(each), does("add-pass", name=each.name, in_kernels=True))
        for each in kinds
        if not any(option.required for option in passes.options_of(each))
    ]
    return [html.H2("In every kernel"), *items]


def _suggestions(state: PageState) -> list[Children]:
    """Where to start with a graph that has no pipeline yet."""
    if state.timeline.lazy_stages or state.address.get("aside"):
        return []
    items = [
        menu_item(name, what, does("add-pass", name=name))
        for name, what in _STARTERS[state.timeline.input.level]
    ]
    return [html.Div([html.H2("Try"), *items], className="suggestions")]


def _choose(kind: type[Pass]) -> dict[str, Any]:
    needs_options = any(each.required for each in passes.options_of(kind))
    return does("open-form", add=kind.name) if needs_options else does("add-pass", name=kind.name)
