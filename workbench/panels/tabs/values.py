"""The Values tab: what both graphs compute on the same inputs, along the graph and at one tensor."""

from dash import html

from passes import Port
from passes._support.wording import count
from passes.analysis import TensorComparison
from workbench.figures.values import error_chart
from workbench.panels.tabs.tab import Tab
from workbench.panels.values.controls import controls
from workbench.panels.values.tensor import tensor_values
from workbench.runtime.background import TaskPoll
from workbench.state import value_tasks
from workbench.state.address import RESULT, Position
from workbench.state.graph_pair import Side
from workbench.state.page_state import PageState
from workbench.state.value_tasks import Overview
from workbench.ui.components import (
    Children,
    attributes,
    button,
    does,
    empty,
    muted,
    plotly_graph,
    side_by_side,
)
from workbench.ui.live import live
from workbench.wording import short_name


def _chosen(state: PageState, overview: Overview) -> tuple[Side, Port] | None:
    """The selected node's tensor, or else the first that differs, the step's own, or the last."""
    if state.selected is None and overview.first:
        return "after", overview.first.pair.after
    node = state.selected or (state.of_interest if state.pair.step else None)
    if node is None or not (node.outputs or state.selected):
        return ("after", overview.tensors[-1].pair.after) if overview.tensors else None
    side: Side = "after" if node in state.pair.after else "before"
    if not node.outputs:
        return next(((side, source) for _, source in node.connected()), None)
    outputs = {f"out{index}": index for index in range(len(node.outputs))}
    return side, node.port(outputs.get(state.address.get("port"), 0))


def _summary(state: PageState, overview: Overview) -> html.H3:
    results, kind = {
        True: ("✓ The results agree", "same"),
        False: ("✕ The results differ", "bad"),
        None: ("Not known to agree", "unchecked"),
    }[overview.agree]
    parts: list[Children] = [html.Span(results, className=f"verdict {kind}")]
    if first := overview.first:
        asks = does("select-output", node=first.pair.after.node, output=first.pair.after.output)
        parts += [
            muted("First to differ:"),
            button(short_name(first.name, 36), asks, "link name", first.name),
        ]
    elif overview.agree is None:
        reasons = (each.reason for each in reversed(overview.tensors) if each.reason)
        reason = next(reasons, "no result has a counterpart")
        parts.append(html.Span(reason, title=reason, className="muted name"))
    return html.H3(parts)


def _along_the_graph(state: PageState, overview: Overview, chosen: Port | None) -> list[Children]:
    whole = button("Whole run", does("go", at="result"), "link", "The input beside the end of the run")
    is_whole = state.position.stage == RESULT or (state.timeline.is_comparison and not state.pair.step)
    caption = muted(f"Relative error of {count(len(overview.tensors), 'tensor')}, in graph order")
    return [
        _summary(state, overview),
        html.Div(plotly_graph(error_chart(overview.tensors, chosen)), className="error-chart"),
        html.Div([caption, None if is_whole else whole], className="caption"),
    ]


def _step_buttons(state: PageState, found: TensorComparison | None) -> list[Children]:
    """For the step on show, or for the one that made the chosen tensor's error."""
    is_made_here = found is not None and "made here" in found.cause
    number = value_tasks.step_at_fault(state, found if is_made_here else None)
    if number is None or state.pair.stage is None or state.pair.before.level == "kernel":
        return []
    at, title = str(Position(state.position.stage, number)), state.pair.stage.steps[number].title
    hint = "Save the graph before and after it as two small models, with their inputs"
    go = button(f"Step {number + 1}: {title}", does("go", at=at), "link name", title, id="faulty-step")
    cut = button("Cut out this step", attributes(data_export="zip", data_at=at), "tool", hint, id="cut-out")
    return [html.Div([cut, None if state.pair.step else go], className="check-buttons")]


@live
def _values(state: PageState, poll: TaskPoll, _: str) -> Children:
    result = poll.result_of(value_tasks.overview_task(state))
    if (overview := result.value) is None:
        waiting = (
            html.P(result.error, className="finding error") if result.error else empty("Running the graph…")
        )
        return [controls(state, None), waiting]
    detail: list[Children] = [empty("Click a node to see its values.")]
    port = None
    if chosen := _chosen(state, overview):
        found = poll.result_of(value_tasks.tensor_task(state, *chosen))
        detail = (
            tensor_values(state, chosen[0], found.value)
            if found.value
            else [empty(found.error or "Computing…")]
        )
        detail += _step_buttons(state, found.value.comparison if found.value else None)
        port = found.value.ports.get("after") if found.value else None
    if not overview.tensors:
        return [controls(state, overview), html.Div(detail, className="side")]
    return [controls(state, overview), side_by_side(_along_the_graph(state, overview, port), detail)]


TAB = Tab(
    "values",
    "Values",
    lambda state: html.Div(_values(state), className="values"),
    lambda state: not state.pair.holder,
    matters=lambda state: state.pair.before is not state.pair.after,
)
