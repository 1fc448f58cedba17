"""The command line that repeats a run."""

import re
import shlex
from pathlib import Path

from workbench.documents import files as documents
from workbench.state.address import Address
from workbench.resolver import Bench
from workbench.sources.comparisons import compared
from workbench.sources.opened_path import FILE_KEYS, Shelf
from workbench.state.page_state import View

_LONGEST_STEM = 80


def file_stem(view: View) -> str:
    """A name for exported files that every system accepts."""
    title = re.sub(r"\.(txt|json|onnx|pbtxt|om|air|md|workspace)(\.gz)?\b", "", view.timeline.source.title)
    return re.sub(r"\W+", "-", title)[:_LONGEST_STEM].strip("-") or "graph"


def command_line(bench: Bench, view: View) -> str:
    """Quoted for a POSIX shell. What no file holds, such as a nested kernel, is opened from its workspace."""
    words = _words(bench, view) or ["pass-workbench", f"{file_stem(view)}.workspace"]
    plugins = bench.plugins.paths if view.timeline.pipeline.groups else ()
    return shlex.join([*words, *(word for each in plugins for word in ("--plugin", _near(each, each.name)))])


def _words(bench: Bench, view: View) -> list[str] | None:
    address, text = view.address, str(view.timeline.pipeline)
    pipeline = ["-p", text] if text else []
    match address.source:
        case ("example", name):
            return ["pass-workbench", "export", "--example", name, "-p", text, "-o", f"{name}.html"]
        case ("lesson", name):
            return ["pass-workbench", "export", "--lesson", name, "-o", f"{name}.html"]
        case ("compare", _):
            sides = compared(address)
            shelves = [shelf for each in sides if not each.position and (shelf := _shelf(bench, each))]
            if len(shelves) == 2 and all(map(_is_graph_file, shelves)):
                program = ["pass-workbench"] if pipeline else ["passes", "diff"]
                return [*program, *map(_path, shelves), *pipeline]
        case _ if shelf := _shelf(bench, address):
            program = ["passes", "run"] if pipeline and _is_graph_file(shelf) else ["pass-workbench"]
            return [*program, _path(shelf), *pipeline]
    return None


def _shelf(bench: Bench, address: Address) -> Shelf | None:
    """The file or folder that the address names, if it names the whole of one."""
    is_part = address.query.keys() & {"story", "dump", "until"}
    if is_part or address.source is None or address.source[0] not in FILE_KEYS:
        return None
    return Shelf.named(*address.source, bench.lookup)


def _is_graph_file(shelf: Shelf) -> bool:
    return documents.kind_of(shelf.path) is None and not shelf.stories


def _path(shelf: Shelf) -> str:
    return _near(shelf.path if "open" in shelf.address.query else Path(shelf.title), shelf.title)


def _near(path: Path, name: str) -> str:
    """The way from the working folder, or else the name: a whole path would give away the account's."""
    path, here = path.absolute(), Path.cwd()
    text = path.relative_to(here).as_posix() if path.is_relative_to(here) else name
    return f"./{text}" if text.startswith("-") else text
