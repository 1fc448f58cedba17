"""One tensor's values, before and after."""

from dash import html

from passes import Node
from passes.analysis import TensorComparison
from workbench.figures.values import histograms
from workbench.state.graph_pair import Side
from workbench.state.page_state import PageState
from workbench.state.statistics import Statistics
from workbench.state.value_tasks import TensorValues
from workbench.ui.components import Children, around, does, muted, plotly_graph, switch, table
from workbench.wording import short_dtype, short_name, sizes

_LISTED_OUTPUTS = 6
_CAUSES = {
    "": "Differs",
    "made here": "Differs: made here",
    "carried in": "Differs: carried in",
    "carried in and made here": "Differs: carried in, and made here too",
}


def tensor_values(state: PageState, side: Side, found: TensorValues) -> list[Children]:
    graphs = {"before": state.pair.before, "after": state.pair.after}
    nodes = {each: graphs[each].node(port.node) for each, port in found.ports.items()}
    notes = [html.P(muted(each)) for each in (*_counterpart(side, nodes, state), *found.notes)]
    heading = _heading(nodes[side], found.ports[side].output, found, found.statistics.get(side))
    if not found.statistics:
        return [heading, *notes]
    if all(each.elements is not None for each in found.statistics.values()):
        return [heading, *notes, html.Div(_table(found), className="tensor-body")]
    chart = plotly_graph(histograms({str(each): value for each, value in found.statistics.items()}))
    body = html.Div([_table(found), html.Div(chart, className="histogram")], className="tensor-body")
    return [heading, *notes, body]


def _counterpart(side: Side, nodes: dict[Side, Node], state: PageState) -> list[str]:
    if len(nodes) == 1:
        return (
            []
            if state.pair.before is state.pair.after
            else ["No tensor on the other side corresponds to it."]
        )
    other: Side = "before" if side == "after" else "after"
    is_same = nodes[other].id == nodes[side].id
    return [] if is_same else [f"{other.capitalize()}, {short_name(nodes[other].name, 60)} is in its place."]


def _heading(node: Node, output: int, found: TensorValues, statistics: Statistics | None) -> html.H3:
    parts: list[Children] = [html.Span(short_name(node.name, 44), title=node.name, className="name")]
    if len(node.outputs) > 1:
        parts += (
            switch(f"out {at}", at == output, does("set", port=f"out{at}"))
            for at in around(output, len(node.outputs), _LISTED_OUTPUTS)
        )
    if statistics:
        parts.append(muted(_kind(statistics)))
    if found.comparison and found.comparison.status == "differs":
        parts.append(html.Span(f"✕ {_CAUSES[found.comparison.cause]}", className="verdict bad"))
    elif found.comparison and found.comparison.status == "same":
        how = "Equal bit for bit" if found.comparison.index is None else "Within the tolerance"
        parts.append(html.Span(f"✓ {how}", className="verdict same"))
    return html.H3(parts)


def _kind(statistics: Statistics) -> str:
    return f"{short_dtype(statistics.dtype)} {sizes(statistics.shape)}"


def _table(found: TensorValues) -> html.Table:
    sides = list(found.statistics.values())
    ranges = [" … ".join(map(_number, each.range)) if each.range else "none" for each in sides]
    rows = [("Range", *ranges), ("NaN, Inf", *(f"{each.nans:,}, {each.infinities:,}" for each in sides))]
    if all(each.elements for each in sides):
        rows[0] = ("Elements", *(", ".join(map(_number, each.elements or ())) for each in sides))
    if len(set(kinds := [_kind(each) for each in sides])) > 1:
        rows.insert(0, ("Tensor", *kinds))
    cells: list[list[Children]] = [[html.Th(label), *texts] for label, *texts in rows]
    cells += _error_rows(found.comparison) if found.comparison else []
    # The headings are also the legend of the histogram.
    head = (
        ["", *(html.Span(each.capitalize(), className=f"key {each}") for each in found.statistics)]
        if len(found.ports) > 1
        else []
    )
    return table(cells, head, "facts")


def _error_rows(found: TensorComparison) -> list[list[Children]]:
    if found.index is None:
        return []
    error = f"{found.largest_error:.3g} (relative {found.relative_error:.2g})"
    cosine = "none: one side is all zero" if found.cosine is None else f"{found.cosine:.7g}"
    return [
        [html.Th(f"Worst element {sizes(found.index)}"), str(found.before), str(found.after)],
        [html.Th("Largest error"), html.Td(error, colSpan=2)],
        [html.Th("Cosine"), html.Td(cosine, colSpan=2)],
    ]


def _number(value: float) -> str:
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e9 else f"{value:.4g}"
