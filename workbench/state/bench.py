"""What one server holds for all of its visitors. None of it belongs to a visitor or a tab."""

from collections.abc import Sequence
from pathlib import Path

import passes
from passes import Graph
from workbench.state.address import Address
from workbench.state.cache import Cache
from workbench.state.jobs import Job, Jobs
from workbench.state.sources import Source, Sources
from workbench.state.timeline import Timeline
from workbench.state.uploads import Uploads, default_folder
from workbench.state.view import View

CACHED_NODES = 1_000_000


class Bench:
    def __init__(
        self, paths: Sequence[Path] = (), pipeline: str | None = None, uploads: Uploads | None = None
    ) -> None:
        self.uploads = uploads or Uploads(default_folder())
        self.sources = Sources(paths, self.uploads)
        self.cache = Cache(CACHED_NODES)
        self.jobs = Jobs()
        self._pipeline = pipeline

    def view(self, address: Address, job: Job | None = None) -> View:
        """Resolve an address, filling in what it leaves open. A bad one raises `passes.Error`."""
        job = job or Job()
        if address.source is None:
            address = self.sources.start().changed(p=self._pipeline).changed(**address.query)
        elif address.source[0] == "open" and address.pipeline is None:
            address = address.changed(p=self._pipeline)
        assert address.source is not None
        source = self.sources.find(*address.source)
        graph = self._graph(source, job)
        registry = passes.registry()
        text = source.pipeline if address.pipeline is None else address.pipeline
        timeline = Timeline(
            source, graph, passes.parse_pipeline(text, graph.level, known=registry), self.cache, job
        )
        position = timeline.nearest(address.position) if address.position else timeline.opening()
        return View(address.changed(at=position), timeline, position, registry)

    def _graph(self, source: Source, job: Job) -> Graph:
        job.report(f"Reading {source.title}")
        return self.cache.get(("graph", source.key), source.load, lambda graph: 100 + len(graph))
