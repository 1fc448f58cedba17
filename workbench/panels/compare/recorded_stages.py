"""What the list on the left, and the panes' titles, say about stages that come from files."""

from dash import html

from passes._support.wording import count
from workbench.sources.comparisons import two_sides
from workbench.state.address import INPUT, RESULT
from workbench.state.page_state import PageState
from workbench.state.recorded import counts_bookkeeping
from workbench.state.source import LazyStage
from workbench.state.stage import TimelineStage
from workbench.ui.components import Children, button, does, muted, switch
from workbench.wording import distinctive, shortened


def status(lazy_stage: LazyStage, stage: TimelineStage | None) -> tuple[str, str]:
    """The words beside a stage, and their class."""
    if stage.is_unreadable if stage else lazy_stage.problem:
        return "bad file", "error"
    if stage is None:
        return "not read", ""
    if stage.steps:
        return count(len(stage.steps), "step"), "fired"
    return f"{stage.not_compared:,} not compared" if stage.not_compared else "no change", ""


def pane_title(state: PageState, side: str) -> str:
    """The file or the stage that a pane shows; empty where a pass made its graph."""
    timeline, index = state.timeline, state.position.stage
    source, step, stage = timeline.source, state.position.step, state.pair.stage
    if stage and stage.opens_whole and step is not None and 0 < step + (side == "after") < len(stage.steps):
        # Between two steps, the graph is in neither file.
        return f"step {step + 1:,}"
    if index == RESULT:
        index = INPUT if side == "before" else len(timeline.lazy_stages) - 1
    elif side == "before" and 0 <= index < len(source.recorded):
        index -= 1
    if index >= len(source.recorded):
        return ""
    while index != INPUT and (stage := timeline.stage(index)) and stage.is_unreadable:
        index -= 1
    return source.input_label if index == INPUT else source.recorded[index].label


def short_pane_title(state: PageState, side: str, length: int) -> str:
    """Where cutting would make the two read the same, each keeps the words in which they differ."""
    before, after = pane_title(state, "before"), pane_title(state, "after")
    if before != after and shortened(before, length) == shortened(after, length):
        before, after = (f"…{each}…" for each in distinctive(before, after))
    return shortened(before if side == "before" else after, length)


def _bookkeeping_switch(state: PageState) -> html.Button:
    is_on = counts_bookkeeping(state.address)
    return switch(
        "bookkeeping",
        is_on,
        does("set", diff=None if is_on else "all"),
        "Count ids, progress flags, memory offsets and the like as changes",
        id="count-bookkeeping",
    )


def tools(state: PageState) -> list[Children]:
    """For the recorded stage on show, or the first graph."""
    source, index, stage = state.timeline.source, state.position.stage, state.pair.stage
    offered: list[Children] = []
    if stage and stage.summary is not None and stage.steps:
        offered += [
            button("‹ p", does("walk", to="previous"), "tool", "Previous change (p)"),
            button("n ›", does("walk", to="next"), "tool", "Next change (n)"),
        ]
    if stage and stage.summary is not None:
        offered.append(_bookkeeping_switch(state))
    if sides := two_sides(state):
        own_address = sides[0] if index == INPUT else sides[1]
        offered += [
            button("swap", does("swap"), "tool", "Swap the two graphs"),
            button("open", does("open", **own_address.query), "tool", "Open this graph by itself"),
        ]
    can_be_cut = source.own_address and "compare" not in state.address.query
    if can_be_cut and index + 1 < len(source.recorded):
        hint = "Set the later stages aside, so that passes start from this one"
        offered.append(button("passes from here", does("set", until=index + 1), "tool", hint, id="cut-story"))
    return [html.Div(offered, className="tools")] if offered else []


def later_stages(state: PageState) -> list[Children]:
    """Where a story has been cut short, the way back to all of it."""
    if "until" not in state.address.query:
        return []
    index = min(state.position.stage, len(state.timeline.source.recorded) - 1)
    restore = does("set", until=None, p=None, at=index + 1 if index >= 0 else "input")
    link = button("Show them", restore, "link", "The passes below are dropped", id="restore-story")
    return [html.Div([muted("Later stages are set aside. "), link], className="story-cut")]


def unread(state: PageState) -> int:
    """How many stages, recorded or live, have yet to be computed."""
    timeline = state.timeline
    stages = timeline.known_stages()
    return 0 if stages and stages[-1].failure else len(timeline.lazy_stages) - len(stages)


def read_all(state: PageState, purpose: str) -> list[Children]:
    """An offer to compute the remaining stages, if there are any."""
    if not (left := unread(state)):
        return []
    timeline = state.timeline
    is_live = len(timeline.lazy_stages) - left >= len(timeline.source.recorded)
    label = (
        f"Run {count(left, 'more pass', 'more passes')}" if is_live else f"Read {count(left, 'more stage')}"
    )
    return [
        html.P([button(label, does("read-all"), "link read-all"), muted(f" {purpose}")], className="offer")
    ]
