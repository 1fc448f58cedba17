"""What a source consists of."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import passes
from passes import Graph
from workbench.state.address import Address
from workbench.state.stage import TimelineStage


@dataclass(frozen=True)
class LazyStage:
    """A stage that is computed when it is first wanted, from the graph that the one before it left."""

    key: Hashable
    label: str
    compute: Callable[[Graph], TimelineStage]
    group: tuple[passes.Pass, ...] = ()
    """Its passes. A recorded stage has none."""
    own_address: Address | None = None
    """Opens a recorded graph by itself."""
    problem: str = ""
    """Why it will not open, where that is known without reading it."""


class Guide:
    """How a source leads its reader. This plain one leaves them free; a document brings a subclass."""

    has_stops = False
    """Whether it is a fixed tour, which sets the pipeline and the position itself."""
    has_saved_position = False
    """Whether it opens where someone left off."""

    def complete(self, source: "Source", address: Address) -> Address:
        """Fill in an address that has no position, or is outdated. It may lead on to another source."""
        return address

    def is_outdated(self, address: Address) -> bool:
        """Whether the address was filled in from an earlier text of the document."""
        return False

    def mentioned(self, address: Address) -> list[str]:
        """The words at this stop that may be names of nodes."""
        return []

    def stops(self, source: "Source", address: Address) -> list[Address]:
        """The address of each thing that the tour shows, in order."""
        return []


@dataclass(frozen=True)
class Source:
    key: Hashable
    """Changes whenever the content may have."""
    title: str
    load: Callable[[], Graph]
    pipeline: str = ""
    description: str = ""
    opens_at: str | None = None
    """The pass at whose first step it opens. Empty means the run's first step, and None the input."""
    recorded: tuple[LazyStage, ...] = ()
    """Stages that come before the pipeline's."""
    input_label: str = ""
    """The name of the first graph, where it is one of several recorded ones."""
    own_address: Address | None = None
    """Opens the first of several recorded graphs by itself."""
    ancestors: tuple[tuple[str, Address], ...] = ()
    """For a nested kernel: the graphs around it, outermost first, each with its name."""
    guide: Guide = field(default_factory=Guide)
    advice: str = ""
    """What to do next in the page, to follow the description."""
    origin: tuple[str, str, str] = ("built in",) * 3
    """What may tell it from another source of the same title, the plainest first."""
    flags: tuple[str, ...] = ()
    """If it is built in, the words that name it to ``pass-workbench export``."""

    @property
    def own_addresses(self) -> list[Address | None]:
        """Of the first graph and each recorded stage."""
        return [self.own_address, *(lazy_stage.own_address for lazy_stage in self.recorded)]

    @property
    def input_title(self) -> str:
        return self.input_label or "Input graph"

    def name_for(self, how: str) -> str:
        """Of a Graph JSON file that is made from this source, as in ``model-edited.json``."""
        return f"{PurePosixPath(self.title).stem.removesuffix(f'-{how}')}-{how}.json"
