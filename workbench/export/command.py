"""The command line that repeats a run."""

import re
import shlex
from pathlib import Path

from workbench.documents import files as documents
from workbench.resolver import Resolver
from workbench.sources.comparisons import compared
from workbench.sources.opened_path import FILE_KEYS, OpenedPath
from workbench.state.address import Address
from workbench.state.page_state import PageState

_LONGEST_STEM = 80


def file_stem(state: PageState) -> str:
    """A name for exported files that every system accepts."""
    title = re.sub(r"\.(txt|json|onnx|pbtxt|om|air|md|workspace)(\.gz)?\b", "", state.timeline.source.title)
    return re.sub(r"\W+", "-", title)[:_LONGEST_STEM].strip("-") or "graph"


def command_line(resolver: Resolver, state: PageState) -> str:
    """Quoted for a POSIX shell. What no file holds, such as a nested kernel, is opened from its workspace."""
    words = _words(resolver, state) or ["pass-workbench", f"{file_stem(state)}.workspace"]
    plugins = resolver.plugins.paths if state.timeline.pipeline.groups else ()
    return shlex.join([*words, *(word for each in plugins for word in ("--plugin", _near(each, each.name)))])


def _words(resolver: Resolver, state: PageState) -> list[str] | None:
    address, text = state.address, str(state.timeline.pipeline)
    pipeline = ["-p", text] if text else []
    source = state.timeline.source
    match address.source:
        case (_, name) if source.flags:
            chosen = [] if source.guide.has_stops else ["-p", text]
            return ["pass-workbench", "export", *source.flags, *chosen, "-o", f"{name}.html"]
        case ("compare", _):
            sides = compared(address)
            opened_paths = [
                opened for each in sides if not each.position and (opened := _opened_path(resolver, each))
            ]
            if len(opened_paths) == 2 and all(map(_is_graph_file, opened_paths)):
                program = ["pass-workbench"] if pipeline else ["passes", "diff"]
                return [*program, *map(_path, opened_paths), *pipeline]
        case _ if opened := _opened_path(resolver, address):
            program = ["passes", "run"] if pipeline and _is_graph_file(opened) else ["pass-workbench"]
            return [*program, _path(opened), *pipeline]
    return None


def _opened_path(resolver: Resolver, address: Address) -> OpenedPath | None:
    """The file or folder that the address names, if it names the whole of one."""
    is_part = address.query.keys() & {"story", "dump", "until"}
    if is_part or address.source is None or address.source[0] not in FILE_KEYS:
        return None
    return OpenedPath.named(*address.source, resolver.lookup)


def _is_graph_file(opened: OpenedPath) -> bool:
    return documents.kind_of(opened.path) is None and not opened.stories


def _path(opened: OpenedPath) -> str:
    return _near(opened.path if "open" in opened.address.query else Path(opened.title), opened.title)


def _near(path: Path, name: str) -> str:
    """The path from the working folder, or else just `name`. A whole path would reveal the user's name."""
    path, here = path.absolute(), Path.cwd()
    text = path.relative_to(here).as_posix() if path.is_relative_to(here) else name
    return f"./{text}" if text.startswith("-") else text
