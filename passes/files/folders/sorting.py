"""Which dump follows which.

A process numbers its dumps with one counter, whatever it compiles. So one folder interleaves
several stories: root graphs, single subgraphs, engine partitions, run-time graphs and kernels.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from passes._support.cancelling import with_checkpoints
from passes._support.errors import FileError, within
from passes.files import kinds, refusals
from passes.files.content import FileContent
from passes.files.disk import user_path
from passes.files.folders.clues import Clues, gather, with_name_from_tail
from passes.files.folders.members import Member, members
from passes.ir import Graph

Role = Literal["graph", "subgraph", "partition", "run time", "kernel"]

_PARTITION = re.compile(r"partition\d+_rank\d+_")
_FIRST_RUN_TIME_STAGE, _LAST_RUN_TIME_STAGE = "ExeGraphBeforeOptimize", "ExecuteGraphAfterSplit"


@dataclass(frozen=True)
class Dump:
    """One stage of a story."""

    label: str
    """The name of the stage, unique in its story."""
    name: str
    """The file's path within the folder or archive."""
    size: int
    """In bytes, as stored."""
    problem: str
    """Why it will not open, if its first lines show that. When this is empty, `load` may still fail."""
    _member: Member = field(repr=False, compare=False)

    def load(self) -> Graph:
        """Read the file. Nothing is cached."""
        with within(self.name):
            data = self._member.read()
        return kinds.from_bytes(data, self.name, self._member.folder)


@dataclass(frozen=True)
class Story:
    """The dumps of one graph, in the order in which they were written."""

    title: str
    """Unique among the stories of one folder."""
    role: Role
    stages: tuple[Dump, ...]


class _Key(NamedTuple):
    folder: str
    role: Role
    graph_id: str
    graph_name: str


def stories(path: str | os.PathLike[str]) -> list[Story]:
    """The stories in a folder and those below it, or in a zip or tar archive, from the files' first lines.

    Root graphs come first, and longer stories before shorter ones. One graph file gives one story.
    """
    path = user_path(path)
    with within(str(path)):
        files = members(path)
        found = sorted(gather(with_checkpoints(files)), key=_order)
        if not found:
            found = [_last_resort(files)]
    groups = _group(list(_without_twins(found)))
    keys = sorted(groups, key=lambda key: (get_args(Role).index(key.role), -len(groups[key])))
    several_folders = len({key.folder for key in keys}) > 1
    titles = _numbered([_title(key, several_folders) for key in keys])
    return [Story(title, key.role, _stages(groups[key])) for title, key in zip(titles, keys, strict=True)]


def _last_resort(files: list[Member]) -> Clues:
    """A lone file may be a renamed binary model. Among several, say why none will do."""
    if len(files) == 1:
        return Clues(files[0], "other", files[0].name)
    readable = next((each for each in files if re.search(r"(^|/)ge_readable_", each.name)), None)
    if readable:
        raise FileError(f"{readable.name}: {refusals.explain(FileContent(readable.head(), readable.name))}")
    raise FileError("There are no graph files here. DUMP_GE_GRAPH=2 makes the compiler write them.")


def _order(clues: Clues) -> tuple[str, int, list[str]]:
    """By counter, and then by name with its numbers compared as numbers."""
    name = [part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", clues.member.name)]
    return clues.folder, clues.counter or 0, name


def _without_twins(found: list[Clues]) -> Iterator[Clues]:
    """Leave out each ``ge_onnx`` dump that has a twin, which holds more.

    Their counters can drift apart, so twins are paired by graph, stage and occurrence. An older
    twin has no graph id in its name.
    """
    twins = Counter(
        (each.folder, each.graph_id, each.stage)
        for each in found
        if each.family in ("proto", "kernel") and not each.problem
    )
    for each in found:
        if each.family != "onnx":
            yield each
            continue
        keys = ((each.folder, graph_id, each.stage) for graph_id in (each.graph_id, ""))
        if twin := next((key for key in keys if twins[key]), None):
            twins[twin] -= 1
        else:
            yield each if each.problem or each.graph_name else with_name_from_tail(each)


def _group(found: list[Clues]) -> dict[_Key, list[Clues]]:
    names = {(each.folder, each.graph_name) for each in found}
    groups: defaultdict[_Key, list[Clues]] = defaultdict(list)
    in_run_time: set[tuple[str, str]] = set()
    latest: dict[tuple[str, Role, str], _Key] = {}
    for each in _named_by_series(found):
        compile_id = each.folder, each.graph_id
        if each.stage == _FIRST_RUN_TIME_STAGE:
            in_run_time.add(compile_id)
        role = "run time" if compile_id in in_run_time else _role(each)
        if each.stage == _LAST_RUN_TIME_STAGE:
            in_run_time.discard(compile_id)
        key = _Key(each.folder, role, each.graph_id, _story_name(each, role, names))
        if not each.graph_name and each.family != "other":
            # A file too damaged to name its graph most likely continues the story before it.
            key = latest.get(key[:3], key)
        latest[key[:3]] = key
        groups[key].append(each)
    return groups


def _named_by_series(found: list[Clues]) -> Iterator[Clues]:
    """A numbered file that names no graph may be damaged. It continues the series in which it stands."""
    names = {each.series: each.graph_name for each in reversed(found) if each.graph_name}
    for each in found:
        if each.graph_name:
            names[each.series] = each.graph_name
        is_numbered = each.family == "other" and each.series[1] is not None
        yield replace(each, graph_name=names.get(each.series, "")) if is_numbered else each


def _role(clues: Clues) -> Role:
    if clues.family == "kernel":
        return "kernel"
    if clues.stage == _LAST_RUN_TIME_STAGE:
        return "run time"
    if _PARTITION.match(clues.graph_name):
        return "partition"
    return "subgraph" if clues.stage.endswith("_Subgraph") else "graph"


def _story_name(clues: Clues, role: Role, names: set[tuple[str, str]]) -> str:
    if clues.family == "torchair":
        return "TorchAir"
    if clues.family == "other" and not clues.graph_name:
        # Nameless files belong together only if someone numbered them.
        return "" if clues.stage[:1].isdigit() else clues.stage
    # The last stage appends the graph's id to its name.
    stem, _, number = clues.graph_name.rpartition("_")
    is_id = number == clues.graph_id or (clues.stage.endswith("Build") and (clues.folder, stem) in names)
    return stem if role == "graph" and stem and number.isdigit() and is_id else clues.graph_name


def _title(key: _Key, with_folder: bool) -> str:
    title = key.graph_name or "unnamed graph"
    if key.graph_id:
        title += f" (graph {key.graph_id.replace('_', ' ')})"
    if key.role == "run time":
        title += ", at run time"
    return f"{key.folder}/{title}" if with_folder and key.folder else title


def _stages(group: list[Clues]) -> tuple[Dump, ...]:
    labels = _numbered([_label(each) for each in group])
    return tuple(
        Dump(label, each.member.name, each.member.size, each.problem, each.member)
        for label, each in zip(labels, group, strict=True)
    )


def _label(clues: Clues) -> str:
    """A kernel's files have its name ahead of the stage, with odd characters replaced."""
    prefix = re.sub(r"[^\w .-]", "_", clues.graph_name) + "_"
    return clues.stage.removeprefix(prefix) if clues.family in ("kernel", "onnx") else clues.stage


def _numbered(words: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for word in words:
        seen[word] += 1
        numbered.append(word if seen[word] == 1 else f"{word} ({seen[word]})")
    return numbered
