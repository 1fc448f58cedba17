"""The markup of an exported page. Each piece is stored once, and referred to by its number."""

from collections.abc import Callable, Mapping

from workbench.export.markup import markup
from workbench.ui.components import Children


class Pool:
    def __init__(self, actions: tuple[str, ...], check_size: Callable[[int], None]) -> None:
        """`actions` are those that the page can carry out. `check_size` is given the characters so far."""
        self.pieces = {"": 0}
        self._actions, self._check_size = actions, check_size
        self._characters = 0

    def number(self, content: str) -> int:
        if content not in self.pieces:
            self._characters += len(content)
            self._check_size(self._characters)
        return self.pieces.setdefault(content, len(self.pieces))

    def numbers(self, delta: Mapping[str, str]) -> dict[str, int]:
        return {node: self.number(content) for node, content in delta.items()}

    def markup(self, children: Children) -> int:
        return self.number(markup(children, self._actions))
