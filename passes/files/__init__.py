"""Reading and writing graph files."""

from passes.files.disk import load, save, write
from passes.files.folders import Dump, Story, stories
from passes.files.kinds import read
from passes.files.sharing import for_sharing

__all__ = ["Dump", "Story", "for_sharing", "load", "read", "save", "stories", "write"]
