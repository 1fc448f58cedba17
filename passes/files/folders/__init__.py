"""A folder or an archive of dumps, sorted into the stories of its graphs."""

from passes.files.folders.sorting import Dump, Story, stories

__all__ = ["Dump", "Story", "stories"]
