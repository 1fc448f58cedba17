"""The Lessons menu, and the card that tells the current stop."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from dash import dcc, html

from passes import did_you_mean
from workbench.documents.lesson import Lesson
from workbench.lessons import library
from workbench.lessons.answers import ExpectedAnswer
from workbench.lessons.guide import lesson_of
from workbench.lessons.stops import answer_at, current_stop, state_at_stop, stop_number
from workbench.memory.ports import port_pairs_at
from workbench.panels.tabs import TABS
from workbench.resolver import Resolver
from workbench.state.page_state import PageState, Resolve
from workbench.ui.components import Children, button, does, form, menu, menu_item
from workbench.ui.regions import Region

_EMPHASIS = re.compile(r"(`[^`]+`|\*\*[^*]+\*\*)")


def picker() -> html.Details:
    lessons = [
        menu_item(each.title, each.summary, does("open", lesson=name))
        for name, each in library.shipped().items()
    ]
    detail = "Larger type, and nothing but the step. Key: Shift+P"
    present = menu_item("Presentation mode", detail, {}, id="present")
    return menu("Lessons ▾", [*lessons, html.H2("On a projector"), present], "wide", id="lessons-menu")


def component(resolver: Resolver) -> Region:
    return Region(html.Section(id="lesson", className="lesson"), partial(card, resolver.resolve))


def card(resolve: Resolve, state: PageState, takes_guesses: bool = True) -> Children:
    if (lesson := lesson_of(state)) is None:
        return None
    number = stop_number(lesson, state.address)
    stop = lesson.stops[number - 1]
    parts = [
        html.Div(
            [html.Span(lesson.title), html.Span(f"{number} of {len(lesson.stops)}")], className="lesson-head"
        ),
        html.H2(stop.title, id="stop-title"),
        *(html.P(each, className="finding error") for each in _mistakes(resolve, lesson, state)),
        *map(_paragraph, stop.text),
    ]
    if stop.asks:
        parts.append(_paragraph(stop.settings["ask"].value, "question"))
    if state.hides_outcome and takes_guesses:
        parts.append(_guess_form(number))
    elif not state.hides_outcome and (answer := answer_at(resolve, lesson, state.address)):
        parts += [_verdict(answer, state.address.get("guess")), *map(_paragraph, stop.explanation)]
    buttons = _buttons(state, number == 1, number == len(lesson.stops), takes_guesses)
    return [*parts, html.Div(list(buttons), id="lesson-buttons", className="lesson-buttons")]


def _mistakes(resolve: Resolve, lesson: Lesson, state: PageState) -> Iterator[str]:
    """The tab and the port of the stop, if they are not to be had there. Only the panels know that."""
    stop = current_stop(lesson, state.address)
    if not (stop.tab or stop.port):
        return
    there = state_at_stop(resolve, lesson, state.address)
    tabs = [tab.key for tab in TABS if tab.applies(there)]
    if (tab := stop.settings.get("tab")) and stop.tab not in tabs:
        hint = did_you_mean(tab.value, tabs) or f" There are {', '.join(tabs)}."
        yield f"{tab.place}: There is no tab {tab.value!r} at this stop.{hint}"
    if port := stop.settings.get("port"):
        node = there.of_interest
        if node is None or stop.port not in [each.key for each in port_pairs_at(there.pair, node)]:
            cause = f"{node.name} has no {port.value}" if node else "A port needs a node. Add 'select: NODE'"
            yield f"{port.place}: {cause}."


def _paragraph(text: str, kind: str = "") -> html.P:
    """Of Markdown, only `code`, **bold** and lists are understood. All else is text."""
    pieces: list[Children] = _EMPHASIS.split(re.sub(r"^[-*+] ", "• ", text))
    pieces[1::2] = [html.Code(each[1:-1]) if each[0] == "`" else html.B(each[2:-2]) for each in pieces[1::2]]
    return html.P(pieces, className=kind)


def _guess_form(number: int) -> html.Form:
    # An id of its own keeps the last stop's guess out of the box.
    box = dcc.Input(
        id=f"guess-{number}", name="guess", value="", placeholder="Your prediction", autoComplete="off"
    )
    return form(does("guess"), [box], "Check")


def _verdict(answer: ExpectedAnswer, guess: str) -> html.Div:
    shown = html.Code(str(answer))
    if not guess:
        return html.Div(["Answer: ", shown], id="verdict", className="finding")
    if answer.accepts(guess):
        return html.Div([html.B("✓ Right."), shown], id="verdict", className="finding right")
    told: list[Children] = [html.B("Not quite."), "You said ", html.Code(guess), "It is ", shown]
    return html.Div(told, id="verdict", className="finding warning")


def _buttons(state: PageState, is_first: bool, is_last: bool, takes_guesses: bool) -> Iterator[Children]:
    if not is_first:
        yield button(
            "‹ Back",
            does("turn", to="previous"),
            "button",
            "Previous stop ([ or Page Up)",
            id="previous-stop",
        )
    if state.hides_outcome or not is_last:
        kind = "button" if state.hides_outcome and takes_guesses else "button primary"
        label = "Reveal" if state.hides_outcome else "Next ›"
        yield button(label, does("turn", to="next"), kind, "Go on (] or Page Down)", id="next-stop")
    elif following := _following(state.address.get("lesson")):
        yield button("Next lesson ›", does("open", lesson=following), "button", id="next-lesson")


def _following(name: str) -> str | None:
    return dict(pairwise(library.shipped())).get(name)
