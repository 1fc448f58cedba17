"""What the library raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class Error(Exception):
    """Bad input. The message names the place and the cause, and is fit to show as it is."""


class FileError(Error):
    """A file cannot be read or written."""


class PipelineError(Error):
    """Pipeline text, or an option in it, is wrong."""

    span = (0, 0)
    """The start and the end of the word at fault, where it is known."""

    @property
    def cause(self) -> str:
        """The message without its place in the text."""
        return str(self)


class GraphError(Error):
    """An edit or a look-up does not fit the graph."""


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put ``place`` ahead of the message of any Error raised inside."""
    try:
        yield
    except Error as error:
        raise FileError(f"{place}: {error}") from None
