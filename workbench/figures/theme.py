"""What every figure shares: a look that follows the theme, and labels that stay text.

Plotly cannot read CSS variables. So a figure is transparent, the page's stylesheet paints its text and grid
lines, and its data use colours that can be read on a light ground and on a dark one.
"""

from html import escape
from typing import Any

Figure = dict[str, Any]
"""Plotly's JSON form. Its Python classes would check every cell, which takes longer than drawing it."""
Trace = dict[str, Any]

NEUTRAL = "#8893a6"
AXIS_COLOURS = ("#4c7cf0", "#a855f7", "#14a895", "#ee4f76", "#dd8a1e", "#72a828")
"""The hues of the axis chips."""


def escaped(text: str) -> str:
    """Plotly reads tags in its labels and ``%{...}`` in its templates. Names from files go through this."""
    return escape(text, quote=False).replace("%", "&#37;")


def translucent(colour: str, opacity: float) -> str:
    """It lets the ground through, and so is pale in the light theme and dim in the dark one."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def figure(traces: list[Trace], **layout: Any) -> Figure:
    """A figure that holds still under the mouse. `layout` is Plotly's."""
    axes = {
        name: {"fixedrange": True, "zeroline": False, "automargin": True, **layout.pop(name, {})}
        for name in ("xaxis", "yaxis")
    }
    defaults = {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "Inter, system-ui, sans-serif", "size": 11, "color": NEUTRAL},
        "colorway": list(AXIS_COLOURS),
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "showlegend": False,
        "dragmode": False,
    }
    return {"data": traces, "layout": defaults | axes | layout}
