"""Reading and writing graph files."""

from passes.files.disk import save, to_bytes
from passes.files.folders import Dump, Story, stories
from passes.files.kinds import from_bytes
from passes.files.loading import load
from passes.files.sharing import for_sharing

__all__ = ["Dump", "Story", "for_sharing", "from_bytes", "load", "save", "stories", "to_bytes"]
