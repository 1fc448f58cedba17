"""From an address to the page's state. This is the one place that knows every kind of source."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import passes
from workbench.lessons import guide as lessons
from workbench.runtime.background import Background
from workbench.runtime.cache import Cache
from workbench.runtime.jobs import Jobs, report
from workbench.sources import comparisons, examples, files, kernels, pipelines, series, workspaces
from workbench.sources.lookup import Lookup
from workbench.sources.opened_path import OpenedPath
from workbench.sources.paths import GivenPaths
from workbench.sources.uploads import Uploads, default_folder
from workbench.state import cache_cost
from workbench.state.address import Address
from workbench.state.page_state import PageState
from workbench.state.source import Source
from workbench.state.timeline import Timeline

_find_file = partial(files.find, {"lesson": lessons.in_file, "workspace": workspaces.in_file})

FINDERS: Mapping[str, Callable[[Address, Lookup], Source]] = {
    "example": examples.find,
    "open": _find_file,
    "upload": _find_file,
    "compare": comparisons.find,
    "series": series.find,
    "inside": kernels.find,
    "pipelines": pipelines.find,
    "lesson": lessons.find,
}
"""For each of `SOURCE_KINDS`."""


class Resolver:
    """A server has one, which all of its visitors share. Nothing in it belongs to a visitor or a tab."""

    def __init__(
        self,
        paths: Sequence[Path] = (),
        pipeline: str | None = None,
        uploads: Uploads | None = None,
        plugins: Sequence[Path] = (),
        address: str = "",
        plugin_patience_seconds: float | None = None,
    ) -> None:
        """`pipeline` and `address` say how the page opens."""
        self.uploads = uploads or Uploads(default_folder())
        self.paths = GivenPaths(paths)
        self.cache = Cache(cache_cost.CAPACITY, cache_cost.HUGE_MODELS)
        self.jobs = Jobs()
        self.background = Background(self.cache)
        self.plugins = passes.Plugins(plugins, patience_seconds=plugin_patience_seconds)
        self._pipeline = pipeline
        self._opening = Address.typed(address)

    @property
    def lookup(self) -> Lookup:
        return Lookup(self.paths, self.uploads, self.cache, self.resolve, self.resolve_in)

    def resolve(self, address: Address) -> PageState:
        """Resolve an address, filling in what it leaves open. A bad one raises `passes.Error`."""
        if address.source is None:
            start = Address() if self._opening.source else self._start()
            address = start.changed(p=self._pipeline).changed(**self._opening.query).changed(**address.query)
        elif address.source[0] == "open" and address.pipeline is None:
            address = address.changed(p=self._pipeline)
        assert address.source is not None
        return self.resolve_in(FINDERS[address.source[0]](address, self.lookup), address)

    def resolve_in(self, source: Source, address: Address) -> PageState:
        """Resolve an address in a source that is already found."""
        if address.position is None or source.guide.is_outdated(address):
            asked, address = address, source.guide.complete(source, address)
            if address.source != asked.source:
                return self.resolve(address)
        report(f"Reading {source.title}")
        graph = self.lookup.graph(source.key, source.load)
        registry = self.plugins.current().registry
        text = source.pipeline if address.pipeline is None else address.pipeline
        timeline = Timeline(
            source, graph, passes.parse_pipeline(text, graph.level, known=registry), self.cache
        )
        position = timeline.nearest(address.position) if address.position else timeline.opening()
        return PageState(address.changed(at=position), timeline, position, registry, self.uploads.path)

    def _start(self) -> Address:
        """What opens when the address names no source. Two graphs are a comparison, and more a timeline."""
        names = [self.paths.name_of(path) for path in self.paths.given]
        if not names:
            return examples.first()
        opened = [OpenedPath.named("open", name, self.lookup) for name in names]
        if len(names) == 2 and all(len(each.dumps) <= 1 for each in opened):
            return comparisons.comparing(*(each.address for each in opened))
        if len(names) > 2 and all(each.is_one_graph for each in opened):
            return series.series(each.address for each in opened)
        return Address({"open": names[0]})
