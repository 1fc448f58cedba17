"""What a source consists of."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import PurePosixPath

import passes
from passes import Graph, Stage
from workbench.documents.lesson import Lesson
from workbench.documents.saved_state import SavedState
from workbench.state.address import Address


@dataclass(frozen=True)
class LazyStage:
    """A stage that is computed when it is first wanted, from the graph that the one before it left."""

    key: Hashable
    label: str
    compute: Callable[[Graph], Stage]
    group: tuple[passes.Pass, ...] = ()
    """Its passes; none if it was recorded and is only read."""
    own_address: Address | None = None
    """Opens a recorded graph by itself."""
    problem: str = ""
    """Why it will not open, where that is known without reading it."""


@dataclass(frozen=True)
class Source:
    key: Hashable
    """Changes whenever the content may have."""
    title: str
    load: Callable[[], Graph]
    pipeline: str = ""
    description: str = ""
    opens_at: str | None = None
    """The pass whose first step is shown first, or if empty the first step of all. None shows the input."""
    recorded: tuple[LazyStage, ...] = ()
    """Stages that come before the pipeline's."""
    input_label: str = ""
    """The name of the first graph, where it is one of several recorded ones."""
    own_address: Address | None = None
    """Opens the first of several recorded graphs by itself."""
    ancestors: tuple[tuple[str, Address], ...] = ()
    """For a nested kernel: the graphs around it, outermost first, each with its name."""
    lesson: Lesson | None = None
    saved_state: SavedState | None = None
    """Where a workspace opens."""

    def name_for(self, how: str) -> str:
        """Of a Graph JSON file that is made from this source, as in ``model-edited.json``."""
        return f"{PurePosixPath(self.title).stem.removesuffix(f'-{how}')}-{how}.json"
