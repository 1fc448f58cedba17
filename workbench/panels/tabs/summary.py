"""A comparison of two files in numbers: ops, formats, dtypes and shapes, then fusions and guesses."""

from collections.abc import Mapping

from dash import html

from passes._support.wording import count
from workbench.panels.compare import matches
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.state.stage import TimelineStage
from workbench.ui.columns import column, columns, number
from workbench.ui.components import Children, empty, muted, node_link


def _op_row(item: tuple[str, tuple[int, int]]) -> list[Children]:
    op, (before, after) = item
    change = f"{after - before:+,}".replace("-", "−")
    return [op, number(f"{before:,} → {after:,}"), number(change, "more" if after > before else "fewer")]


def _transitions(title: str, counts: Mapping[tuple[str, str], int]) -> Children:
    return column(
        title,
        list(counts.items()),
        lambda item: [number(f"{item[1]:,} ×"), html.Code(" → ".join(item[0]))],
        detail=count(sum(counts.values()), "output"),
    )


def _fusions(stage: TimelineStage) -> Children:
    found = stage.fusions
    return column(
        "Fusions",
        found,
        lambda each: [matches.members(each), [muted("→ "), *matches.fused_node(stage, each)]],
        detail=f"{sum(len(each.members) for each in found):,} nodes into {len(found):,}",
    )


def _guesses(stage: TimelineStage) -> Children:
    """Those among the members of a fusion are labelled there."""
    fused = {member.id for each in stage.fusions for member in each.members}
    guessed = [each for each in sorted(stage.guessed - fused) if each in stage.after]
    return column(
        "Guessed matches",
        guessed,
        lambda each: [stage.before.node(each).name, [muted("→ "), node_link(stage.after.node(each))]],
        detail=f"{len(guessed):,}",
    )


def render(state: PageState) -> Children:
    stage = state.pair.stage
    assert stage is not None
    if stage.summary is None or not stage.steps:
        return [empty(stage.verdict), columns(_guesses(stage))]
    summary = stage.summary
    totals = f"{len(stage.before):,} → {count(len(stage.after), 'node')}"
    return columns(
        column("Ops", list(summary.ops.items()), _op_row, detail=totals, if_empty="No count changed."),
        _transitions("Formats", summary.formats),
        _transitions("Dtypes", summary.dtypes),
        _transitions("Shapes", summary.shapes),
        _fusions(stage),
        _guesses(stage),
    )


TAB = Tab(
    "summary",
    "Summary",
    render,
    applies=lambda state: bool(state.pair.stage and state.pair.stage.verdict),
    leads=lambda state: state.selected is None and state.position.step is None,
    matters=lambda state: True,
)
