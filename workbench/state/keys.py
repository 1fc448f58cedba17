"""Every key of the address, with its lifetime. A panel that needs a new key adds a line here."""

from collections.abc import Mapping
from enum import Enum, auto


class Lifetime(Enum):
    """How long a key stays in the address."""

    SOURCE = auto()
    """It says what is open, and lasts until something else is opened."""
    DISPLAY = auto()
    """It says how to show what is open, and lasts as long as that."""
    PREFERENCE = auto()
    """It stays even when something else is opened."""
    SELECTION = auto()
    """It points into the graphs on show, and lasts until the position moves."""
    FORM = auto()
    """It names the open form, and lasts until that is closed or another is opened."""
    STOP = auto()
    """It lasts until the reader goes to the next stop of a guide."""


SOURCE_KINDS = ("example", "open", "upload", "compare", "series", "inside", "pipelines", "lesson")
"""The keys that name a source by themselves. The `Resolver` has the function that finds each kind."""

NESTING_KEYS = ("compare", "with", "series", "inside", "pipelines")
"""The keys whose value is another address, or several with one to a line."""

KEYS: Mapping[str, Lifetime] = {
    **dict.fromkeys(SOURCE_KINDS, Lifetime.SOURCE),
    "with": Lifetime.SOURCE,  # the second graph of a comparison
    "left": Lifetime.SOURCE,  # the two pipelines that are compared
    "right": Lifetime.SOURCE,
    "story": Lifetime.SOURCE,  # in a folder or an archive: one story,
    "dump": Lifetime.SOURCE,  # or one file
    "until": Lifetime.SOURCE,  # the last stage of the story to keep
    "case": Lifetime.SOURCE,  # the stored pytest file of a shrunk graph
    "p": Lifetime.SOURCE,  # the pipeline
    "aside": Lifetime.SOURCE,  # pipeline text that is kept but not run
    "inputs": Lifetime.SOURCE,  # the stored .npz file that the checks and the Values tab run on
    "at": Lifetime.DISPLAY,  # the position
    "diff": Lifetime.DISPLAY,  # "all" counts bookkeeping as a change
    "bookkeeping": Lifetime.DISPLAY,  # "1" lists it in the Attributes tab
    "lens": Lifetime.DISPLAY,  # the view modes that are on, of "fold" and "near", joined by a comma
    "boxes": Lifetime.DISPLAY,  # "compact" or "roomy"; without it, the size of the graph decides
    "names": Lifetime.DISPLAY,  # "1" shows them in compact boxes
    "unfolded": Lifetime.DISPLAY,  # the name scopes that are open, one to a line
    "port": Lifetime.DISPLAY,  # the controls of a memory map
    "colour": Lifetime.DISPLAY,
    "element": Lifetime.DISPLAY,
    "slice": Lifetime.DISPLAY,
    "span": Lifetime.DISPLAY,
    "sizes": Lifetime.DISPLAY,
    "slots": Lifetime.DISPLAY,  # "values" shows those in a memory map
    "rtol": Lifetime.DISPLAY,  # the tolerances of the checks
    "atol": Lifetime.DISPLAY,
    "trial": Lifetime.DISPLAY,  # the number of the seeded inputs whose values are shown
    "explore": Lifetime.DISPLAY,  # the format explorer, and its fields
    "explore-shape": Lifetime.DISPLAY,
    "explore-origin": Lifetime.DISPLAY,
    "explore-format": Lifetime.DISPLAY,
    "explore-dtype": Lifetime.DISPLAY,
    "explore-groups": Lifetime.DISPLAY,
    "explore-c0": Lifetime.DISPLAY,
    "explore-reshape": Lifetime.DISPLAY,
    "tab": Lifetime.PREFERENCE,  # of the inspector
    "panes": Lifetime.PREFERENCE,  # "merged" draws both sides of a step in one
    "checks": Lifetime.PREFERENCE,  # "off" switches them off
    "node": Lifetime.SELECTION,  # the id of the selected node
    "around": Lifetime.SELECTION,  # the node that was selected last, which "fold" and "near" still show
    "outline": Lifetime.SELECTION,  # the name scope that is chosen in the outline
    "scope": Lifetime.SELECTION,  # the subgraph on show
    "edit": Lifetime.FORM,  # "text", "compare", or the place of a pass whose options are edited
    "add": Lifetime.FORM,  # the name of a pass that needs options before it is added
    "stop": Lifetime.STOP,  # its number
    "edition": Lifetime.STOP,  # tells which text of a lesson's file the address was filled in from
    "veil": Lifetime.STOP,  # hides the After side until the reader has answered
    "guess": Lifetime.STOP,  # what the reader answered
}
