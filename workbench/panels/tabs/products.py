"""ReduceProd on symbols: which cells multiply into each result, one axis at a time."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
from dash import html

from passes import Expr, Node, Step, Tensor
from passes._support.wording import count
from workbench.panels.tabs.tab import Tab
from workbench.state.page_state import PageState
from workbench.ui.axes import COLOURS, chip
from workbench.ui.components import Children, attributes, does, muted, side_by_side, switch
from workbench.wording import shortened, size, sizes

_SHOWN_CELLS = 256
_SHOWN_FACTORS = 8


@dataclass(frozen=True)
class Reduction:
    """One phase. Its tensors are those that the pass computed."""

    axis: int
    """As the node's input counts it."""
    position: int
    """Of that axis in `before`, from which earlier axes may have gone."""
    before: Tensor
    after: Tensor

    def results(self) -> list[int]:
        """For each cell of `before`, the cell of `after` that it goes into."""
        shape = _shape(self.before)
        kept = (*shape[: self.position], 1, *shape[self.position + 1 :])
        return [int(each) for each in np.broadcast_to(np.arange(prod(kept)).reshape(kept), shape).flat]


def _shape(tensor: Tensor) -> tuple[int, ...]:
    return tuple(map(int, tensor.symbolic_shape or ()))


def _step_of(state: PageState) -> Step | None:
    """The step, at this position or earlier in its pass, that multiplied out the node of interest."""
    node, stage = state.of_interest, state.pair.stage
    if node is None or node.op != "ReduceProd" or stage is None:
        return None
    steps = stage.steps if state.position.step is None else stage.steps[: state.position.step + 1]
    return next((each for each in reversed(steps) if each.subject and each.subject.id == node.id), None)


def _axes(node: Node, rank: int) -> list[int]:
    given = node.inputs[1].tensor if len(node.inputs) > 1 else None
    listed = (given.symbolic_value if given else None) or node.attrs.get("axes") or range(rank)
    return sorted({int(axis) % rank for axis in listed})


def reductions(step: Step | None) -> list[Reduction]:
    node = step.before.get(step.subject) if step and step.subject else None
    tensor = node.inputs[0].tensor if node and node.inputs else None
    if not (step and node and tensor and step.phases and tensor.symbolic_shape and tensor.symbolic_value):
        return []
    rank, found = len(tensor.symbolic_shape), []
    for axis, phase in zip(_axes(node, rank), step.phases, strict=False):
        result = phase.after.node(node).tensors[0]
        found.append(Reduction(axis, axis - (rank - len(_shape(tensor))), tensor, result))
        tensor = result
    return found


def _cells(tensor: Tensor, texts: list[Children], results: list[int]) -> html.Div:
    """The last axis runs across, the one before it down, and any others make further matrices."""
    rows, columns = (1, 1, *_shape(tensor))[-2:]
    cells = []
    for text, result in zip(texts[:_SHOWN_CELLS], results, strict=False):
        data = attributes(data_result=result)
        parts = [html.Sub(f"#{result}"), html.Code(text)]
        cells.append(html.Div(parts, className=f"product-cell axis-{result % COLOURS}", **data))
    matrices = [
        html.Div(cells[start : start + rows * columns], className="matrix", style={"--columns": str(columns)})
        for start in range(0, len(cells), max(rows * columns, 1))
    ]
    more = muted(f"… and {count(len(texts) - len(cells), 'more cell')}") if len(texts) > len(cells) else None
    return html.Div([*matrices, more], className="matrices")


def _factor(value: Expr) -> str:
    text = shortened(size(value), 40)
    return text if text.isalnum() else f"({text})"


def _product(factors: list[Expr], result: Expr) -> Children:
    spelled = " · ".join([*map(_factor, factors[:_SHOWN_FACTORS]), *["…"] * (len(factors) > _SHOWN_FACTORS)])
    return [muted(f"{spelled} = "), html.B(shortened(size(result), 80))]


def _row(reduction: Reduction) -> html.Div:
    before, after, results = reduction.before, reduction.after, reduction.results()
    values, products = before.symbolic_value or (), after.symbolic_value or ()
    factors: list[list[Expr]] = [[] for _ in products]
    for value, result in zip(values, results, strict=True):
        factors[result].append(value)
    along = chip(f"axis {reduction.axis}", None)
    now = (
        "of" if reduction.position == reduction.axis else f"of the input, by now axis {reduction.position} of"
    )
    row = side_by_side(
        [
            html.H3(["Multiply along ", along, muted(f"{now} {sizes(_shape(before))}")]),
            _cells(before, [shortened(size(each), 40) for each in values], results),
        ],
        [
            html.H3([f"{count(len(products), 'product')} ", muted(f"of shape {sizes(_shape(after))}")]),
            _cells(after, list(map(_product, factors, products)), list(range(len(products)))),
        ],
    )
    return html.Div(row, className="reduction")


def render(state: PageState) -> Children:
    step = _step_of(state)
    found = reductions(step)
    if step is not state.pair.step:
        return [_row(each) for each in found]
    phase = state.position.phase
    labels = [(None, "Whole step"), *((index, f"Axis {each.axis}") for index, each in enumerate(found))]
    choices = [
        switch(label, index == phase, does("go", at=str(replace(state.position, phase=index))))
        for index, label in labels
    ]
    key = muted("Cells with the same colour and number multiply into one result.")
    shown = found if phase is None else found[phase : phase + 1]
    return [
        html.Div(html.Div([*choices, key], className="control"), className="map-controls"),
        *map(_row, shown),
    ]


TAB = Tab(
    "products",
    "Products",
    render,
    lambda state: bool(reductions(_step_of(state))),
    matters=lambda state: True,
)
