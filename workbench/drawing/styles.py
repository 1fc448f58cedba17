"""Cytoscape's style sheet. The page fills in each ``var(--name)`` from the CSS theme."""

from typing import Any

from workbench.drawing.labels import SIGNS
from workbench.drawing.layout import NODE_HEIGHT

_TEXT = {
    "label": "data(label)",
    "font-family": "var(--sans)",
    "text-valign": "center",
    "min-zoomed-font-size": 4,
}

_RULES: dict[str, dict[str, Any]] = {
    "core": {"active-bg-opacity": 0},
    ".box": {
        **_TEXT,
        "shape": "round-rectangle",
        "width": "data(width)",
        "height": NODE_HEIGHT,
        "background-color": "var(--surface)",
        "border-color": "var(--node-line)",
        "border-width": 1.25,
        "color": "var(--text)",
        "font-size": 13,
        "font-weight": 600,
        "text-margin-y": -7,
        "overlay-opacity": 0,
    },
    ".boundary": {"background-color": "var(--page)"},
    **{
        f".box.{mark}": {
            "background-color": f"var(--{mark}-fill)",
            "border-color": f"var(--{mark})",
            "border-width": 1.6,
        }
        for mark in SIGNS
    },
    ".box.guessed": {"border-style": "dashed"},
    ".box.chosen": {"outline-color": "var(--accent)", "outline-width": 2, "outline-offset": 3},
    ".caption": {
        **_TEXT,
        "width": 1,
        "height": 1,
        "background-opacity": 0,
        "color": "var(--muted)",
        "font-size": 11,
        "text-margin-y": 9,
        "events": "no",
        "z-index": 2,
    },
    ".stub": {
        **_TEXT,
        "shape": "round-rectangle",
        "width": 86,
        "height": 16,
        "background-color": "var(--accent-fill)",
        "color": "var(--accent-text)",
        "font-size": 10,
    },
    "edge": {
        "width": 1.25,
        "curve-style": "bezier",
        "line-color": "var(--edge)",
        "target-arrow-color": "var(--edge)",
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.8,
        "events": "no",
    },
    ".routed": {
        "curve-style": "segments",
        "edge-distances": "node-position",
        "segment-weights": "data(weights)",
        "segment-distances": "data(distances)",
        "source-endpoint": "data(from)",
        "target-endpoint": "data(to)",
        "source-label": "data(label)",
        "source-text-offset": "data(labelAlong)",
        "source-text-margin-x": "data(labelAside)",
        "text-wrap": "wrap",
        "text-background-color": "var(--surface)",
        "text-background-opacity": 0.9,
        "font-family": "var(--mono)",
        "font-size": 11,
        "min-zoomed-font-size": 5,
        "color": "var(--muted)",
    },
    ".routed[?label]": {"z-index": 1},
    ".control": {"line-style": "dashed", "line-dash-pattern": [4, 4]},
    **{
        f"edge.{mark}": {"line-color": f"var(--{mark})", "target-arrow-color": f"var(--{mark})"}
        for mark in ("added", "removed")
    },
    ".stub-in": {"curve-style": "straight", "source-endpoint": "0 50%", "target-endpoint": "-37% -50%"},
    ".stub-out": {"curve-style": "straight", "source-endpoint": "-37% 50%", "target-endpoint": "0 -50%"},
}

# From afar, outlines are thinner than a pixel.
_DISTANT_RULES: dict[str, dict[str, Any]] = {
    ".box": {"background-color": "var(--muted)", "border-color": "var(--muted)", "border-width": 16},
    **{
        f".box.{mark}": {"background-color": f"var(--{mark})", "border-color": f"var(--{mark})"}
        for mark in SIGNS
    },
    ".box.chosen": {"outline-width": 40},
    "edge": {"width": 10, "target-arrow-shape": "none"},
}


def _sheet(*rules: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"selector": selector, "style": style} for each in rules for selector, style in each.items()]


STYLESHEETS = {"near": _sheet(_RULES), "distant": _sheet(_RULES, _DISTANT_RULES)}
