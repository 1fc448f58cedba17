"""The error of each tensor along a graph, and the histograms of one tensor."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import ceil, floor, isfinite, log10

from passes import Port
from passes.analysis import TensorComparison
from workbench.figures.theme import AXIS_COLOURS, NEUTRAL, Figure, Trace, escaped, figure, translucent
from workbench.state.statistics import Statistics
from workbench.wording import short_name

_MOST_POINTS = 1500
_DIFFERS, _TOLERANCE = "#e04848", AXIS_COLOURS[4]
_MARKERS: Mapping[str, dict[str, object]] = {
    "same": {"color": NEUTRAL},
    "not checked": {"color": NEUTRAL, "symbol": "x-thin", "line": {"color": NEUTRAL, "width": 1}},
    "differs": {"color": _DIFFERS},
}
_LOWEST_POWER, _HIGHEST_POWER = -16, 6
_Point = tuple[int, TensorComparison]


class _Scale:
    """Powers of ten, with a row below for no error and one above for what no number measures."""

    def __init__(self, tensors: Sequence[TensorComparison]) -> None:
        errors = (error for each in tensors for error in (each.relative_error, each.tolerance))
        powers = [log10(each) for each in errors if each and isfinite(each)]
        self._low = max(floor(min([*powers, -6])), _LOWEST_POWER)
        self._high = min(ceil(max([*powers, 0])), _HIGHEST_POWER)
        self.step = ceil((self._high - self._low) / 3)
        self.ticks = {self.height(0): "0"}
        self.ticks |= {at: f"1e{at}" if at else "1" for at in range(self._high, self._low - 1, -self.step)}
        if not all(isfinite(each.relative_error) for each in tensors):
            self.ticks[self.height(float("inf"))] = "∞"

    def height(self, error: float) -> float:
        if not error or not isfinite(error):
            return self._high + self.step * 0.7 if error else self._low - self.step * 0.7
        return min(max(log10(error), self._low), self._high)


def error_chart(tensors: Sequence[TensorComparison], chosen: Port | None) -> Figure:
    """A point's `customdata` is the port that a click on it selects."""
    scale, points = _Scale(tensors), _thinned(tensors, chosen)
    limits = [(at, each.tolerance) for at, each in points if each.tolerance]
    tolerance = {
        "type": "scatter",
        "name": "tolerance",
        "mode": "lines" if len(limits) > 1 else "markers",
        "x": [at for at, _ in limits],
        "y": [scale.height(each) for _, each in limits],
        "line": {"color": _TOLERANCE, "width": 1, "dash": "dot", "shape": "hvh"},
        "marker": {"symbol": "line-ew", "size": 14, "line": {"color": _TOLERANCE, "width": 1.5}},
        "hoverinfo": "skip",
    }
    size = 5 if len(points) > 60 else 8
    traces = [
        _points(
            status, [point for point in points if point[1].status == status], scale, marker | {"size": size}
        )
        for status, marker in _MARKERS.items()
    ]
    ring = {"symbol": "circle-open", "size": 14, "color": AXIS_COLOURS[0], "line": {"width": 2}}
    traces.append(
        _points("chosen", [point for point in points if point[1].pair.after == chosen], scale, ring)
    )
    traces[-1] |= {"showlegend": False, "hoverinfo": "skip", "hovertemplate": None}
    margin = scale.step * 0.35
    return figure(
        [each for each in (tolerance, *traces) if each["x"]],
        xaxis={"visible": False},
        yaxis={
            "tickvals": list(scale.ticks),
            "ticktext": list(scale.ticks.values()),
            "range": [min(scale.ticks) - margin, max(scale.ticks) + margin],
        },
        hovermode="closest",
        showlegend=True,
        legend={"itemclick": False, "itemdoubleclick": False},
    )


def _thinned(tensors: Sequence[TensorComparison], chosen: Port | None) -> list[_Point]:
    """Of a long graph, the worst tensor of each stretch, the first that differs, and the chosen one."""
    points, length = list(enumerate(tensors)), ceil(len(tensors) / _MOST_POINTS) or 1
    stretches = (points[start : start + length] for start in range(0, len(points), length))
    kept = [
        max(each, key=lambda point: (point[1].status != "same", point[1].relative_error))
        for each in stretches
    ]
    kept += [point for point in points if point[1].status == "differs"][:1]
    kept += [point for point in points if point[1].pair.after == chosen]
    return sorted(dict(kept).items())


def _points(name: str, points: Sequence[_Point], scale: _Scale, marker: Mapping[str, object]) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": [at for at, _ in points],
        "y": [round(scale.height(each.relative_error), 3) for _, each in points],
        "marker": marker,
        "customdata": [list(each.pair.after) for _, each in points],
        "text": [f"{escaped(short_name(each.name, 48))}<br>{_error_text(each)}" for _, each in points],
        "hovertemplate": "%{text}<extra></extra>",
    }


def _error_text(tensor: TensorComparison) -> str:
    if tensor.status == "not checked":
        return "not compared"
    if tensor.index is None:
        return "equal bit for bit" if tensor.status == "same" else f"{tensor.before}, then {tensor.after}"
    return ", ".join(filter(None, (f"relative error {tensor.relative_error:.2g}", tensor.cause)))


def histograms(sides: Mapping[str, Statistics]) -> Figure:
    """Before is a filled shape and after an outline, so that equal ones can both be seen."""
    traces = []
    for side, each in sides.items():
        is_outline = side == "after" and len(sides) > 1
        colour = AXIS_COLOURS[0] if side == "after" else NEUTRAL
        traces.append({
            "type": "scatter",
            "mode": "lines",
            "name": side,
            "x": [edge for pair in pairwise(each.edges) for edge in pair],
            "y": [count for count in each.counts for _ in range(2)],
            "fill": "none" if is_outline else "tozeroy",
            "fillcolor": translucent(colour, 0.4),
            "line": {"color": colour, "width": 1.5 if is_outline else 0},
            "hovertemplate": f"{side}: %{{y:,}} near %{{x:.3g}}<extra></extra>",
        })  # fmt: skip
    return figure(
        traces,
        xaxis={"showgrid": False, "nticks": 4, "tickangle": 0, "exponentformat": "e"},
        yaxis={"visible": False, "rangemode": "tozero"},
    )
