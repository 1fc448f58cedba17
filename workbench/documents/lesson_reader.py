"""The text of a lesson: Markdown headings and paragraphs, with ``key: value`` lines among them."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial

import passes
from passes import Graph, did_you_mean, examples
from workbench.documents.lesson import PORT, Lesson, Setting, Stop

VERSION = 1
MAX_STOPS = 200
_LESSON_KEYS = ("lesson", "example", "pipeline")
_STOP_KEYS = ("pipeline", "pass", "step", "phase", "select", "tab", "port", "ask", "answer")
_KEYS = (*_LESSON_KEYS, *_STOP_KEYS)
_NEEDS = {"step": "pass", "phase": "step", "ask": "answer", "answer": "ask"}
_SETTING = re.compile(r"([A-Za-z]+)\s*[:：](.*)")
_VALUES = {"lesson": re.compile(r"\S*"), "example": re.compile(r"\S*"), "port": PORT}
_LIST_START = re.compile(r"([-*+•]|1[.)]) ")
_LIST_ITEM = re.compile(r"([-*+•]|\d+[.)]) ")
_HEADING = re.compile(r"(#{1,2})(?!#)\s*(.+)")
_COMMENT = re.compile(r"^[^\S\n]*<!--.*?-->", re.DOTALL | re.MULTILINE)


@dataclass
class _Section:
    """The top of the file, or one stop."""

    title: str
    place: str
    keys: tuple[str, ...]
    settings: dict[str, Setting] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)
    explanation: list[str] = field(default_factory=list)
    graph: str | None = None
    last: str = ""
    """What the line before held: a key, "text", or nothing."""

    def add(self, line: str, place: str) -> None:
        match = _SETTING.fullmatch(line)
        if match and self._is_key(match[1], match[2].strip()):
            self._set(match[1].lower(), Setting(match[2].strip(), place))
        elif self.last == "ask" or (self.last == "pipeline" and self.settings[self.last].value.endswith(",")):
            begun = self.settings[self.last]
            self.settings[self.last] = Setting(f"{begun.value} {line}", begun.place)
        else:
            paragraphs = self.explanation if "ask" in self.settings else self.text
            if self.last == "text" and not _starts_item(line, paragraphs[-1]):
                paragraphs[-1] += f" {line}"
            else:
                paragraphs.append(line)
            self.last = "text"

    def _is_key(self, word: str, value: str) -> bool:
        """A misspelt key must not pass for prose, but prose may start with "Note:" or "Example:"."""
        if word.islower():
            return self.last in _KEYS or bool(get_close_matches(word, _KEYS, cutoff=0.8))
        key = word.lower()
        fits = key not in _VALUES or bool(_VALUES[key].fullmatch(value))
        return key in self.keys and key not in self.settings and fits

    def _set(self, key: str, setting: Setting) -> None:
        with setting.locating_errors():
            if key not in self.keys:
                hint = did_you_mean(key, self.keys) or f" It has {', '.join(self.keys)}."
                part = "A stop" if self.keys is _STOP_KEYS else "The top of a lesson"
                raise passes.Error(f"{part} has no setting {key!r}.{hint}")
            if key in self.settings:
                raise passes.Error(f"{key} is set twice. A new stop starts with ## and its title.")
            if not setting.value and key != "pipeline":
                raise passes.Error(f"{key} has no value.")
            if key == "port" and not PORT.fullmatch(setting.value):
                raise passes.Error(f"A port is written as 'input 0' or 'output 1', not {setting.value!r}.")
        self.settings[key], self.last = setting, key


def _starts_item(line: str, paragraph: str) -> bool:
    """As in Markdown, a number other than 1 only continues a list: a wrapped sentence can start with one."""
    return bool((_LIST_ITEM if _LIST_ITEM.match(paragraph) else _LIST_START).match(line))


def read(text: str, name: str) -> Lesson:
    """`name` is for messages."""
    top, *sections = _sections(text, name)
    if not 1 <= len(sections) <= MAX_STOPS:
        raise passes.Error(f"{name}: A lesson has 1 to {MAX_STOPS} stops. Each starts with ## and its title.")
    if "lesson" not in top.settings:
        raise passes.Error(f"{top.place}: The line 'lesson: {VERSION}' is missing before the first stop.")
    load, pipeline = _graph(top, name)
    return Lesson(
        top.title or name,
        " ".join(top.text),
        load,
        top.settings.get("pipeline", Setting(pipeline, top.place)),
        tuple(map(_stop, sections)),
        hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8],
    )


def _sections(text: str, name: str) -> list[_Section]:
    sections = [_Section("", f"{name}: Line 1", _LESSON_KEYS)]
    lines = enumerate(_COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text).split("\n"), 1)
    for number, raw in lines:
        line, place, section = " ".join(raw.split()), f"{name}: Line {number}", sections[-1]
        if line.startswith("```"):
            if len(sections) > 1 or section.graph is not None:
                raise passes.Error(
                    f"{place}: A lesson has one fenced block, its graph, before the first stop."
                )
            # The blank lines make the graph reader's line numbers those of the lesson.
            section.graph, section.last = "\n" * number + _fenced(lines, place), ""
        elif (heading := _HEADING.fullmatch(line)) and heading[1] == "##":
            sections.append(_Section(heading[2], place, _STOP_KEYS))
        elif heading and not section.title:
            section.title, section.last = heading[2], ""
        elif line.strip("-"):
            section.add(line, place)
            _check_version(section)
        else:
            section.last = ""
    return sections


def _check_version(section: _Section) -> None:
    """At once, because a later version may have settings that this one would stumble over."""
    if section.last == "lesson" and (version := section.settings["lesson"]).value != str(VERSION):
        raise passes.Error(
            f"{version.place}: This workbench reads lessons of version {VERSION}, not {version.value!r}."
        )


def _fenced(lines: Iterator[tuple[int, str]], place: str) -> str:
    content: list[str] = []
    for _, line in lines:
        if line.strip().startswith("```"):
            return "\n".join(content)
        content.append(line)
    raise passes.Error(f"{place}: The fenced block is never closed.")


def _graph(top: _Section, name: str) -> tuple[Callable[[], Graph], str]:
    """How to get the graph, and the pipeline that goes with it unless the lesson has its own."""
    named = top.settings.get("example")
    if top.graph is not None and named is None:
        return partial(passes.from_bytes, top.graph.encode(), name), ""
    if top.graph is not None or named is None:
        raise passes.Error(
            f"{(named or top).place}: A lesson has either 'example: NAME' or a graph in a fenced block."
        )
    with named.locating_errors():
        example = examples.find(named.value)
    return example.build, example.pipeline


def _stop(section: _Section) -> Stop:
    settings = section.settings
    for key, needed in _NEEDS.items():
        if key in settings and needed not in settings:
            raise passes.Error(f"{settings[key].place}: A stop that sets {key} must also set {needed}.")

    return Stop(section.title, settings, tuple(section.text), tuple(section.explanation))
