"""The Why not tab: the nodes that this pass declined, and what each pass makes of the selected node."""

from collections.abc import Sequence

from dash import html

from passes import Node, NodePass, Pass, Refusal, Stage
from passes._support.wording import count
from passes.analysis import Advice, Verdict
from workbench.panels.tabs.pattern_miss import drawn_miss
from workbench.panels.tabs.tab import Tab
from workbench.runtime.background import TaskPoll, TaskResult
from workbench.state import why_not_tasks
from workbench.state.address import Position
from workbench.state.page_state import PageState
from workbench.state.why_not_tasks import InsertionPoint
from workbench.ui.components import Children, button, does, muted, side_by_side, table
from workbench.ui.live import live
from workbench.wording import shortened

_LISTED = 40
_NAME_LENGTH = 32


def _link(state: PageState, node: Node) -> Children:
    """A node that this step lacks is shown in the pass as a whole."""
    shows = does("select", node=node.id)
    if state.node(node.id) is None:
        shows = does("go", at=str(Position(state.position.stage)), node=node.id)
    return button(shortened(node.name, _NAME_LENGTH), shows, "link", f"Show {node.name}")


def _remedies(firsts: Sequence[str], insertion: InsertionPoint, then: str = "") -> list[Children]:
    """`then` is the text of the pass that is helped, unless the pipeline has that pass next already."""
    lines = []
    for first in firsts:
        line: list[Children] = [f"Running {first} first would make it fire. "]
        if insertion.group is not None:
            text = f"{first},{then}" if then else first
            inserts = does("insert-passes", text=text, group=insertion.group, show=insertion.group + 1)
            line.append(button("Run both" if then else "Insert it", inserts, "tool", f"Insert {text}"))
        lines.append(html.Div(line, className="remedy"))
    return lines


def _advice_note(result: TaskResult[Advice]) -> list[Children]:
    if result.value is None:
        return [html.P(muted(result.error or "Trying other passes first…"))]
    untried = ", ".join(result.value.untried)
    return [html.P(muted(f"The graph is too large to try these first: {untried}."))] if untried else []


def _looks_for(each: Pass) -> str:
    if not each.enabled:
        return f"{each.name} is switched off."
    if not isinstance(each, NodePass):
        return f"{each.name} works on the graph as a whole, and found nothing to do."
    nodes = f"{', '.join(sorted(each.wanted_ops()))} nodes".strip()
    return (
        f"{each.name} looks for {nodes}{f' named {each.at}' if each.at else ''}, and found none to look at."
    )


def _refusal_row(
    state: PageState, refusal: Refusal, is_shared: bool, remedies: list[Children]
) -> list[Children]:
    culprit = refusal.why.at
    see = [muted(" · see "), _link(state, culprit)] if culprit and culprit.id != refusal.node.id else []
    return [
        html.Td(
            [_link(state, refusal.node), " ", muted(refusal.node.op)],
            className="selected" * state.is_selected(refusal.node),
        ),
        [muted(f"{refusal.pass_name}: ") if is_shared else None, refusal.why.reason, *see, *remedies],
    ]


def _listed(state: PageState, stage: Stage) -> list[Refusal]:
    """The nearest misses, and the selected node's however far off."""
    return [
        each for rank, each in enumerate(stage.refusals) if rank < _LISTED or state.is_selected(each.node)
    ]


@live
def _refusals(state: PageState, poll: TaskPoll, _: str) -> Children:
    stage = state.pair.stage
    if stage is None or not (group := stage.group):
        return [html.H3("No pass"), muted("Go to a pass of the pipeline to see the nodes that it declined.")]
    declined = f"declined {count(len(stage.refusals), 'node')}, nearest misses first"
    heading = html.H3([html.Span(stage.name), muted(declined if stage.refusals else "declined no node")])
    if not stage.refusals and (stage.steps or stage.failure):
        return [
            heading,
            muted("It failed." if stage.failure else f"It took {count(len(stage.steps), 'step')}."),
        ]
    insertion = why_not_tasks.insertion_before(state)
    result = poll.result_of(why_not_tasks.advice_task(state, insertion.graph, group))
    advice = result.value or Advice({}, ())
    listed = _listed(state, stage)
    firsts = [advice.first(each.pass_name, each.node) for each in listed]
    elsewhere = dict.fromkeys(first for each in group for first in advice.first(each.name))
    rows = [
        _refusal_row(state, each, len(group) > 1, _remedies(helpers, insertion))
        for each, helpers in zip(listed, firsts, strict=True)
    ]
    rest = len(stage.refusals) - len(listed)
    return [
        heading,
        *([table(rows, kind="reasons")] if rows else [html.P(_looks_for(each)) for each in group]),
        html.P(muted(f"… and {rest:,} more. Select a node to see its reason.")) if rest else None,
        *([] if stage.steps or any(firsts) else _remedies(list(elsewhere), insertion)),
        *_advice_note(result),
    ]


def _verdict_row(verdict: Verdict, insertion: InsertionPoint, firsts: Sequence[str]) -> list[Children]:
    said: list[Children] = [verdict.message, " "]
    if verdict.outcome == "applies" and insertion.group is not None:
        applies = does("insert-passes", text=verdict.pipeline, group=insertion.group, show=insertion.group)
        label = "Run on the whole graph" if verdict.whole_graph else "Apply here"
        said.append(button(label, applies, "tool on apply", f"Insert {verdict.pipeline}"))
    return [
        html.Span(verdict.outcome, className=f"outcome {verdict.outcome}"),
        [html.B(verdict.pass_name), " ", *said, *_remedies(firsts, insertion, verdict.pipeline)],
    ]


@live
def _at_node(state: PageState, poll: TaskPoll, _: str) -> Children:
    if state.selected is None:
        return [html.H3("No node"), muted("Select a node to see which passes apply there, and why not.")]
    if holder := state.pair.holder:
        outside = button(shortened(holder.name, _NAME_LENGTH), does("select", node=holder.id), "link")
        return [
            html.H3("In a kernel"),
            muted(["Passes are tried at the nodes outside, such as ", outside, "."]),
        ]
    insertion, stage = why_not_tasks.insertion_after(state), state.pair.stage
    where = f"after {stage.name}" if stage and not stage.failure else ""
    heading = html.H3([html.Span(f"Passes at {shortened(state.selected.name, _NAME_LENGTH)}"), muted(where)])
    if (node := insertion.graph.get(state.selected)) is None:
        return [heading, muted("The node is gone by then.")]
    found = poll.result_of(why_not_tasks.verdicts_task(state, insertion.graph, node))
    if not found.value:
        none = f"No pass that runs without options looks at this {node.op} node."
        return [heading, muted(found.error or ("Asking each pass…" if found.value is None else none))]
    declined = [each.configured for each in found.value if each.outcome != "applies"]
    result = poll.result_of(why_not_tasks.advice_task(state, insertion.graph, declined)) if declined else None
    advice = (result and result.value) or Advice({}, ())
    rows = [_verdict_row(each, insertion, advice.first(each.pass_name, node)) for each in found.value]
    return [heading, table(rows, kind="reasons"), *(_advice_note(result) if result else [])]


def render(state: PageState) -> Children:
    miss = drawn_miss(state, _listed(state, state.pair.stage)) if state.pair.stage else None
    return [miss, side_by_side(_refusals(state), _at_node(state))]


def _matters(state: PageState) -> bool:
    """At a pass that declined a node or did nothing, and at a node outside any pass."""
    if stage := state.pair.stage:
        return bool(stage.group and (stage.refusals or not stage.steps))
    return state.selected is not None


TAB = Tab("why-not", "Why not", render, matters=_matters)
