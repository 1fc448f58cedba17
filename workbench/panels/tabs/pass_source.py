"""The Pass source tab: what a pass says of itself, and its code at the line that made this step."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from dash import dcc, html

import passes
from passes import Pass, PassSource
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.components import Children, attributes, muted, table


def _group(state: PageState) -> tuple[Pass, ...]:
    return state.pair.stage.group if state.pair.stage else ()


def line_of_interest(state: PageState) -> tuple[Pass, PassSource, str]:
    """The pass at this position, its code, and what the marked line did."""
    pair, group = state.pair, _group(state)

    def named(name: str) -> Pass:
        return next((each for each in group if each.name == name), group[0])

    if step := pair.step:
        phase = state.position.phase
        at = step.source if phase is None else step.phases[phase].source
        each, did = named(step.pass_name), f"made this {'step' if phase is None else 'phase'}"
        return each, passes.source_of(type(each), at), did if at else ""
    if failure := pair.failure:
        each = named(failure.pass_name)
        source = passes.source_of(type(each))
        lines = re.findall(rf'File "{re.escape(source.file)}", line (\d+)', failure.traceback)
        return (
            (each, PassSource(source.file, source.text, int(lines[-1])), "raised")
            if lines
            else (each, source, "")
        )
    for refusal in pair.stage.refusals if pair.stage else ():
        if state.is_selected(refusal.node) and refusal.why.source:
            each = named(refusal.pass_name)
            return each, passes.source_of(type(each), refusal.why.source), f"declined {refusal.node.name}"
    return group[0], passes.source_of(type(group[0])), ""


def _prose(text: str) -> list[Children]:
    """A docstring marks code with backticks."""
    return [html.Code(part) if index % 2 else part for index, part in enumerate(re.split(r"`+", text))]


def _list(title: str, sentences: Sequence[str]) -> list[Children]:
    return [html.H3(title), html.Ul([html.Li(_prose(each)) for each in sentences])] if sentences else []


def _about(each: Pass) -> html.Div:
    paragraphs = (each.description() or "It has no docstring.").split("\n\n")
    options = [
        (html.Code(option.name), option.type_text, html.Code(option.default_text), option.help)
        for option in passes.options_of(type(each))
    ]
    mended = ", mended here" if each.corrected else ""
    return html.Div(
        [
            html.H3(each.name),
            *(html.Pre(text) if text.startswith(" ") else html.P(_prose(text)) for text in paragraphs),
            *_list(f"The original's faults{mended}", each.faults),
            *_list("Departures from the original", each.departures),
            table(options, ("Option", "Type", "Default", "")),
        ],
        className="pass-about",
    )


def _code(source: PassSource, did: str) -> html.Div:
    if not source.text:
        return html.Div(muted("The code of this pass is not in a file."), className="pass-code")
    text = source.text.rstrip("\n")
    # A fence ends only at a run of backticks as long as itself, so the code stays text.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    place = f"{PurePath(source.file).name}, line {source.line}"
    marker = attributes(data_line=f"{source.file}:{source.line}", style={"--marked": source.line})
    listing = [
        html.Div(className="code-marker", **marker),
        html.Pre("\n".join(map(str, range(1, text.count("\n") + 2))), className="code-numbers"),
        dcc.Markdown(f"{fence}python\n{text}\n{fence}", dedent=False, className="code-text"),
    ]
    return html.Div(
        [
            html.H3([html.Span(place, title=source.file), muted(did)]),
            html.Div(html.Div(listing, className="code-listing"), className="code-scroll"),
        ],
        className="pass-code",
    )


def render(state: PageState) -> Children:
    each, source, did = line_of_interest(state)
    return html.Div([_about(each), _code(source, did)], className="pass-source")


TAB = Tab(
    "source",
    "Pass source",
    render,
    applies=lambda state: bool(_group(state)),
    matters=lambda state: state.pair.failure is not None,
)
