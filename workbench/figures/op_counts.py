"""The node count by op across the stages, as stacked bars."""

from collections.abc import Mapping, Sequence

from workbench.figures.theme import AXIS_COLOURS, NEUTRAL, Figure, Trace, escaped, figure
from workbench.wording import shortened

_MOST_NAMED_STAGES = 4


def op_count_chart(labels: Sequence[str], counts: Mapping[str, Sequence[int]]) -> Figure:
    """The ops whose count varies most get a colour each. The others lie together at the bottom."""
    ranked = sorted(counts, key=lambda op: min(counts[op]) - max(counts[op]))
    named, rest = ranked[: len(AXIS_COLOURS)], ranked[len(AXIS_COLOURS) :]
    others = [sum(column) for column in zip(*(counts[op] for op in rest), strict=True)]
    traces = [_bars("other ops", others, NEUTRAL, labels)] if rest else []
    traces += [_bars(op, counts[op], colour, labels) for op, colour in zip(named, AXIS_COLOURS, strict=False)]
    ticks = {
        "tickvals": list(range(len(labels))),
        "ticktext": [escaped(shortened(each, 14)) for each in labels],
    }
    return figure(
        traces,
        barmode="stack",
        bargap=0.25,
        showlegend=True,
        legend={"itemclick": False, "itemdoubleclick": False},
        xaxis=ticks if len(labels) <= _MOST_NAMED_STAGES else {"tickformat": "d"},
        yaxis={"tickformat": ",d"},
    )


def _bars(op: str, counts: Sequence[int], colour: str, labels: Sequence[str]) -> Trace:
    return {
        "type": "bar",
        "name": escaped(shortened(op, 22)),
        "y": list(counts),
        "marker": {"color": colour},
        "customdata": list(map(escaped, labels)),
        "hovertemplate": f"%{{customdata}}<br>%{{y:,}} × {escaped(op)}<extra></extra>",
    }
