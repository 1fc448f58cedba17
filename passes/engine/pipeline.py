"""Pipeline text: ``a,b{option=1,2 other="x y"},(c,d),kernels(e,f)``."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby

from passes._support.errors import PipelineError
from passes.engine.base import NodePass, Pass
from passes.engine.options import BARE_WORD, BRACKETED_NUMBERS, configure, find_option, options_text
from passes.engine.registry import Preset, Registered, Registry
from passes.ir import Level

PASS_NAME = r"[\w.-]+"

Group = tuple[Pass, ...]
"""One pass, or several node passes that share a walk."""
_Options = dict[str, list[str]]


@dataclass(frozen=True)
class Pipeline:
    """Passes with their options. Its `str` is text that reads back to the same pipeline."""

    groups: tuple[Group, ...] = ()

    def __str__(self) -> str:
        runs = groupby(self.groups, lambda group: any(each.in_kernels for each in group))
        texts = ((in_kernels, ",".join(map(_group_text, groups))) for in_kernels, groups in runs)
        return ",".join(f"kernels({text})" if in_kernels else text for in_kernels, text in texts)


def _group_text(group: Group) -> str:
    text = ",".join(
        each.name + (f"{{{options}}}" if (options := options_text(each)) else "") for each in group
    )
    return f"({text})" if len(group) > 1 else text


def parse_pipeline(text: str, level: Level, registry: Registry) -> Pipeline:
    """Presets are replaced by their passes, each of which gets the preset's options."""
    return Pipeline(tuple(_Parser(text, level, registry, {}).pipeline()))


def _vet(entry: Registered, name: str, words: list[str]) -> None:
    if isinstance(entry, Preset) and name not in ("enabled", "corrected"):
        raise PipelineError(f"A preset takes only enabled and corrected, not {name!r}.")
    find_option(Pass if isinstance(entry, Preset) else entry, name).read(words)


class _Parser:
    def __init__(self, text: str, level: Level, registry: Registry, inherited: _Options) -> None:
        self._text = text
        self._at = 0
        self._level: Level = level
        self._registry = registry
        self._inherited = inherited

    def pipeline(self) -> list[Group]:
        groups: list[Group] = []
        while not self._take(r"\s*\Z"):
            groups += self._item()
            self._expect(r"\s*([,\N{FULLWIDTH COMMA}]|\Z)|[^\S\n]*[\r\n]", "a comma")
        return groups

    def _item(self) -> list[Group]:
        if self._take(r"(?i)\s*kernels\s*\("):
            return self._in_kernels()
        return self._shared_walk() if self._take(r"\s*\(") else self._entry()

    def _in_kernels(self) -> list[Group]:
        if self._level == "kernel":
            raise self._error(
                "These passes run in a kernel already, so they need no kernels(...) around them."
            )
        self._level = "kernel"
        groups = self._item()
        while self._expect(r"\s*[,)]", "a comma or ')'").endswith(","):
            groups += self._item()
        self._level = "operator"
        return [tuple(replace(each, in_kernels=True) for each in group) for group in groups]

    def _shared_walk(self) -> list[Group]:
        members: list[Pass] = []
        while True:
            with self._placed():
                entry = [each for group in self._entry() for each in group]
                if lone := [each.name for each in entry if not isinstance(each, NodePass) or each.in_kernels]:
                    raise PipelineError(f"{lone[0]} is not a node pass, so it cannot share a walk.")
            members += entry
            if self._expect(r"\s*[,)]", "a comma or ')'").endswith(")"):
                return [tuple(members)]

    def _entry(self) -> list[Group]:
        with self._placed():
            found = self._registry.find(self._expect(PASS_NAME, "the name of a pass"), self._level)
            options = {**self._inherited, **(self._options(found) if self._take(r"\s*\{") else {})}
            if not isinstance(found, Preset):
                return [(configure(found, options),)]
            return _Parser(found.pipeline, self._level, self._registry, options).pipeline()

    def _options(self, entry: Registered) -> _Options:
        options: _Options = {}
        while not self._take(r"\s*\}"):
            with self._placed():
                name, words = self._option(options)
                _vet(entry, name, words)
            options[name] = words
        return options

    def _option(self, earlier: _Options) -> tuple[str, list[str]]:
        name = self._expect(r"[\w-]+", "an option or '}'")
        if name.replace("-", "_") in (each.replace("-", "_") for each in earlier):
            raise PipelineError(f"The option {name} is given twice.")
        self._expect(r"\s*=", f"'=' and a value after {name}")
        return name, [] if self._take(r"(?=\s*\}|\s+[\w-]+\s*=)") else self._words()

    def _words(self) -> list[str]:
        if pasted := self._take(rf"\s*{BRACKETED_NUMBERS}"):
            return re.findall(r"-?\d+", pasted.group())
        words = [self._word()]
        while self._take(r"\s*,"):
            # A list may hold pairs, as in hints=s0=8,s1=128.
            if "=" not in words[0] and self._take(r"(?=\s*[\w-]+=)"):
                raise self._error("Options are separated by spaces, not commas.")
            words.append(self._word())
        return words

    def _word(self) -> str:
        word = self._expect(rf'\s*("(?:[^"\\]|\\.)*"|{BARE_WORD})', "a value").strip()
        try:
            return str(json.loads(word, strict=False)) if word.startswith('"') else word
        except ValueError:
            cause = f"{word} has a backslash that escapes nothing; write it twice."
            raise self._error(cause, self._at - len(word)) from None

    def _take(self, pattern: str) -> re.Match[str] | None:
        if match := re.compile(pattern).match(self._text, self._at):
            self._at = match.end()
        return match

    def _expect(self, pattern: str, what: str) -> str:
        if match := self._take(pattern):
            return match.group()
        self._take(r"\s*")
        rest = self._text[self._at :].strip()
        raise self._error(f"Expected {what}, but {f'found {rest[:20]!r}' if rest else 'the text ends'}.")

    def _error(self, cause: str, at: int | None = None) -> "_PlacedError":
        start = self._at if at is None else at
        word = re.compile(PASS_NAME).match(self._text, start)
        error = _PlacedError(f"Pipeline, column {start + 1}: {cause}")
        error.span = word.span() if word else (start, start + 1)
        return error

    @contextmanager
    def _placed(self) -> Iterator[None]:
        """Gives errors that know no place the one where this entry or option starts."""
        self._take(r"\s*")
        start = self._at
        try:
            yield
        except _PlacedError:
            raise
        except PipelineError as error:
            raise self._error(str(error), start) from None


class _PlacedError(PipelineError):
    @property
    def cause(self) -> str:
        return str(self).partition(": ")[2]
