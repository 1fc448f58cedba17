"""The sheet that ``?`` opens."""

from dash import html

from workbench.drawing.labels import SIGNS
from workbench.ui.components import table

KEYS = (
    ("→  ←", "Next or previous step"),
    ("Shift →  ←", "Next or previous pass, as a whole"),
    (".  ,", "Next or previous kind of step"),
    ("↓  ↑", "Next or previous phase of a step"),
    ("n  p", "Next or previous changed node"),
    ("b", "The first bad step that the checks find"),
    ("Home  End", "The input graph; the result of the run"),
    ("]  [", "Next or previous stop of a lesson (also Page Down, Page Up)"),
    ("Shift P", "Presentation mode"),
    ("/", "Search"),
    ("f", "Fit the graph into the panes"),
    ("m", "Before and after in one pane, or side by side again"),
    ("Esc", "Close a menu or a form, or clear the selection"),
    ("?", "This sheet"),
)
_MARKS = {
    "added": "Added",
    "removed": "Removed",
    "changed": "Changed",
    "rewired": "Rewired: only its edges changed",
}


def component() -> html.Dialog:
    marks = [(html.Span(sign, className=f"mark {mark}"), _MARKS[mark]) for mark, sign in SIGNS.items()]
    return html.Dialog(
        [
            html.H2("Keys"),
            table((html.Kbd(keys), what) for keys, what in KEYS),
            html.H2("Marks"),
            table(
                [
                    *marks,
                    ("╌╌", "A control edge: it fixes only the order"),
                    ("⬚", "A dashed border: between two files, this match is a guess"),
                    ("▸", "Holds a graph: double-click to enter"),
                ]
            ),
            html.P(
                "The address holds the whole view, so it can be bookmarked or passed on.", className="muted"
            ),
            html.Form(html.Button("Close", className="button"), method="dialog"),
        ],
        id="help",
    )
