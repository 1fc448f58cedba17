"""Pipeline text that is kept but not run: it can no longer be read, or it was the other one of two."""

from dash import html

from passes._support.errors import PipelineError
from workbench.state.page_state import PageState
from workbench.ui.components import Children, button, does


def render(state: PageState) -> list[Children]:
    if not (text := state.address.get("aside")):
        return []
    parts: list[Children]
    try:
        state.parse_pipeline(text)
    except PipelineError as error:
        parts = [html.B("This pipeline cannot run"), _marked(text, error), html.P(error.cause)]
        buttons = [button("Edit", does("open-form", edit="text"), "tool")]
    else:
        parts = [html.B("Set aside"), html.Code(text)]
        compares = does("compare-pipelines", left=str(state.timeline.pipeline), right=text)
        buttons = [button("Run it", does("swap-pipelines"), "tool"), button("Compare", compares, "tool")]
    buttons.append(button("Discard", does("set", aside=None), "tool"))
    return [html.Div([*parts, html.Div(buttons, className="form-buttons")], id="aside", className="finding")]


def _marked(text: str, error: PipelineError) -> html.Code:
    start, end = error.span
    return html.Code([text[:start], html.Mark(text[start:end]) if end > start else None, text[end:]])
