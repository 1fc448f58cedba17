"""A pass's options, read from its typed fields, to and from text."""

import dataclasses
import json
import re
import types
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from passes._support.cancelling import uncancellable
from passes._support.errors import GraphError, PipelineError
from passes._support.wording import did_you_mean
from passes.engine.base import Pass
from passes.ir import Graph, Node

BRACKETED_NUMBERS = r"[\[(]\s*-?\d+(?:\s*,\s*-?\d+)*\s*,?\s*[\])](?![^\s}])"
"""A shape as it is copied from the page or from Python."""
BARE_WORD = rf"(?!{BRACKETED_NUMBERS})" + r"""[^\s,{}"]+"""
_BOOLEANS = {
    "true": True,
    "on": True,
    "yes": True,
    "1": True,
    "false": False,
    "off": False,
    "no": False,
    "0": False,
}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    type: type
    """Of the value, or of each item of a list: bool, int, float or str."""
    is_list: bool
    required: bool
    default: Any
    help: str

    @property
    def type_text(self) -> str:
        return f"list of {self.type.__name__}" if self.is_list else self.type.__name__

    @property
    def default_text(self) -> str:
        """As in pipeline text, or in words where there is no value to show."""
        if self.required:
            return "required"
        return "unset" if self.default in (None, "", (), []) else value_text(self.default)

    def read(self, words: Sequence[str]) -> Any:
        if self.is_list:
            return tuple(self._read_word(word) for word in words)
        if len(words) != 1:
            raise PipelineError(f"The option {self.name} takes one value, not {len(words)}.")
        return self._read_word(words[0])

    def _read_word(self, word: str) -> Any:
        try:
            return _BOOLEANS[word.lower()] if self.type is bool else self.type(word)
        except (KeyError, ValueError):
            raise PipelineError(
                f"The option {self.name} takes {_EXPECTED[self.type]}, not {word!r}."
            ) from None


def option(help: str, default: Any = dataclasses.MISSING) -> Any:
    """A field of a pass, with a few words on what it is for."""
    return dataclasses.field(default=default, metadata={"help": help})


_COMMON_HELP = {
    "enabled": "false skips the pass",
    "corrected": "mend the original's faults",
    "at": "look only at the node of this name",
}


def options_of(kind: type[Pass]) -> list[Option]:
    """The pass's own options, then those that it shares with other passes."""
    hints = typing.get_type_hints(kind)
    fields = sorted(dataclasses.fields(kind), key=lambda field: field.name in _COMMON_HELP)
    return [_describe(kind, field, hints[field.name]) for field in fields if field.name != "in_kernels"]


def _describe(kind: type[Pass], field: dataclasses.Field[Any], hint: Any) -> Option:
    if typing.get_origin(hint) in (types.UnionType, typing.Union):
        hint = next(each for each in typing.get_args(hint) if each is not types.NoneType)
    is_list = typing.get_origin(hint) in (tuple, list)
    item = next(iter(typing.get_args(hint)), None) if is_list else hint
    if item not in (bool, int, float, str):
        raise PipelineError(
            f"The option {field.name} of {kind.name} must be a bool, int, float, str or a tuple of one."
        )
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    required = default is dataclasses.MISSING
    help = field.metadata.get("help") or _COMMON_HELP.get(field.name, "")
    return Option(field.name, item, is_list, required, None if required else default, help)


def find_option(kind: type[Pass], name: str) -> Option:
    options = {each.name: each for each in options_of(kind)}
    if (found := options.get(name.replace("-", "_"))) is None:
        guess = did_you_mean(name, options) or f" It has: {', '.join(options)}."
        raise PipelineError(f"{kind.name} has no option {name!r}.{guess}")
    return found


def configure(kind: type[Pass], given: Mapping[str, Sequence[str]]) -> Pass:
    """The pass with these options, each given as its list of words."""
    values = {}
    for name, words in given.items():
        found = find_option(kind, name)
        values[found.name] = found.read(words)
    for each in options_of(kind):
        if each.required and each.name not in values:
            raise PipelineError(
                f"{kind.name} needs the option {each.name}{f' ({each.help})' if each.help else ''}."
            )
    try:
        with uncancellable():
            return kind(**values)
    except Exception as error:  # A pass may vet its options in __post_init__.
        raise PipelineError(f"{kind.name}: {error}") from error


def value_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(value_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return text if re.fullmatch(BARE_WORD, text) and "=" not in text else json.dumps(text, ensure_ascii=False)


def options_text(configured: Pass) -> str:
    """The options that are not at their default, as they stand between the braces."""
    values = ((each, getattr(configured, each.name)) for each in options_of(type(configured)))
    return " ".join(
        f"{each.name}={value_text(value)}" for each, value in values if each.required or value != each.default
    )


def named_node(graph: Graph, name: str) -> Node:
    """The node that an option names. If there is none, the option is at fault and not the pass."""
    try:
        return graph.node(name)
    except GraphError as error:
        raise PipelineError(str(error)) from None
