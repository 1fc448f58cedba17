"""One HTML file that steps through what is open, with no server and no network."""

import base64
import gzip
import json
from pathlib import Path
from string import Template

from workbench.export import static
from workbench.export.markup import markup, text
from workbench.export.slides import deck
from workbench.panels import stepper
from workbench.state.page_state import PageState, Resolve

_TEMPLATE = Path(__file__).with_name("offline_page.html")
_VIEWER = "offline/viewer.mjs"


def write(resolve: Resolve, state: PageState) -> str:
    """The slides go in compressed and in base 64, so no text from a graph can end their element."""
    slides = gzip.compress(json.dumps(deck(resolve, state), separators=(",", ":")).encode(), 6, mtime=0)
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        title=text(state.timeline.source.title),
        styles=static.page_styles(),
        stepper=markup(stepper.component(), () if state.timeline.source.guide.has_stops else ("move",)),
        slides=base64.b64encode(slides).decode(),
        modules=json.dumps({"imports": static.modules(_VIEWER)}),
        viewer=_VIEWER,
    )
