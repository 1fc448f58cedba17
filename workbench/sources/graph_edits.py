"""The input graph as JSON text, and back."""

import passes
from passes import Constant, Graph
from passes._support.wording import count
from workbench.sources import pipelines
from workbench.sources.uploads import Uploads
from workbench.state.address import Address
from workbench.state.page_state import PageState

MAX_NODES = 2_000
MAX_VALUES = 200_000
MAX_TEXT_BYTES = 2_000_000
"""Beyond these, typing in a browser's text box lags."""


def editable_text(graph: Graph) -> str:
    """Raises `passes.Error`, with what to do instead, if the graph is too large for a text box."""
    if len(graph) > MAX_NODES:
        raise _too_large(f"it has {count(len(graph), 'node')}, and the limit is {MAX_NODES:,}")
    # Counted first, because writing out a model's weights takes long.
    constants = (each for node in graph.nodes for each in node.attrs.values() if isinstance(each, Constant))
    if (values := sum(each.size for each in constants if each.fetch)) > MAX_VALUES:
        raise _too_large(f"its constants hold {count(values, 'value')}, and the limit is {MAX_VALUES:,}")
    data = passes.to_bytes(graph, "graph.json")
    if len(data) > MAX_TEXT_BYTES:
        raise _too_large(f"its text has {count(len(data), 'byte')}, and the limit is {MAX_TEXT_BYTES:,}")
    return data.decode()


def _too_large(cause: str) -> passes.Error:
    return passes.Error(
        f"This graph is too large to edit here: {cause}. "
        "Write it out with “passes convert FILE graph.json”, edit that file, and open it."
    )


def store_edit(
    uploads: Uploads, state: PageState, text: bytes, compared: Address | None = None
) -> dict[str, str]:
    """The keys of the address that shows the edited graph. Text that is no graph raises, and is not kept.

    The pipeline and the position stay, unless the graph is now of the other level. So do both
    pipelines, if `compared` is the address of a comparison of two.
    """
    timeline = state.timeline
    name = timeline.source.name_for("edited")
    graph = passes.from_bytes(text, name)
    keys = {"upload": uploads.store(text, name)}
    if graph.level != timeline.input.level:
        return keys
    if compared and pipelines.sides(compared):
        return {"pipelines": Address(keys).nested, **{side: compared.get(side) for side in pipelines.SIDES}}
    keys["p"] = str(timeline.pipeline)
    keys["at"] = "input" if timeline.source.recorded else str(state.position)
    return keys | ({"aside": aside} if (aside := state.address.get("aside")) else {})
