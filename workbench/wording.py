"""How the page writes numbers, sizes, names and errors."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from passes import Cancelled, Error, Expr, expression_text

UNKNOWN_RANK = "[?…]"
_SHORT_DTYPES = (("bfloat", "bf"), ("float", "f"), ("uint", "u"), ("int", "i"))
_SHORT_PAIR = 40
_LONGEST_WORD = 30


def byte_size(number: int) -> str:
    """``512 B``, ``1.5 MiB``."""
    power = min(max(number.bit_length() - 1, 0) // 10, 4)
    return f"{number / 1024**power:,.1f} {'KMGT'[power - 1]}iB" if power else f"{number:,} B"


def size(value: Expr | None) -> str:
    return "?" if value is None else expression_text(value)


def sizes(values: Iterable[Expr]) -> str:
    """Numbers are set tight, as in dumps; expressions need the spaces."""
    listed = list(values)
    if listed == [-2]:
        return UNKNOWN_RANK
    separator = "," if all(isinstance(each, int) for each in listed) else ", "
    return f"[{separator.join(map(size, listed))}]"


def symbol_names(value: object) -> set[str]:
    """Of the symbols in a size. A number or a text has none."""
    return {each.name for each in getattr(value, "free_symbols", ())}


@lru_cache(maxsize=64)
def short_dtype(dtype: str) -> str:
    return next(
        (short + dtype.removeprefix(long) for long, short in _SHORT_DTYPES if dtype.startswith(long)), dtype
    )


def shortened(text: str, length: int) -> str:
    """Generated names differ at either end, so the middle goes."""
    if len(text) <= length:
        return text
    head = (length - 1) // 2
    return f"{text[:head]}…{text[head + 1 - length :]}"


def short_name(name: str, length: int) -> str:
    """A name with scopes keeps as many of its innermost ones as fit."""
    tail = name[1 - length :]
    if len(name) <= length or "/" not in tail.rstrip("/"):
        return shortened(name, length)
    return f"…{tail[tail.index('/') :]}"


def brief(title: str) -> str:
    """With its long names shortened."""
    return " ".join(map(_short_word, title.split(" ")))


def _short_word(word: str) -> str:
    """A long name is cut from its first numbered scope on, since that tells one layer from the next."""
    *scopes, last = word.split("/")
    first = next((place for place, each in enumerate(scopes) if any(map(str.isdigit, each))), len(scopes))
    cuts = ("/".join([*scopes[first:end], "…", last]) for end in range(len(scopes) - 1, first, -1))
    fitting = (each for each in (word, *cuts) if len(each) <= _LONGEST_WORD)
    return next(fitting, short_name(word, _LONGEST_WORD))


def distinctive(first: str, second: str) -> tuple[str, str]:
    """Two long names without the words that both start or end with, as in ``00026`` and ``00046``."""
    if len(first) + len(second) <= _SHORT_PAIR:
        return first, second
    one, other = (re.split(r"(?<=[_./ ])", name) for name in (first, second))
    for end in (0, -1):
        while min(len(one), len(other)) > 1 and one[end] == other[end]:
            del one[end], other[end]
    return "".join(one).rstrip("_./ "), "".join(other).rstrip("_./ ")


def first_distinct(details: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """Of several things, each with the same kinds of detail: the first kind that tells most of them apart."""
    return max(zip(*details, strict=True), key=lambda kind: len(set(kind)))


def told_apart(things: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """The title of each, and where others have the same, the first of its details in which they differ."""
    titles, alike = [title for title, _ in things], defaultdict[str, list[int]](list)
    for index, title in enumerate(titles):
        alike[title].append(index)
    for group in (each for each in alike.values() if len(each) > 1):
        for index, detail in zip(group, first_distinct(things[each][1] for each in group), strict=True):
            titles[index] += f" ({detail})"
    return titles


def error_text(error: Exception) -> str:
    """What to tell the visitor. A fault of the program also leaves its traceback in the console."""
    if isinstance(error, Cancelled):
        return "Cancelled."
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, MemoryError):
        return "The server has not enough memory for that."
    logging.getLogger("workbench").error("The workbench has met a fault of its own.", exc_info=error)
    return (
        f"That did not work, through a fault in the workbench ({type(error).__name__}: {str(error)[:200]}). "
        "The server's console has the details."
    )
