"""Cytoscape's style sheet. The page fills in each ``var(--name)`` from the CSS theme."""

from typing import Any

from workbench.drawing.box_sizes import OP_SIZE
from workbench.drawing.labels import SIGNS
from workbench.drawing.layout import COMPACT, ROOMY
from workbench.drawing.op_details import FAMILIES
from workbench.drawing.picture import STRIPE_HEIGHT, STRIPE_WIDTH, STUB_HEIGHT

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
        "height": ROOMY.node_height,
        "background-color": "var(--surface)",
        "border-color": "var(--node-line)",
        "border-width": 1.25,
        "color": "var(--text)",
        "font-size": OP_SIZE[False],
        "font-weight": 600,
        "text-margin-y": -7,
        "overlay-opacity": 0,
    },
    ".box.compact": {
        "height": COMPACT.node_height,
        "border-width": 1,
        "font-size": OP_SIZE[True],
        "text-halign": "right",
        "text-margin-x": "data(shift)",
        "text-margin-y": 1,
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
    ".box.chosen": {"outline-color": "var(--accent)", "outline-width": 2, "outline-offset": 2},
    ".caption": {
        **_TEXT,
        "width": 1,
        "height": 1,
        "background-opacity": 0,
        "color": "var(--muted)",
        "font-family": "var(--mono)",
        "font-size": 11,
        "text-margin-y": 9,
        "events": "no",
        "z-index": 2,
    },
    ".caption.compact": {
        "shape": "rectangle",
        "width": STRIPE_WIDTH,
        "height": STRIPE_HEIGHT,
        "background-opacity": 1,
        "background-color": "var(--node-line)",
        "text-halign": "left",
        "text-margin-x": "data(shift)",
        "text-margin-y": 1,
    },
    **{f".caption.{family}": {"background-color": f"var(--family-{family})"} for family in FAMILIES},
    ".inferred": {"font-style": "italic"},
    ".outline": {
        "shape": "round-rectangle",
        "width": "data(width)",
        "height": "data(height)",
        "background-color": "var(--edge)",
        "background-opacity": 0.04,
        "border-color": "var(--edge)",
        "border-opacity": 0.6,
        "border-style": "dashed",
        "border-width": 1,
        "events": "no",
        "z-compound-depth": "bottom",
    },
    **{
        f".outline.{mark}": {"background-color": f"var(--{mark})", "border-color": f"var(--{mark})"}
        for mark in ("added", "removed")
    },
    ".stub": {
        **_TEXT,
        "shape": "round-rectangle",
        "width": "data(width)",
        "height": STUB_HEIGHT,
        "background-color": "var(--accent-fill)",
        "color": "var(--accent-text)",
        "font-family": "var(--mono)",
        "font-size": 11,
    },
    "edge": {
        "width": 1.25,
        "curve-style": "bezier",
        "line-color": "var(--edge)",
        "target-arrow-color": "var(--edge)",
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.65,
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
