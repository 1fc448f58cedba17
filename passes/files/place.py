"""Saying where in a file a fault lies."""

from collections.abc import Iterator
from contextlib import contextmanager

from passes.errors import Error, FileError


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put ``place`` ahead of the message of any Error raised inside."""
    try:
        yield
    except Error as error:
        raise FileError(f"{place}: {error}") from None
