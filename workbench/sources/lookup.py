"""What a kind of source may use to find what an address names."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from passes import Graph
from workbench.runtime.cache import Cache
from workbench.sources.paths import GivenPaths
from workbench.sources.uploads import Uploads
from workbench.state import cache_cost
from workbench.state.address import Address
from workbench.state.page_state import PageState, Resolve
from workbench.state.source import Source


@dataclass(frozen=True)
class Lookup:
    paths: GivenPaths
    uploads: Uploads
    cache: Cache
    resolve: Resolve
    """Resolves another address, for a source that is built on other sources."""
    resolve_in: Callable[[Source, Address], PageState]
    """Resolves an address in a source that is already found, for that source's guide."""

    def graph(self, key: Hashable, load: Callable[[], Graph]) -> Graph:
        """The graph of the source with this key."""
        return self.cache.get(("graph", key), load, cache_cost.of_graph)
