"""What one server holds for all of its visitors. None of it belongs to a visitor or a tab."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import passes
from workbench.lessons import stops
from workbench.runtime.background import Background
from workbench.runtime.cache import Cache
from workbench.runtime.jobs import Jobs, report
from workbench.sources import kinds
from workbench.sources.lookup import Lookup
from workbench.sources.paths import GivenPaths
from workbench.sources.uploads import Uploads, default_folder
from workbench.state import cache_cost
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.state.source import Source
from workbench.state.timeline import Timeline


class Resolver:
    def __init__(
        self,
        paths: Sequence[Path] = (),
        pipeline: str | None = None,
        uploads: Uploads | None = None,
        plugins: Sequence[Path] = (),
    ) -> None:
        self.uploads = uploads or Uploads(default_folder())
        self.paths = GivenPaths(paths)
        self.cache = Cache(cache_cost.CAPACITY)
        self.jobs = Jobs()
        self.background = Background(self.cache)
        self.plugins = passes.Plugins(plugins)
        self._pipeline = pipeline

    @property
    def lookup(self) -> Lookup:
        return Lookup(self.paths, self.uploads, self.cache, self.resolve)

    def resolve(self, address: Address) -> PageState:
        """Resolve an address, filling in what it leaves open. A bad one raises `passes.Error`."""
        if address.source is None:
            address = kinds.start(self.lookup).changed(p=self._pipeline).changed(**address.query)
        elif address.source[0] == "open" and address.pipeline is None:
            address = address.changed(p=self._pipeline)
        assert address.source is not None
        return self.resolve_in(kinds.KINDS[address.source[0]](address, self.lookup), address)

    def resolve_in(self, source: Source, address: Address) -> PageState:
        """Resolve an address in a source that is already found."""
        if address.position is None and source.lesson:
            address = stops.enter(partial(self.resolve_in, source), source.lesson, address)
        elif address.position is None and (saved := source.saved_state):
            address = Address({**address.changed(tab=None).query, **saved.keys})
            pair = self.resolve_in(source, address).pair
            address = address.changed(node=saved.selection and saved.selection.find(pair.before, pair.after))
        report(f"Reading {source.title}")
        graph = self.lookup.graph(source.key, source.load)
        registry = self.plugins.current().registry
        text = source.pipeline if address.pipeline is None else address.pipeline
        timeline = Timeline(
            source, graph, passes.parse_pipeline(text, graph.level, known=registry), self.cache
        )
        position = timeline.nearest(address.position) if address.position else timeline.opening()
        return PageState(address.changed(at=position), timeline, position, registry)
