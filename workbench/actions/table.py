"""What an action is, and the table in which a module lists its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import passes
from workbench.resolver import Resolver
from workbench.state.address import Address
from workbench.state.page_state import PageState


class Notice(passes.Error):
    """An action has nowhere to go, and nothing is wrong."""


@dataclass(frozen=True)
class ActionRequest:
    resolver: Resolver
    state: PageState
    arguments: Mapping[str, str | None]

    def text(self, name: str) -> str:
        return self.arguments.get(name) or ""

    def fields(self, prefix: str) -> dict[str, str]:
        """What was typed into the fields whose names start so, by the rest of their names."""
        names = (each for each in self.arguments if each.startswith(prefix))
        return {each.removeprefix(prefix): self.text(each).strip() for each in names}

    def number(self, name: str) -> int:
        try:
            return int(self.text(name))
        except ValueError:
            raise passes.Error(f"{name} must be a whole number, not {self.text(name)!r}.") from None


Action = Callable[[ActionRequest], Address]


class ActionTable(dict[str, Action]):
    """Actions, by the names under which controls ask for them."""

    def add(self, name: str) -> Callable[[Action], Action]:
        def register(function: Action) -> Action:
            self[name] = function
            return function

        return register
