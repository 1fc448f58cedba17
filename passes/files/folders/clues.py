"""What a file's name and its first lines say about its place in a compile."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from passes._support import json_text
from passes._support.errors import Error
from passes._support.text import decode_head
from passes.files import protobuf
from passes.files.content import ONNX_TEXT_START, PROTOBUF_START, FileContent
from passes.files.folders.members import Member
from passes.files.ge import om
from passes.files.kernel import script, text_dump

Family = Literal["proto", "onnx", "kernel", "torchair", "other"]

_GE_NAME = re.compile(r"ge_(proto|onnx)_(\d{1,18})(?:_aclop)?(?:_graph_(\d+))?_(.+)")
_KERNEL_NAME = re.compile(r"ascgraph_(\d{1,18})_(.+?)(?:_\d+)?")
_TORCHAIR_NAME = re.compile(r"dynamo_(original|optimized)_graph_(\d+(?:_rank_\d+)?(?:_pid_\d+)?)(?:_ts_.*)?")
_ENDING = re.compile(r"(\.(txt|pbtxt|json|onnx|onnxtxt|air|om|py))?(\.gz)?$", re.IGNORECASE)

_QUOTED = r"""("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_GAP = r"(?:\s++|#[^\n]*+)*+"
_FIRST_GRAPH_NAME = re.compile(rf"\bgraph\s*+:?\s*+[{{<]{_GAP}name\s*+:\s*+{_QUOTED}")
_OWN_NAME = re.compile(rf"{_GAP}name\s*+:\s*+{_QUOTED}")
_LAST_NAME = re.compile(rf"\bname\s*+:\s*+{_QUOTED}\s*+}}\s*+\Z")
_JSON_NAME = re.compile(rf'\s*+{{\s*+(?:"version"\s*+:\s*+\d+\s*+,\s*+)?"name"\s*+:\s*+{_QUOTED}')
_KERNEL_TITLE = re.compile(r"^[ \t]*Graph:(.*)", re.MULTILINE)
_GRAPH_BLOCK = re.compile(r"\b(?:graph|op|node|asc_node|asc_graph_attr)\s*+:?\s*+[{<]")
_GRAPH_KEY = re.compile(r'"(?:nodes|axes|attrs?|fields|graph|compute_graph)"\s*+:')


@dataclass(frozen=True)
class Clues:
    member: Member
    family: Family
    stage: str
    counter: int | None = None
    graph_id: str = ""
    graph_name: str = ""
    problem: str = ""
    is_doubtful: bool = False
    """Whether nothing but the files beside it can tell that it was meant as a graph."""

    @property
    def folder(self) -> str:
        return self.member.name.rpartition("/")[0]

    @property
    def series(self) -> tuple[str, str | None, str]:
        """What numbered files share: their folder, the text ahead of the number if any, and the ending."""
        name = PurePosixPath(self.member.name).name
        numbered = re.match(r"(\D*)\d", self.stage)
        return self.folder, numbered[1] if numbered else None, name.removeprefix(self.stage).lower()


def gather(members: Iterable[Member]) -> list[Clues]:
    """For the files that start like a graph, and for bad ones that are named as if they were."""
    found = [_clues(each) for each in members]
    series = {each.series for each in found if each.family == "other" and not each.problem}

    def belongs(each: Clues) -> bool:
        _, prefix, ending = each.series
        return each.series in series and bool(ending) and (prefix is not None or not each.member.size)

    return [each for each in found if not each.is_doubtful or belongs(each)]


def _clues(member: Member) -> Clues:
    name = PurePosixPath(member.name).name
    clues = _from_name(member, name)
    is_named_as_graph = clues.family != "other" or _has_binary_ending(name)
    try:
        content = FileContent(member.head(), name)
        if _starts_like_a_graph(content):
            return replace(clues, graph_name=_graph_name(content.head))
        problem = "This does not start like a graph file." if content.data else "The file is empty."
    except Error as error:
        problem = str(error)
        is_named_as_graph |= clues.stage != name
    return replace(clues, problem=problem, is_doubtful=not is_named_as_graph)


def _has_binary_ending(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith((".onnx", ".air", ".om"))


def _from_name(member: Member, name: str) -> Clues:
    stem = _ENDING.sub("", name, count=1)
    if stem != name and (match := _GE_NAME.fullmatch(stem)):
        family: Family = "proto" if match[1] == "proto" else "onnx"
        return Clues(member, family, match[4], int(match[2]), match[3] or "")
    if stem != name and (match := _KERNEL_NAME.fullmatch(stem)):
        return Clues(member, "kernel", match[2], int(match[1]))
    if stem != name and (match := _TORCHAIR_NAME.fullmatch(stem)):
        return Clues(member, "torchair", match[1], int(match[1] == "optimized"), match[2])
    return Clues(member, "other", stem)


def _starts_like_a_graph(content: FileContent) -> bool:
    if not content.head:
        # The first bytes of binary protobuf prove too little by themselves.
        return bool(content.data) and (_has_binary_ending(content.name) or content.data.startswith(om.MAGIC))
    if json_text.START.match(content.head):
        return bool(_GRAPH_KEY.search(content.head))
    is_protobuf = PROTOBUF_START.match(content.head) and _GRAPH_BLOCK.search(content.head)
    is_kernel = text_dump.START.match(content.head) or script.MARK.search(content.head)
    return bool(is_protobuf or is_kernel or ONNX_TEXT_START.match(content.head))


def _graph_name(head: str) -> str:
    if text_dump.START.match(head):
        return title[1].strip() if (title := _KERNEL_TITLE.search(head)) else ""
    return _unquote(_JSON_NAME.match(head) or _FIRST_GRAPH_NAME.search(head) or _OWN_NAME.match(head))


def with_name_from_tail(clues: Clues) -> Clues:
    """A ``ge_onnx`` dump names its graph last, after all the nodes."""
    try:
        tail = decode_head(clues.member.tail())
    except Error as error:
        return replace(clues, problem=str(error))
    return replace(clues, graph_name=_unquote(_LAST_NAME.search(tail)))


def _unquote(match: re.Match[str] | None) -> str:
    try:
        return protobuf.parse(f"name: {match[1]}").text("name") if match else ""
    except Error:
        return ""
