"""What the list on the left, and the panes' titles, say about stages that come from files."""

from dash import html

from passes import Stage
from workbench.ui.components import Children, button, does, muted
from workbench.state.address import INPUT, RESULT
from workbench.state.recorded import Recorded, counts_bookkeeping, is_unreadable
from workbench.state.source import Slot
from workbench.sources.comparisons import compared, comparing
from workbench.state.page_state import View
from workbench.wording import count


def status(slot: Slot, stage: Stage | None) -> tuple[str, str]:
    """The words beside a stage, and their class."""
    if is_unreadable(stage) or (stage is None and slot.problem):
        return "bad file", "error"
    if stage is None:
        return "not read", ""
    return (count(len(stage.after), "node"), "fired") if stage.steps else ("no change", "")


def pane_title(view: View, side: str) -> str:
    """The file or the stage that a pane shows; empty where a pass made its graph."""
    timeline, index = view.timeline, view.position.stage
    source = timeline.source
    if index == RESULT:
        index = INPUT if side == "before" else len(timeline.slots) - 1
    elif side == "before" and 0 <= index < len(source.recorded):
        index -= 1
    if index >= len(source.recorded):
        return ""
    while index != INPUT and is_unreadable(timeline.stage(index)):
        index -= 1
    return source.input_label if index == INPUT else source.recorded[index].label


def bookkeeping_switch(view: View) -> html.Button:
    is_on = counts_bookkeeping(view.address)
    return button(
        "bookkeeping",
        does("set", diff=None if is_on else "all"),
        "tool on" if is_on else "tool",
        "Count ids, progress flags, memory offsets and the like as changes",
        id="count-bookkeeping",
    )


def tools(view: View) -> list[Children]:
    """For the recorded stage on show, or the first graph."""
    source, index, stage = view.timeline.source, view.position.stage, view.moment.stage
    offered: list[Children] = []
    if isinstance(stage, Recorded) and stage.steps:
        offered += [
            button("‹ p", does("walk", to="previous"), "tool", "Previous change (p)"),
            button("n ›", does("walk", to="next"), "tool", "Next change (n)"),
        ]
    if isinstance(stage, Recorded) and not is_unreadable(stage):
        offered.append(bookkeeping_switch(view))
    if "compare" in view.address.query:
        before, after = compared(view.address)
        alone = before if index == INPUT else after
        offered += [
            button("swap", does("open", **comparing(after, before).query), "tool", "Swap the two graphs"),
            button("open", does("open", **alone.query), "tool", "Open this graph by itself"),
        ]
    elif source.alone and index + 1 < len(source.recorded):
        hint = "Set the later stages aside, so that passes start from this one"
        offered.append(button("passes from here", does("set", until=index + 1), "tool", hint, id="cut-story"))
    return [html.Div(offered, className="tools")] if offered else []


def later_stages(view: View) -> list[Children]:
    """Where a story has been cut short, the way back to all of it."""
    if "until" not in view.address.query:
        return []
    index = min(view.position.stage, len(view.timeline.source.recorded) - 1)
    restore = does("set", until=None, p=None, at=index + 1 if index >= 0 else "input")
    link = button("Show them", restore, "link", "The passes below are dropped", id="restore-story")
    return [html.Div([muted("Later stages are set aside. "), link], className="story-cut")]


def unread(view: View) -> int:
    """How many stages, recorded or live, have yet to be computed."""
    timeline = view.timeline
    stages = timeline.stages(compute=timeline.is_small)
    return 0 if stages and stages[-1].failure else len(timeline.slots) - len(stages)


def read_all(view: View, purpose: str) -> list[Children]:
    """An offer to compute the remaining stages, if there are any."""
    if not (left := unread(view)):
        return []
    timeline = view.timeline
    is_live = len(timeline.slots) - left >= len(timeline.source.recorded)
    label = f"Run {count(left, 'more pass')}" if is_live else f"Read {count(left, 'more stage')}"
    return [
        html.P([button(label, does("read-all"), "link read-all"), muted(f" {purpose}")], className="offer")
    ]
