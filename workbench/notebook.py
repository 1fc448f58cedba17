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
from workbench.state.address import Address
from workbench.resolver import Bench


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
    return server.start(Bench())


def inline(graph: Graph | str | os.PathLike[str], pipeline: str | None, height: int, live: bool) -> Inline:
    bench = running_server().bench if live else Bench()
    view = bench.view(Address().changed(upload=_store(bench, graph), p=pipeline))
    if pipeline and not view.timeline.source.lesson:
        view = bench.view(view.address.changed(at=view.timeline.next_step(view.position)))
    style = f'style="width: 100%; height: {height:d}px; border: 1px solid #8884"'
    if live:
        url = f"{running_server().url}{view.address}"
        return Inline(url, f'<iframe src="{escape(url)}" allow="clipboard-write" {style}></iframe>')
    page = kinds.export("page.html", kinds.Order(bench, view)).decode()
    return Inline(None, f'<iframe srcdoc="{escape(page)}" sandbox="allow-scripts" {style}></iframe>')


def _store(bench: Bench, graph: Graph | str | os.PathLike[str]) -> str:
    """As an upload, so that the address names it by its content."""
    if isinstance(graph, Graph):
        return bench.uploads.store(passes.to_bytes(graph, "graph.json"), graph.name or "graph")
    path = Path(graph).expanduser()
    try:
        return bench.uploads.store(path.read_bytes(), path.name)
    except OSError as error:
        raise passes.Error(f"{path}: {error.strerror}.") from None
