"""Where the graphs on show come from. Each kind of source has a file here, and a line in `kinds`."""

from workbench.state.sources.source import Slot, Source

__all__ = ["Slot", "Source"]
