"""The page inside a notebook."""

import os
from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path

import passes
from passes import Graph
from workbench import server
from workbench.export import kinds
from workbench.resolver import Resolver
from workbench.state.address import Address


@dataclass(frozen=True)
class Inline:
    """A notebook displays this as a frame."""

    url: str | None
    """Of the live page."""
    frame: str = field(repr=False)

    def _repr_html_(self) -> str:
        return self.frame


@cache
def running_server() -> server.Server:
    """One serves every cell, until the kernel ends."""
    return server.start(Resolver())


def inline(graph: Graph | str | os.PathLike[str], pipeline: str | None, height: int, live: bool) -> Inline:
    resolver = running_server().resolver if live else Resolver()
    state = resolver.resolve(_address(resolver, graph).changed(p=pipeline))
    if pipeline and not state.timeline.source.guide.has_stops:
        state = resolver.resolve(state.address.changed(at=state.timeline.next_step(state.position)))
    style = f'style="width: 100%; height: {height:d}px; border: 1px solid #8884"'
    if live:
        url = f"{running_server().url}{state.address}"
        return Inline(url, f'<iframe src="{escape(url)}" allow="clipboard-write" {style}></iframe>')
    page = kinds.export("page.html", kinds.ExportRequest(resolver, state)).decode()
    return Inline(None, f'<iframe srcdoc="{escape(page)}" sandbox="allow-scripts" {style}></iframe>')


def _address(resolver: Resolver, graph: Graph | str | os.PathLike[str]) -> Address:
    """A model is opened where it lies, because its weights may be in files beside it."""
    path = None if isinstance(graph, Graph) else Path(graph).expanduser()
    if path and path.suffix.lower() in (".onnx", ".air") and path.is_file():
        return Address({"open": resolver.paths.add(path)})
    return Address({"upload": _store(resolver, graph)})


def _store(resolver: Resolver, graph: Graph | str | os.PathLike[str]) -> str:
    """As an upload, so that the address names it by its content."""
    if isinstance(graph, Graph):
        return resolver.uploads.store(passes.to_bytes(graph, "graph.json"), graph.name or "graph")
    path = Path(graph).expanduser()
    try:
        return resolver.uploads.store(path.read_bytes(), path.name)
    except OSError as error:
        raise passes.Error(f"{path}: {error.strerror}.") from None
