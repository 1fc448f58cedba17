"""How the nodes of two files were paired: fusions, many to one, and guesses."""

from dash import html

from passes import Node, analysis
from workbench.state.page_state import PageState
from workbench.state.stage import TimelineStage
from workbench.ui.components import Children, muted, node_link, side_by_side


def guess_tag() -> html.Span:
    hint = "Neither a name nor a record of the compiler's proves this match"
    return html.Span("a guess", className="guess", title=hint)


def members(fusion: analysis.Change) -> list[Children]:
    return [part for member in fusion.members for part in (muted(" + "), node_link(member))][1:]


def fused_node(stage: TimelineStage, fusion: analysis.Change) -> list[Children]:
    is_guess = any(member.id in stage.guessed for member in fusion.members)
    return [node_link(fusion.node), *([guess_tag()] if is_guess else [])]


def note(state: PageState, node: Node | None) -> list[Children]:
    """A row for the inspector, if there is something to know about how this node was matched."""
    stage = state.pair.stage
    if node is None or stage is None:
        return []
    if fusion := stage.fusion_of(node.id):
        sides = members(fusion), [muted("fused into "), *fused_node(stage, fusion)]
    elif node.id in stage.guessed:
        sides = [node_link(stage.before.node(node))], [muted("matched with "), node_link(node), guess_tag()]
    else:
        return []
    return [html.Div(side_by_side(*sides), className="match-note")]
