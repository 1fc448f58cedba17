"""Options that list names with numbers, as in ``hints=s0=8,s1=128``."""

from collections.abc import Collection, Iterable, Sequence

from passes._support.errors import PipelineError
from passes._support.wording import did_you_mean


def named_numbers(name: str, words: Sequence[str], example: str) -> dict[str, int]:
    numbers = {}
    for word in words:
        key, _, text = word.rpartition("=")
        try:
            numbers[key] = int(text)
        except ValueError:
            key = ""
        if not key:
            raise PipelineError(
                f"The option {name} takes a name and a whole number, as in {example}, not {word!r}."
            )
    return numbers


def require_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            choices = f" It has: {', '.join(list(known)[:10])}." if known else " It has none."
            raise PipelineError(f"The graph has no {kind} {name!r}.{did_you_mean(name, known) or choices}")
