"""The kinds of export, by the ending of the file's name."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import passes
from workbench.documents import workspace
from workbench.export import offline_page, svg
from workbench.export.command import command_line
from workbench.export.privacy import shared_source, shared_workspace
from workbench.runtime.background import on_the_spot
from workbench.resolver import Bench
from workbench.state.page_state import View


@dataclass(frozen=True)
class Order:
    bench: Bench
    view: View
    theme: str = "light"


def _page(order: Order) -> bytes:
    view = order.view
    resolve = partial(order.bench.view_of, shared_source(view))
    with on_the_spot():
        return offline_page.write(resolve, resolve(view.address.changed(node=None))).encode()


def _graph(name: str, order: Order) -> bytes:
    return passes.to_bytes(passes.for_sharing(order.view.moment.after), name)


WRITERS: dict[str, Callable[[Order], bytes]] = {
    "html": _page,
    "svg": lambda order: svg.draw(order.view, order.theme).encode(),
    "workspace": lambda order: workspace.write(shared_workspace(order.view)),
    "json": partial(_graph, "graph.json"),
    "txt": partial(_graph, "graph.txt"),
    "sh": lambda order: f"{command_line(order.bench, order.view)}\n".encode(errors="replace"),
}
_ALIASES = {"htm": "html"}


def ending_of(name: str) -> str:
    """A key of `WRITERS`. The name may go on with ``.gz``."""
    parts = name.lower().removesuffix(".gz").removesuffix(".json" if ".workspace." in name.lower() else "")
    _, dot, ending = parts.rpartition(".")
    ending = _ALIASES.get(ending, ending)
    if ending == "png":
        raise passes.Error("A PNG needs a browser. Use the page's Export menu, or export an .svg.")
    if not dot or ending not in WRITERS:
        endings = ", ".join(f".{each}" for each in WRITERS)
        raise passes.Error(f"Cannot tell what to write to {name!r}. The name must end in one of {endings}.")
    return ending


def export(name: str, order: Order) -> bytes:
    """The content of a file of this name."""
    content = WRITERS[ending_of(name)](order)
    return gzip.compress(content, mtime=0) if name.lower().endswith(".gz") else content
