"""Comparing two pipelines: the form that chooses them, and the banner that says where they part."""

from functools import partial

from dash import dcc, html

from passes import Pipeline
from passes._support.wording import count
from passes.analysis import Parting
from workbench.resolver import Resolver
from workbench.sources import pipelines
from workbench.state.address import RESULT, Position
from workbench.state.page_state import PageState
from workbench.state.timeline import Timeline
from workbench.ui.components import Children, button, cancel_button, does, field, form, muted, table
from workbench.ui.regions import Region


def component(resolver: Resolver) -> Region:
    return Region(html.Div(id="comparison", className="banner"), partial(banner, resolver))


def opener() -> html.Button:
    opens = does("open-form", edit="compare")
    return button("compare", opens, "link", "Compare with another pipeline", id="compare")


def chooser(state: PageState) -> list[Children]:
    if state.address.get("edit") != "compare":
        return []
    pipeline = state.timeline.pipeline
    current = state.position.stage - len(state.timeline.source.recorded)
    usual = [
        button(title, does("compare-pipelines", left=str(left), right=str(right)), "button suggestion")
        for title, left, right in pipelines.suggestions(pipeline, current)
    ]
    boxes = [
        field(
            html.Small(f"{side.capitalize()} pipeline"),
            dcc.Textarea(value=state.address.get(side, str(pipeline)), name=side, rows=3, spellCheck=False),
        )
        for side in pipelines.SIDES
    ]
    return [
        form(does("compare-pipelines"), [*usual, *boxes], "Compare", cancel_button(), kind="boxed chooser")
    ]


def _leave(alone: PageState, other: PageState, at: Position) -> dict[str, str]:
    return does("open", **alone.address.changed(at=at, aside=other.address.pipeline or None).query)


def _pipeline_text(timeline: Timeline, other: Timeline) -> html.Code:
    """The passes that the other pipeline lacks are marked, and stretches that it shares are left out."""
    shared = [str(Pipeline((group,))) for group in other.pipeline.groups]
    parts: list[Children] = []
    texts = [str(Pipeline((group,))) for group in timeline.pipeline.groups]
    differs = any(text not in shared for text in texts)
    for text in texts:
        part = html.Mark(text) if text not in shared else "…" if differs else text
        if part != "…" or parts[-2:-1] != ["…"]:
            parts += [part, ", "]
    return html.Code(parts[:-1] or "no pass", title=str(timeline.pipeline))


def _next_step(alone: PageState, other: PageState, parting: Parting | None, side: str) -> list[Children]:
    taken = parting and (parting.first if side == "left" else parting.second)
    parts: list[Children] = [muted("takes no further step ")] if parting else []
    if taken:
        goes = _leave(alone, other, Position(taken.stage_index, taken.step_index))
        parts = [button(taken.step.title, goes, "link", "Go to this step"), " "]
    if failure := pipelines.run_of(alone.timeline).error:
        parts.append(html.Span(str(failure), className="verdict bad"))
    return parts


def banner(resolver: Resolver, state: PageState) -> Children:
    if not (sides := pipelines.sides(state.address)):
        return None
    left, right = (resolver.resolve(each) for each in sides)
    parting = pipelines.parting(left.timeline, right.timeline)
    said = "The two pipelines take the same steps."
    if parting:
        shared = (
            f"after {count(parting.shared_steps, 'shared step')}"
            if parting.shared_steps
            else "at their first step"
        )
        said = f"The pipelines part {shared}{'' if parting.results else ', and still end alike'}."
    rows = [
        (
            html.Th(side.capitalize()),
            _pipeline_text(one.timeline, other.timeline),
            _next_step(one, other, parting, side),
        )
        for side, one, other in (("left", left, right), ("right", right, left))
    ]
    leaves = _leave(left, right, Position(RESULT))
    stop = button(
        "Stop comparing", leaves, "tool", "Run the left, and set the right aside", id="stop-comparing"
    )
    return html.Div([html.B(said), table(rows), stop], className="finding comparison")
