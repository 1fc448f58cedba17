"""Symbols with their hints, the guards on them, and the tensors that carry them."""

from collections.abc import Mapping
from typing import Any

from dash import dcc, html

from passes import Graph, Tensor
from workbench.actions.pipeline_edits import HINT_FIELD, INFERENCE, SET_SIZES, SIZE_FIELD
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.components import Children, does, empty, field, form, muted, node_link, side_by_side, table
from workbench.ui.tensor_tables import axis_table, marked
from workbench.wording import shortened, sizes

_LISTED = 30


def _hints(graph: Graph, editable: bool) -> Children:
    if not graph.header.hints:
        return None
    if not editable:
        listed = ", ".join(f"{symbol} = {hint}" for symbol, hint in graph.header.hints.items())
        return html.Div([muted("Hints"), html.Code(listed)], className="caption")
    meaning = "Sample sizes, on which conditions are decided. The dims stay dynamic"
    return _numbers_form(does("set-hints"), "Hints", meaning, HINT_FIELD, graph.header.hints, "Apply")


def _sizes(state: PageState) -> Children:
    """A field for each dim of an input that has a name, from its file or from symbolic inference."""
    graphs = state.timeline.input, state.pair.after
    inputs = (node.tensors[0] for graph in graphs for node in graph.nodes_in() if node.op == "Data")
    dims = (dim for each in inputs for dim in each.symbolic_shape or () if getattr(dim, "is_Symbol", False))
    setters = (group[0] for group in state.timeline.pipeline.groups if group[0].name == SET_SIZES)
    given = dict(word.rpartition("=")[::2] for each in setters for word in getattr(each, "sizes", ()))
    if not (known := dict.fromkeys(map(str, dims), "") | given):
        return None
    meaning = "Fixes these dims in every input. An empty field leaves its dim dynamic"
    return _numbers_form(does("fix-sizes"), "Sizes", meaning, SIZE_FIELD, known, "Set sizes")


def _numbers_form(
    action: dict[str, Any], title: str, meaning: str, prefix: str, numbers: Mapping[str, object], submit: str
) -> Children:
    fields = [
        field(html.Code(f"{name} ="), dcc.Input(value=str(number), name=prefix + name, inputMode="numeric"))
        for name, number in list(numbers.items())[:_LISTED]
    ]
    return form(action, [html.Span(title, className="muted", title=meaning), *fields], submit, kind="inline")


def _guards(graph: Graph, other: Graph) -> Children:
    guards = [
        html.Code(
            marked(str(guard), guard not in other.header.guards),
            className="guard",
            title=f"{'Asserted' if guard.asserted else 'Expected'} at {guard.node}",
        )
        for guard in graph.header.guards[-4 * _LISTED :]
    ]
    return html.Div([muted("Guards"), *guards], className="caption") if guards else None


def _tensors(state: PageState, graph: Graph, other: Graph) -> Children:
    lead = state.of_interest.id if state.of_interest else None
    carrying = [node for node in graph.nodes if any(each.symbolic_shape is not None for each in node.tensors)]
    carrying.sort(key=lambda node: (node.id != lead, node.id not in state.pair.changes))
    rows = []
    for node in carrying[:_LISTED]:
        twin = other.get(node)
        for index, tensor in enumerate(node.tensors[:_LISTED]):
            old = twin.tensors[index] if twin and index < len(twin.outputs) else Tensor("", ())
            cells = [(tensor.symbolic_shape, old.symbolic_shape), (tensor.symbolic_value, old.symbolic_value)]
            texts = [
                html.Code("" if new is None else marked(shortened(sizes(new), 160), new != was))
                for new, was in cells
            ]
            rows.append([[node_link(node), f":{index}" if index else ""], *texts])
    more = muted(f"… and {len(carrying) - _LISTED:,} more nodes.") if len(carrying) > _LISTED else None
    return (
        html.Div([table(rows, ("Tensor", "Shape", "Value")), more])
        if rows
        else muted("No tensor has symbols.")
    )


def render(state: PageState) -> Children:
    before, after = state.pair.before, state.pair.after
    if after.level == "kernel":
        return side_by_side(
            axis_table(before, after, state.timeline.input, "before"),
            axis_table(after, before, state.timeline.input, "after"),
        )
    infers = any(each.name == INFERENCE for each in state.timeline.all_passes)
    sides = [
        [_hints(graph, editable), _guards(graph, other), _tensors(state, graph, other)]
        for graph, other, editable in ((before, after, False), (after, before, infers))
    ]
    return [
        _sizes(state),
        side_by_side(*sides),
        None if infers else empty(f"Add the pass {INFERENCE} to carry symbols through the graph."),
    ]


def _matters(state: PageState) -> bool:
    """In a pass about symbols, and on an input graph whose sizes are open."""
    if stage := state.pair.stage:
        return any(each.name in (INFERENCE, SET_SIZES) for each in stage.group)
    return state.selected is None and state.pair.after.level == "operator" and _sizes(state) is not None


TAB = Tab("symbols", "Symbols", render, matters=_matters)
