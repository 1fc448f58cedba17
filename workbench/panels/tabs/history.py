"""The life of one node through the stages, be they dumps or passes."""

from dash import html

from passes import Node, analysis
from workbench.panels.compare.matches import guess_tag
from workbench.panels.compare.recorded_stages import read_all
from workbench.panels.tabs.tab import Tab
from workbench.state.address import Position
from workbench.state.page_state import PageState
from workbench.ui.components import Children, around, button, does, empty, muted, table
from workbench.wording import shortened

_SHOWN_EVENTS = 100
_SHOWN_DIFFERENCES = 5
_SHOWN_NAMES = 8
_TENSOR_FIELDS = ("shape", "format", "dtype")
_MARKS = {"appeared": "added", "removed": "removed", "rewired": "rewired", "present": ""}


def _position(event: analysis.Event) -> Position:
    return Position() if event.stage is None else Position(event.stage, event.step)


def _link(label: str, event: analysis.Event, node: Node, hint: str = "") -> html.Button:
    """Goes to the event with a node selected, whether or not anything marks that node there."""
    return button(label, does("set", at=str(_position(event)), node=node.id, scope=None), "link", hint)


def _place(state: PageState, event: analysis.Event) -> html.Button:
    timeline = state.timeline
    if event.stage is None:
        return _link(timeline.source.input_title, event, event.node)
    stage, label = timeline.stage(event.stage), timeline.lazy_stages[event.stage].label
    if stage is None or event.step is None:
        return _link(label, event, event.node)
    return _link(f"{label} · step {event.step + 1:,}", event, event.node, stage.steps[event.step].title)


def _difference(each: analysis.Difference) -> html.Div:
    before, after = (shortened(value or "none", 80) for value in (each.before, each.after))
    return html.Div([muted(each.label), html.Code(f"{before} → {after}")], className="caption")


def _urgency(each: analysis.Difference) -> tuple[bool, bool, bool]:
    return each.field not in _TENSOR_FIELDS, each.kind == "attribute", each.port.startswith("input")


def _details(event: analysis.Event) -> list[Children]:
    lines: list[Children] = []
    if event.related:
        words = {"appeared": "made from", "fused": "from"}.get(event.kind, "its place is taken by")
        links = [_link(each.name, event, each) for each in event.related[:_SHOWN_NAMES]]
        lines.append(
            html.Div([muted(words), *links, _more(event.related, _SHOWN_NAMES)], className="caption")
        )
    if event.kind in ("present", "appeared"):
        lines.append(html.Div([muted("as"), event.node.name, muted(event.node.op)], className="caption"))
    lines += map(_difference, sorted(event.differences, key=_urgency)[:_SHOWN_DIFFERENCES])
    lines.append(_more(event.differences, _SHOWN_DIFFERENCES))
    if event.original_names:
        names = ", ".join(event.original_names[:_SHOWN_NAMES])
        rest = _more(event.original_names, _SHOWN_NAMES)
        lines.append(html.Div([muted("in the user's model"), html.Code(names), rest], className="caption"))
    return lines


def _more(items: tuple[object, ...], shown: int) -> Children:
    return html.Small(f"and {len(items) - shown:,} more") if len(items) > shown else None


def _unread_before(state: PageState, event: analysis.Event) -> Children:
    """A stage after a bad file also shows what happened in that file."""
    labels: list[str] = []
    for index in range((event.stage or 0) - 1, -1, -1):
        stage = state.timeline.stage(index, compute=False)
        if not (stage and stage.is_unreadable):
            break
        labels.insert(0, stage.name)
    is_recorded = (event.stage or 0) < len(state.timeline.source.recorded)
    return (
        html.Div(muted(f"or in {', '.join(labels)}, which cannot be read"))
        if labels and is_recorded
        else None
    )


def _row(state: PageState, event: analysis.Event) -> list[Children]:
    stage = None if event.stage is None else state.timeline.stage(event.stage)
    is_guess = stage is not None and event.node.id in stage.guessed
    here = state.position
    is_here = _position(event) in (Position(here.stage), Position(here.stage, here.step))
    kind = html.Span(event.kind, className=f"mark {_MARKS.get(event.kind, 'changed')}")
    return [
        html.Td([_place(state, event), _unread_before(state, event)], className="here" if is_here else ""),
        [kind, guess_tag() if is_guess else None],
        _details(event),
    ]


def events_of(state: PageState, node: Node) -> list[analysis.Event]:
    """As far as the stages have been computed."""
    return analysis.history(state.timeline.known_stages(), node.id)


def render(state: PageState) -> Children:
    if (node := state.of_interest) is None:
        return empty("Click a node to see where it appeared, what it was made from and when it changed.")
    events = events_of(state, node)
    here = sum(each.stage is None or 0 <= each.stage < state.position.stage for each in events)
    listed = around(here, len(events), _SHOWN_EVENTS)
    shown = events[listed.start : listed.stop]
    part = f" · events {listed.start + 1:,} to {listed.stop:,} of {len(events):,}" if shown != events else ""
    return html.Div(
        [
            html.H3([node.name, " ", muted(node.op + part)]),
            table((_row(state, each) for each in shown), kind="events"),
            *read_all(state, "to see what becomes of it."),
        ],
        className="history",
    )


TAB = Tab(
    "history",
    "History",
    render,
    applies=lambda state: bool(state.timeline.lazy_stages) and not state.pair.holder,
    matters=lambda state: state.selected is not None and state.pair.step is not None,
)
