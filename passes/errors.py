"""What the library raises, and the wording that its messages share."""

import difflib
from collections.abc import Iterable, Sequence


class Error(Exception):
    """Bad input. The message names the place and the cause, and is fit to show as it is."""


class FileError(Error):
    """A file cannot be read or written."""


class PipelineError(Error):
    """Pipeline text, or an option in it, is wrong."""


class GraphError(Error):
    """An edit or a look-up does not fit the graph."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name; empty if nothing is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""


def count(number: int, noun: str, plural: str = "") -> str:
    """``1 node``, ``2 nodes``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Sequence[str], most: int = 4) -> str:
    """``a, b and c``. If there are more than `most`, the last of those says how many are left."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
