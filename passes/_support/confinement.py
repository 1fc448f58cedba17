"""A name from a file cannot lead out of that file's folder."""

import os
from pathlib import Path


def real_path_in(folder: Path, name: str | Path) -> Path | None:
    """None if it leads outside. Raises OSError if it leads nowhere."""
    # Unless it is strict, realpath gives up at a loop of links and leaves later links unresolved.
    path = Path(os.path.realpath(folder / name, strict=True))
    return path if path.is_relative_to(os.path.realpath(folder)) else None
