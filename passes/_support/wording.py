"""The wording that messages share."""

import difflib
import re
from collections.abc import Iterable, Sequence

# Control characters but the tab, line and paragraph separators, and the marks that reorder text.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def printable(line: str) -> str:
    """The text as one line that is safe for a terminal, with escapes such as ``\\x1b`` and ``\\n``."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), line)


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


def reaching(place: str) -> str:
    """Where a difference gets to. Exporters name tensors by numbers, which would read as its size."""
    return f"the difference reaches {'the tensor ' if place[:1].isdigit() else ''}{place}"


def shape_text(shape: Iterable[int]) -> str:
    """``[8,17,5,5]``."""
    return f"[{','.join(map(str, shape))}]"
