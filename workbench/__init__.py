"""The Dash app: a page that steps through what the engine in `passes` does to a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from passes import Graph
    from workbench.notebook import Inline

__all__ = ["show"]


def show(
    graph: Graph | str | PathLike[str], pipeline: str | None = None, *, height: int = 720, live: bool = True
) -> Inline:
    """The page on a graph or a file, which a notebook displays when this is the last line of a cell.

    It comes from a server that starts in this process. With ``live=False`` it is the HTML export instead,
    which is saved with the notebook and works when the kernel is on another machine.
    """
    from workbench import notebook  # importing Dash is slow

    return notebook.inline(graph, pipeline, height, live)
