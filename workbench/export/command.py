"""The command line that repeats a run."""

import re
import shlex
from pathlib import Path

from workbench.resolver import Resolver
from workbench.sources.comparisons import compared
from workbench.sources.opened_path import FILE_KEYS, OpenedPath
from workbench.sources.paths import GivenPaths
from workbench.sources.uploads import name_of
from workbench.state.address import Address, Position
from workbench.state.keys import NESTING_KEYS, Lifetime
from workbench.state.page_state import PageState
from workbench.state.recorded import counts_bookkeeping

_LONGEST_STEM = 80
_NO_FILE = re.compile(r".*-(edited|shrunk)\.json|[^./]*", re.DOTALL)
"""The names of uploads that were made in the page, or that have no ending, as a notebook's graph has."""


def file_stem(state: PageState) -> str:
    """A name for exported files that every system accepts."""
    title = re.sub(r"\.(txt|json|onnx|pbtxt|om|air|md|workspace)(\.gz)?\b", "", state.timeline.source.title)
    return re.sub(r"\W+", "-", title)[:_LONGEST_STEM].strip("-") or "graph"


def command_line(resolver: Resolver, state: PageState) -> str:
    """Quoted for a POSIX shell. A graph that is in none of the user's files needs a workspace."""
    plugins = [word for each in resolver.plugins.paths for word in ("--plugin", _near(each, each.name))]
    needs_plugins = state.timeline.pipeline.groups or state.address.query.keys() & NESTING_KEYS
    if (paths := _paths(resolver, state.address)) is None:
        reopen = shlex.join(["pass-workbench", f"{file_stem(state)}.workspace", *plugins])
        return f"{reopen}  # first save that file with Export > Workspace"
    if words := _diff(resolver, state):
        return shlex.join(words)
    words = _built_in(state) or _run(resolver, state) or _page(resolver, state, paths)
    return shlex.join([*words, *(plugins if needs_plugins else ())])


def _built_in(state: PageState) -> list[str] | None:
    source = state.timeline.source
    if not (source.flags and state.address.source):
        return None
    chosen = [] if source.guide.has_stops else ["-p", str(state.timeline.pipeline)]
    return ["pass-workbench", "export", *source.flags, *chosen, "-o", f"{state.address.source[1]}.html"]


def _diff(resolver: Resolver, state: PageState) -> list[str] | None:
    if "compare" not in state.address.query or state.timeline.pipeline.groups:
        return None
    before, after = (_graph_file(resolver, each) for each in compared(state.address))
    if not (before and after):
        return None
    bookkeeping = ["--bookkeeping"] if counts_bookkeeping(state.address) else []
    return ["passes", "diff", before, after, *bookkeeping, *_value_options(state.address, "--values")]


def _run(resolver: Resolver, state: PageState) -> list[str] | None:
    """In a story, the passes start from its last stage."""
    address, timeline = state.address, state.timeline
    if not (timeline.pipeline.groups and address.query.keys() & {*FILE_KEYS, "series"}):
        return None
    start = timeline.source.own_addresses[-1] if timeline.source.input_label else address.changed(at=None)
    if not (start and (path := _graph_file(resolver, start))):
        return None
    return ["passes", "run", path, "-p", str(timeline.pipeline), *_value_options(address, "--check")]


def _value_options(address: Address, switch: str) -> list[str]:
    chosen = {
        "--inputs": name_of(address.get("inputs")),
        "--rtol": address.get("rtol"),
        "--atol": address.get("atol"),
    }
    words = [word for option, value in chosen.items() if value for word in (option, value)]
    return [switch, *words] if words else []


def _page(resolver: Resolver, state: PageState, paths: dict[tuple[str, str], str]) -> list[str]:
    """The workbench on these files, with as much of the address as they leave open."""
    given = GivenPaths([Path(path) for path in paths.values()])
    names = {source: given.name_of(Path(path).resolve()) for source, path in paths.items()}
    address = state.address.only(Lifetime.SOURCE).changed(diff=state.address.query.get("diff"), p=None)
    address = _renamed(address, names)
    pipeline = str(state.timeline.pipeline)
    if address.query.keys() & {"compare", "series"} and _are_whole_files(
        resolver, _within(state.address), paths
    ):
        address = address.changed(**dict.fromkeys(NESTING_KEYS))
    elif address.query.keys() & NESTING_KEYS:
        # -p would also apply to the addresses within.
        address, pipeline = address.changed(p=pipeline or None), ""
    elif not pipeline and state.timeline.source.pipeline:
        address = address.changed(p="")
    address = address.changed(open=None)
    return [
        "pass-workbench",
        *dict.fromkeys(paths.values()),
        *(["--address", address.nested] if address.query else []),
        *(["-p", pipeline] if pipeline else []),
    ]


def _are_whole_files(resolver: Resolver, sides: list[Address], paths: dict[tuple[str, str], str]) -> bool:
    """Whether naming the paths is enough to have them compared."""
    return [_graph_file(resolver, each) for each in sides] == list(dict.fromkeys(paths.values()))


def _renamed(address: Address, names: dict[tuple[str, str], str]) -> Address:
    """With each file under the name that it has when it is given on the command line."""
    inner = {
        key: "\n".join(_renamed(each, names).nested for each in held) for key, held in address.inner.items()
    }
    address = address.changed(**inner, inputs=None, case=None)
    return address.changed(upload=None, open=names[address.source]) if address.source in names else address


def _paths(resolver: Resolver, address: Address) -> dict[tuple[str, str], str] | None:
    """For each file that the address names. None if the page made one, or two uploads have one name."""
    opened = {each: OpenedPath.named(*each, resolver.lookup) for each in _files(address)}
    paths = {source: _path(each) for source, each in opened.items()}
    is_made = any(each.is_upload and _NO_FILE.fullmatch(each.title) for each in opened.values())
    is_unclear = len(set(paths.values())) < len({each.path for each in opened.values()})
    return None if is_made or is_unclear else paths


def _files(address: Address) -> list[tuple[str, str]]:
    if address.source and address.source[0] in FILE_KEYS:
        return [address.source]
    return [each for inner in _within(address) for each in _files(inner)]


def _within(address: Address) -> list[Address]:
    return [each for held in address.inner.values() for each in held]


def _graph_file(resolver: Resolver, address: Address) -> str | None:
    """The path of the graph at this address, if the command ``passes`` can read it from there."""
    if not address.source or address.source[0] not in FILE_KEYS or address.position not in (None, Position()):
        return None
    opened = OpenedPath.named(*address.source, resolver.lookup)
    is_folder = opened.title.endswith("/") if opened.is_upload else opened.is_folder
    if is_folder and ("dump" in address.query or opened.is_one_graph):
        return _path(opened, address.get("dump") or opened.dumps[0].name)
    return _path(opened) if opened.is_one_graph else None


def _path(opened: OpenedPath, inner: str = "") -> str:
    name = Path(opened.title, inner)
    return _near(name if opened.is_upload else opened.path / inner, name.as_posix())


def _near(path: Path, name: str) -> str:
    """The path from the working folder, or else just `name`. A whole path would reveal the user's name."""
    path, here = path.absolute(), Path.cwd()
    text = path.relative_to(here).as_posix() if path.is_relative_to(here) else name
    return f"./{text}" if text.startswith("-") else text
