"""Passes and presets by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from types import ModuleType

from passes._support.errors import PipelineError
from passes._support.wording import did_you_mean
from passes.engine.base import Pass
from passes.ir import Level


@dataclass(frozen=True, slots=True)
class Preset:
    """A name that stands for pipeline text."""

    name: str
    level: Level
    pipeline: str
    description: str
    aliases: tuple[str, ...] = ()


Registered = type[Pass] | Preset


def _key(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").removesuffix("pass")


@dataclass(frozen=True)
class Registry:
    """A fixed set of passes and presets. The two levels may each have one of the same name."""

    passes: tuple[type[Pass], ...] = ()
    presets: tuple[Preset, ...] = ()

    def extended(self, passes: Iterable[type[Pass]]) -> "Registry":
        """A registry with these as well. They win over earlier passes of the same name and level."""
        by_key = {(_key(each.name), each.level): each for each in (*self.passes, *passes)}
        return Registry(tuple(by_key.values()), self.presets)

    def named(self, name: str, level: Level | None = None) -> list[Registered]:
        """All that has this name, at either level, and then all that has it as an alias.

        If there is nothing, the error suggests a name, of `level` by preference.
        """
        entries: tuple[Registered, ...] = (*self.passes, *self.presets)
        if named := [each for each in entries if _key(name) in map(_key, (each.name, *each.aliases))]:
            return sorted(named, key=lambda each: _key(each.name) != _key(name))
        fitting = (each.name for each in entries if each.level == level)
        guess = did_you_mean(name, fitting) or did_you_mean(name, (each.name for each in entries))
        raise PipelineError(f"There is no pass {name!r}.{guess}")

    def find(self, name: str, level: Level) -> Registered:
        named = self.named(name, level)
        return require_level(next((each for each in named if each.level == level), named[0]), level)


def require_level(entry: Registered, level: Level) -> Registered:
    if entry.level != level:
        article = "an" if level == "operator" else "a"
        advice = f" kernels({entry.name}) runs it in each nested kernel." if level == "operator" else ""
        raise PipelineError(
            f"{entry.name} works on {entry.level} graphs, and this is {article} {level} graph.{advice}"
        )
    return entry


def passes_in(module: ModuleType) -> list[type[Pass]]:
    """The passes that a module defines, apart from base classes that rewrite nothing themselves."""
    return [
        each
        for name, each in vars(module).items()
        if isinstance(each, type) and issubclass(each, Pass) and each.__module__ == module.__name__
        and not name.startswith("_") and each.is_complete()
    ]  # fmt: skip
