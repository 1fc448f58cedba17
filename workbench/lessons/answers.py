"""The answer to a question, and whether a typed guess means the same."""

from collections.abc import Callable
from dataclasses import dataclass

import passes
from passes import Expr
from workbench.lessons import typed
from workbench.wording import size, symbol_names


@dataclass(frozen=True)
class ExpectedAnswer:
    items: tuple[Expr, ...] | tuple[str, ...]
    """Sizes, or names."""
    is_list: bool = True
    is_ordered: bool = True
    known: frozenset[str] = frozenset()
    """The other names or symbols of the graph. A guess that uses any further one cannot be read."""
    what: str = "name"
    """What the known names stand for."""
    spelling: Callable[[str], str] | None = None
    """Gives the usual spelling of a name, where there is no list of known ones."""

    def __str__(self) -> str:
        text = ", ".join(each if isinstance(each, str) else size(each) for each in self.items)
        return f"[{text}]" if self.is_list and self.is_ordered else text or "none"

    def accepts(self, guess: str) -> bool:
        """Sizes are compared algebraically. A guess that cannot be read raises `passes.Error`."""
        if typed.says_nothing(guess) and guess.strip() not in (*self.items, *self.known):
            return not self.items
        if not self.items:
            return False
        return self._are_names(guess) if isinstance(self.items[0], str) else self._are_sizes(guess)

    def _are_names(self, guess: str) -> bool:
        names = list(map(str, self.items))
        known = self.known.union(names)
        spelling = self.spelling or (lambda word: typed.known_name(word, known, self.what))
        said = [spelling(word) for word in typed.words(guess, known)]
        if not said:
            raise passes.Error(f"{guess!r} holds no {self.what}.")
        due = names if self.spelling is None else list(map(self.spelling, names))
        return said == due if self.is_ordered else sorted(said) == sorted(due)

    def _are_sizes(self, guess: str) -> bool:
        symbols = self.known.union(*map(symbol_names, self.items))
        said = typed.sizes(guess, symbols, len(self.items))
        return len(said) == len(self.items) and all(map(passes.provably_equal, said, self.items))
