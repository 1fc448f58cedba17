"""The answer to a question, and whether a typed guess means the same."""

import re
from collections import Counter
from dataclasses import dataclass

import passes
from passes import Expr
from workbench.wording import size

_SPELLINGS = str.maketrans({"·": "*", "×": "*", "−": "-", "^": "**", "²": "**2", "，": ",", "[": "", "]": ""})
_COEFFICIENT = re.compile(r"\b(\d+) ?(?=[A-Za-z(])")
_NUMBERS = re.compile(r"-?\d+(?:\s+-?\d+)+")


@dataclass(frozen=True)
class ExpectedAnswer:
    items: tuple[Expr, ...] | tuple[str, ...]
    """Sizes, or names."""
    is_list: bool = True
    is_ordered: bool = True

    def __str__(self) -> str:
        text = ", ".join(each if isinstance(each, str) else size(each) for each in self.items)
        return f"[{text}]" if self.is_list and self.is_ordered else text or "none"

    def accepts(self, guess: str) -> bool:
        """Sizes are compared algebraically, and names without regard to case. Brackets are optional.

        A guess that is no expression where one is due raises `passes.Error`.
        """
        if not self.items:
            return guess.strip().lower() in ("[]", "()", "none")
        if isinstance(self.items[0], str):
            typed = re.findall(r"[^\s,，\[\]]+", guess.casefold())
            names = re.findall(r"[^\s,，\[\]]+", ", ".join(map(str, self.items)).casefold())
            return typed == names if self.is_ordered else Counter(typed) == Counter(names)
        sizes = [passes.parse_expression(each) for each in _split(guess)]
        return len(sizes) == len(self.items) and all(map(passes.provably_equal, sizes, self.items))


def _split(guess: str) -> list[str]:
    """The entries of a list, as people write one: ``[a, 2b]``, ``(1, 2)``, ``1 2 3``."""
    text = _COEFFICIENT.sub(r"\1*", re.sub(r"(?<=\d)\s*x\s*(?=\d)", "*", guess.translate(_SPELLINGS).strip()))
    if _NUMBERS.fullmatch(text):
        return text.split()
    entries = _at_commas(text)
    if len(entries) == 1 and text.startswith("(") and text.endswith(")"):
        inner = _at_commas(text[1:-1])
        entries = inner if len(inner) > 1 else entries
    return [each for each in entries if each.strip()]


def _at_commas(text: str) -> list[str]:
    entries, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            entries.append("")
        else:
            entries[-1] += character
    return entries
