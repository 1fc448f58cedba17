"""The kernel text dump (``ascgraph_*.txt``), and the older layout that ``debug_str`` returns.

Only the view "Graph Structure" is read. Indentation is ignored: a line that follows an output's
header belongs to that output, and any other to the node.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from passes._support.cancelling import with_checkpoints
from passes._support.errors import Error, FileError
from passes._support.wording import did_you_mean
from passes.files.ge.spelling import split_at_commas
from passes.files.protobuf import Message, map_entry, parse
from passes.files.protobuf.message import Given
from passes.ir import dtypes, expressions
from passes.ir.tensors import AXIS_TYPES

START = re.compile(r"\s*(?:[=-]{8,}\s*)?(?:Graph:|VIEW\s2\b|Sizes:)")

_RULE = re.compile(r"=+|-+")
_AXIS = re.compile(r"(.*?)\((\d{1,9})\) *: *(\w+), *size *:(.*)")
_NODE = re.compile(r"\[\d+\] +(.*) : (?:ascir\.ops\.)?(\S+)|([^.].*): (\S+) \(-?\d+\)")
_PORT = r"\w+(?:\[\d{1,9}\])?"
_OUTPUT = re.compile(rf"\.({_PORT})(?::|\.dtype *=) *(\w+)")
_SETTING = re.compile(r"\.([\w.\[\]]+) *=(.*)")
_SOURCE = re.compile(rf"(.*)\.({_PORT})")
_PORT_NUMBER = re.compile(r"y\[?(\d{0,9})\]?")
_RUN_TOGETHER = re.compile(r""""(?:[^"\\]|\\.)*+"?|\.([A-Za-z_]\w*+) = """)
_CONDITIONS = ("no_cache", "cache_block_split_fused_brc_axis", "cache_block_split_origin_brc_axis")
_DTYPE_WORDS = {"i1": "bool", "DT_BFLOAT16": "bfloat16"}
_BAD_AXIS = "unknown"


def to_kernel(text: str) -> Message:
    reader = _Reader()
    for number, line in with_checkpoints(_structure_view(text)):
        try:
            reader.read(line)
        except Error as error:
            raise FileError(f"Line {number}: {error}") from None
    if reader.section != "Nodes":
        raise FileError("The kernel dump has no 'Nodes:' section. It may be cut off.")
    return reader.kernel()


def _structure_view(text: str) -> list[tuple[int, str]]:
    """The numbered lines of view 2 that say something."""
    text = text.replace("\xa0", " ")  # a copy from a web page has no-break spaces
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if lines and lines[0][1].startswith("=") and not any(line == "End of Dump" for _, line in lines):
        raise FileError(f"Line {lines[-1][0]}: the text ends before 'End of Dump'. It may be cut off.")
    kept, is_wanted = [], True
    for number, line in lines:
        if line.startswith("VIEW ") or line == "End of Dump":
            is_wanted = line.startswith("VIEW 2")
        elif is_wanted and not line.startswith("#") and not _RULE.fullmatch(line):
            kept.append((number, line))
    return kept


@dataclass
class _Node:
    name: str
    about: dict[str, Given]
    schedule: dict[str, Given] = field(default_factory=lambda: {"loop_axis": -1})
    attributes: list[Message] = field(default_factory=list)
    sources: list[tuple[str, str]] = field(default_factory=list)
    """The producer and the name of its output, for each input."""
    output_names: list[str] = field(default_factory=list)
    outputs: list[dict[str, Given]] = field(default_factory=list)

    def message(self, output_names: Mapping[str, list[str]]) -> Message:
        about = Message.of(**self.about).replace(
            sched=Message.of(**self.schedule), ir_attr_def=Message.of(attr=self.attributes)
        )
        outputs = [Message.of(attr=Message.of(**output)) for output in self.outputs]
        sources = [_source(name, port, output_names.get(name, [])) for name, port in self.sources]
        return Message.of(input_src=sources, outputs=outputs, attr=about)


class _Reader:
    def __init__(self) -> None:
        self.section = ""
        self.name = ""
        self.size_vars: list[bytes] = []
        self.axes: list[Message] = []
        self.axis_ids: defaultdict[str, list[int]] = defaultdict(list)
        self.nodes: list[_Node] = []

    def kernel(self) -> Message:
        settings = Message.of(axis=self.axes, type=1, size_var=self.size_vars)
        output_names = {node.name: node.output_names for node in self.nodes}
        nodes = [node.message(output_names) for node in with_checkpoints(self.nodes)]
        return Message.of(asc_graph_attr=settings, asc_node=nodes, graph_name=self.name.encode())

    def read(self, line: str) -> None:
        if line in ("Sizes:", "Axis:", "Nodes:"):
            self.section = line.removesuffix(":")
        elif self.section == "Nodes":
            self._read_node_line(line)
        elif self.section == "Axis":
            self._read_axis(line)
        elif self.section == "Sizes":
            # A constant size has an empty name, or its value for one.
            name, _, kind = (part.strip() for part in line.partition(":"))
            if name and not kind.startswith("CONST"):
                self.size_vars.append(name.encode())
        elif line.startswith("Graph:"):
            self.name = line.removeprefix("Graph:").strip()
        else:
            raise FileError(f"Expected 'Graph:', 'Sizes:', 'Axis:' or 'Nodes:', but found {line[:40]!r}.")

    def _read_axis(self, line: str) -> None:
        match = _AXIS.fullmatch(line)
        if not match:
            raise FileError(
                f"Expected an axis, such as 'z0(0) : ORIGINAL, size:s0', but found {line[:40]!r}."
            )
        name, axis_id, axis_type = match[1].strip(), int(match[2]), match[3].upper()
        size, *rest = split_at_commas(match[4])
        sources = next((part.partition(":")[2] for part in rest if part.startswith("from")), "")
        axis = Message.of(
            id=axis_id,
            name=name.encode(),
            axis_type=AXIS_TYPES.index(axis_type if axis_type in AXIS_TYPES else "INVALID"),
            size=_size(size),
            split_pair_other_id=-1,
            allow_unaligned_tail=True,
        ).replace(**{"from": self._ids(_items(sources))})
        # The file does not pair the halves of a split, but the inner one is made right after the outer.
        if axis_type.endswith("_IN") and self.axes and self.axes[-1].values("from") == axis.values("from"):
            axis = axis.replace(split_pair_other_id=self.axes[-1].integer("id"))
            self.axes[-1] = self.axes[-1].replace(split_pair_other_id=axis_id)
        self.axes.append(axis)
        self.axis_ids[name].append(axis_id)

    def _ids(self, names: list[str]) -> list[int]:
        """Where axes share a name, its first use in a list means the first of them, and so on."""
        ids = []
        seen: defaultdict[str, int] = defaultdict(int)
        for name in names:
            if name == _BAD_AXIS and name not in self.axis_ids and self.section == "Nodes":
                self._read_axis(f"{name}({len(self.axes)}) : INVALID, size:1")
            if name not in self.axis_ids:
                raise FileError(f"There is no axis {name!r}.{did_you_mean(name, self.axis_ids)}")
            bearers = self.axis_ids[name]
            ids.append(bearers[min(seen[name], len(bearers) - 1)])
            seen[name] += 1
        return ids

    def _read_node_line(self, line: str) -> None:
        if header := _NODE.fullmatch(line):
            name, op = (part for part in header.groups() if part is not None)
            self.nodes.append(_Node(name, {"name": name.encode(), "type": op.encode()}))
        elif self.nodes and (output := _OUTPUT.fullmatch(line)):
            self.nodes[-1].output_names.append(output[1])
            self.nodes[-1].outputs.append({"dtype": _dtype(output[2]).code})
        elif self.nodes and (setting := _SETTING.fullmatch(line)):
            key, value = setting[1], setting[2].strip()
            for output_name in self.nodes[-1].output_names[-1:] or ["y"]:
                key = key.removeprefix(f"{output_name}.")
            if self.nodes[-1].outputs and key != "x" and not key.startswith("ir_attr"):
                self._set_on_output(self.nodes[-1].outputs[-1], key, value)
            else:
                self._set_on_node(self.nodes[-1], key, value)
        else:
            raise FileError(f"Expected a node or one of its '.name = value' lines, but found {line[:40]!r}.")

    def _set_on_node(self, node: _Node, key: str, value: str) -> None:
        if key == "axis":
            node.schedule["axis"] = self._ids(_items(value))
        elif key == "loop_axis":
            node.schedule["loop_axis"] = -1 if value == "-1" else self._ids([value])
        elif key == "exec_condition" and value in _CONDITIONS:
            node.schedule[key] = _CONDITIONS.index(value)
        elif key == "x":
            node.sources = [_split_source(item) for item in split_at_commas(_unbracket(value))]
        elif key == "ir_attr":
            node.attributes += _run_together_attributes(_unbracket(value))
        elif key.startswith("ir_attr."):
            node.attributes.append(_attribute(key.removeprefix("ir_attr."), value))
        else:
            node.about.setdefault(key, value.encode())

    def _set_on_output(self, output: dict[str, Given], key: str, value: str) -> None:
        if key == "axis":
            output["axis_ids"] = self._ids(_items(value))
        elif key in ("repeats", "strides"):
            output[key] = [_size(item) for item in _items(value)]
        elif key in ("vectorized", "vectorized_strides"):
            pairs = [item.partition(":") for item in _items(value)]
            output["vectorized_axis"] = self._ids([name.strip() for name, _, _ in pairs])
            output["vectorized_strides"] = [_size(stride) for _, _, stride in pairs if stride]
        else:
            output.setdefault(key, value.encode())


def _unbracket(text: str) -> str:
    text = text.strip()
    if not text.startswith(("{", "(")):
        return text
    if text[0] + text[-1] not in ("{}", "()"):
        raise FileError(f"The list {text[:40]!r} is not closed.")
    return text[1:-1]


def _items(text: str) -> list[str]:
    return [item for item in split_at_commas(_unbracket(text)) if item]


def _size(text: str) -> bytes:
    expressions.parse(text)  # so that a fault is reported with its line
    return text.encode()


def _dtype(word: str) -> dtypes.DType:
    return dtypes.parse(_DTYPE_WORDS.get(word, word.removesuffix("_t")))


def _split_source(text: str) -> tuple[str, str]:
    if text in ("", "nil"):
        return "", ""
    match = _SOURCE.fullmatch(text)
    if not match:
        raise FileError(f"Expected an input, such as 'load.y' or 'split.y[1]', but found {text[:40]!r}.")
    return match[1], match[2]


def _source(producer: str, port: str, output_names: list[str]) -> Message:
    if not producer:
        return Message.of()
    if port in output_names:
        index = output_names.index(port)
    elif numbered := _PORT_NUMBER.fullmatch(port):
        index = int(numbered[1] or 0)
    else:
        raise FileError(f"{producer!r} has no output {port!r}.{did_you_mean(port, output_names)}")
    return Message.of(src_node_name=producer.encode(), src_out_index=index)


def _attribute(key: str, text: str) -> Message:
    try:
        return map_entry(key, parse(text))
    except FileError:
        raise FileError(f"Attribute {key!r} should read like 'i: 0', but is {text[:40]!r}.") from None


def _run_together_attributes(text: str) -> list[Message]:
    """From ``.index = i: 0.value = s: "2"``."""
    keys = [match for match in _RUN_TOGETHER.finditer(text) if match[1]]
    ends = [match.start() for match in keys[1:]] + [len(text)]
    return [_attribute(key[1], text[key.end() : end]) for key, end in zip(keys, ends, strict=False)]
