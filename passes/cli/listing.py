"""``passes list``."""

import textwrap
from collections.abc import Iterator
from typing import Any, get_args

import click

from passes._support.console import say
from passes.cli.console import json_option, plugin_option, prints_to_stderr, say_json, table
from passes.engine import NodePass, Preset, Registry, options_of
from passes.engine.registry import Registered
from passes.ir import Level
from passes.plugins import load_plugins

_WIDTH = 100


@click.command("list")
@click.argument("name", required=False)
@plugin_option
@json_option
def list_passes(name: str | None, plugins: tuple[str, ...], as_json: bool) -> None:
    """List the passes and presets, or describe the one of this NAME."""
    with prints_to_stderr():
        known = load_plugins(plugins)
    entries = known.named(name) if name else _sorted(known)
    if as_json:
        say_json([_document(each) for each in entries])
    elif name:
        say([line for each in entries for line in ("", *_details(_document(each)))][1:])
    else:
        say(_overview([_document(each) for each in entries]))


def _sorted(known: Registry) -> list[Registered]:
    return [*sorted(known.passes, key=lambda each: each.name), *known.presets]


def _document(entry: Registered) -> dict[str, Any]:
    shared = {"name": entry.name, "level": entry.level, "aliases": list(entry.aliases)}
    if isinstance(entry, Preset):
        return shared | {"kind": "preset", "description": entry.description, "pipeline": entry.pipeline}
    options = [
        {
            "name": each.name,
            "type": each.type_text,
            "required": each.required,
            "default": each.default,
            "default_text": each.default_text,
            "help": each.help,
        }
        for each in options_of(entry)
    ]
    return shared | {
        "kind": "node pass" if issubclass(entry, NodePass) else "graph pass",
        "description": entry.description(),
        "ops": sorted(entry.ops) if issubclass(entry, NodePass) else [],
        "options": options,
        "faults": list(entry.faults),
        "departures": list(entry.departures),
    }


def _overview(documents: list[dict[str, Any]]) -> Iterator[str]:
    for level in get_args(Level):
        for title, presets in (("Passes", False), ("Presets", True)):
            rows = [
                (each["name"], " ".join(each["description"].partition("\n\n")[0].split()))
                for each in documents
                if each["level"] == level and (each["kind"] == "preset") == presets
            ]
            if rows:
                yield from (f"{title} for {level} graphs", *table(rows), "")
    yield "'passes list NAME' describes one, with its options."


def _details(document: dict[str, Any]) -> Iterator[str]:
    yield f"{document['name']}: a {document['kind']} for {document['level']} graphs"
    if document["description"]:
        yield from ("", *document["description"].splitlines())
    for key, title in (("pipeline", "Stands for"), ("aliases", "Also called"), ("ops", "Looks at")):
        if value := document.get(key):
            yield from ("", f"{title}: {value if isinstance(value, str) else ', '.join(value)}")
    if options := document.get("options"):
        rows = ((each["name"], each["type"], each["default_text"], each["help"]) for each in options)
        yield from ("", "Options", *table(rows))
    for key, title in (("faults", "Faults of the original"), ("departures", "Departures from the original")):
        if sentences := document.get(key):
            yield from ("", title)
            for each in sentences:
                yield from textwrap.wrap(each, _WIDTH, initial_indent="  - ", subsequent_indent="    ")
