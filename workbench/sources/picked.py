"""Files that were named together: which are a model's side files, and which of two comes first."""

import mmap
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from passes import Error, Story, stories
from passes._support.cancelling import with_checkpoints
from workbench.sources.uploads import Uploads, name_of

LOOSE_FILES = "picked files"
"""The name of the upload that holds the dumps of a story, if they came without their folder."""

_ENDING = re.compile(
    r"\.(onnx|onnxtxt|air|om|json|txt|pbtxt|pb|py|md|workspace|zip|tar|tgz|gz)(\.gz)?$", re.IGNORECASE
)
_WORD = re.compile(r"(?:fp|float)32|\d{1,18}|[^\W\d_]+")
_EARLY = re.compile(r"before|pre|old|orig(inal)?|base(line)?|ref(erence)?|source|input|(fp|float)32")
_LATE = re.compile(r"after|post|new|opt(imi[sz]ed)?|fused|simplified|quanti[sz]ed|output")


def side_files(model: Path, others: Sequence[str]) -> list[str]:
    """Those of these paths that the model's file spells out, and that are not named like graphs."""
    candidates = [name for name in others if not _ENDING.search(name)]
    if candidates and model.is_file():
        with (
            suppress(OSError, ValueError),  # whoever opens the model will say why it is empty or unreadable
            model.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            if content.find(b"location") < 0:  # the key under which both ONNX and .air name a side file
                return []
            return [name for name in with_checkpoints(candidates) if content.find(name.encode()) >= 0]
    return []


def without_side_files(paths: Sequence[Path]) -> list[Path]:
    """A model finds its own. They come along with a pattern such as ``model.onnx*``."""
    found = {
        model.parent / name
        for model in paths
        if _ENDING.search(model.name)
        for name in side_files(model, [each.name for each in paths if each.parent == model.parent])
    }
    return [path for path in paths if path not in found or path.is_dir()]


def gather(uploads: Uploads, keys: Sequence[str]) -> list[str]:
    """An upload for each graph, the earliest first. A folder, or a model with its side files, is packed.

    The name in a key is the file's path within what was picked or dropped.
    """
    names = list(map(name_of, keys))
    by_name = dict(zip(names, keys, strict=True))
    loose = [key for key in keys if "/" not in name_of(key)]
    owned = {key: side_files(uploads.path(key), names) for key in loose if _ENDING.search(key)}
    claimed = {name for each in owned.values() for name in each}
    loose = [key for key in loose if name_of(key) not in claimed]
    folders = dict.fromkeys(
        f"{name.partition('/')[0]}/" for name in names if "/" in name and name not in claimed
    )
    if len(loose) + len(folders) > 2:
        everything = _numbered(keys)
        archive = uploads.store_packed(everything, LOOSE_FILES)
        found = _stories(uploads.path(archive))
        if folders or any(len(story.stages) > 1 for story in found):
            return [archive]
        graphs = {everything.get(story.stages[0].name) for story in found}
        loose = [key for key in loose if key in graphs]
    for name in claimed:
        if len({key for key in keys if name_of(key) == name}) > 1:
            raise Error(
                f"Two different side files are called {name}. Drop each model in a folder of its own."
            )
    models = [
        uploads.store_packed({name_of(key): key} | {name: by_name[name] for name in owned[key]}, name_of(key))
        if owned.get(key)
        else key
        for key in loose
    ]
    packed = [uploads.store_packed(_below(folder, by_name), folder) for folder in folders]
    return sorted([*models, *packed], key=lambda key: _order(name_of(key)))


def _stories(archive: Path) -> list[Story]:
    try:
        return stories(archive)
    except Error as error:
        raise Error(str(error).removeprefix(f"{archive}: ")) from None


def _below(folder: str, keys: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(folder): key for name, key in keys.items() if name.startswith(folder)}


def _numbered(keys: Sequence[str]) -> dict[str, str]:
    """By name. One whose name is taken goes into a numbered folder."""
    named: dict[str, str] = {}
    for number, key in enumerate(keys, 1):
        named[f"{number}/{name_of(key)}" if name_of(key) in named else name_of(key)] = key
    return named


def _order(name: str) -> list[tuple[int, str]]:
    """Word by word, so ``model_old``, ``model``, ``model_2``, ``model_10``, ``model_int8``, ``model_new``."""
    return [*map(_word_order, _WORD.findall(_ENDING.sub("", name).lower())), (1, "")]


def _word_order(word: str) -> tuple[int, str]:
    if word.isdecimal():
        return 2, word.zfill(18)
    return 0 if _EARLY.fullmatch(word) else 4 if _LATE.fullmatch(word) else 3, word
