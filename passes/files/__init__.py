"""Reading and writing graph files."""

from passes.files.disk import load, save, write
from passes.files.kinds import read

__all__ = ["load", "read", "save", "write"]
