"""The text on nodes and edges, and the room that it takes."""

import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from passes import Axis, Node
from passes.analysis import InferredTensor, file_op
from workbench.drawing.op_details import detail_of, family_of
from workbench.drawing.tensor_text import Letters, TensorText, tensor_text
from workbench.drawing.view_options import ViewOptions
from workbench.wording import UNKNOWN_RANK, short_name, shortened

SIGNS = {"added": "+", "removed": "−", "changed": "~", "rewired": "↪"}
CHARACTER_WIDTH = 6.65
"""Of the monospaced type of edge labels, names and details."""
MAX_LABELLED_PORTS = 4
_LINE_CHARACTERS = 25
_PORT_CHARACTERS = 14
"""Where several outputs stand side by side."""
_REMEMBERED = 5000
_BOLD_WIDTHS = (
    ("+−~↪", 0.84),
    ("iljI.,:' ", 0.38),
    ("frt", 0.5),
    ("mwMW", 1.08),
    ("abcdeghknopqsuvxyz0123456789_", 0.7),
)
"""In ems, of DejaVu Sans Bold, the widest type that the page is likely to get."""

Inferred = Callable[[int], tuple[InferredTensor, ...]]
_Source = tuple[int, Node, int]
"""An input's index, the node that feeds it, and that node's output."""


class NodeText(NamedTuple):
    op: str
    detail: str
    """The name in a roomy box."""
    family: str
    outputs: tuple[str, ...] = ()
    """The label under each output."""
    is_inferred: bool = False
    """Whether a shape in it is not the graph's own."""


def signed(op: str, mark: str) -> str:
    """Marks are told by sign as well as by colour."""
    return f"{SIGNS.get(mark, '')} {op}".strip()


@lru_cache(maxsize=4096)
def bold_width(text: str, size: int) -> float:
    def ems(character: str) -> float:
        usual = 0.82 if character.isascii() else 1.05
        return next((width for group, width in _BOLD_WIDTHS if character in group), usual)

    return size * sum(map(ems, text))


def mono_width(text: str) -> float:
    """Of its longest line."""
    if text.isascii():
        return max(map(len, text.split("\n"))) * CHARACTER_WIDTH
    cells = (
        sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in line) for line in text.split("\n")
    )
    return max(cells) * CHARACTER_WIDTH


def fitted(text: str, width: float) -> str:
    length = len(text)
    while length > 2 and mono_width(shortened(text, length)) > width + 0.5:
        length = min(length - 1, int(width / CHARACTER_WIDTH) + 1)
    return shortened(text, length) if length > 2 or length == len(text) else ""


def roomy_label(tensor: TensorText, width: int = _LINE_CHARACTERS) -> str:
    """Up to two lines: dtype, format and shape, and the value if it is small. Only the value is ever cut."""
    kind = f"{tensor.dtype} {tensor.format}".strip()
    line = f"{kind} {tensor.shape}".strip()
    if len(line) <= width:
        return f"{line}\n{shortened(f'= {tensor.value}', width)}" if tensor.value else line
    breaks = [match.end() for match in re.finditer("[, ]", line)]
    if len(tensor.shape) <= width or not breaks:
        return f"{kind}\n{tensor.shape}".strip()
    middle = min(breaks, key=lambda at: abs(at - len(line) / 2))
    return f"{line[:middle].rstrip()}\n{line[middle:]}"


class Labeller:
    """Words the nodes of one scene. It remembers, since most nodes read the same from step to step."""

    def __init__(
        self,
        options: ViewOptions,
        inner: Container[int] = (),
        letters: Letters = (),
        forks: Container[int] = (),
        axes: Sequence[Axis] = (),
    ) -> None:
        """`forks` always show their shape: a block starts there, and would otherwise have none in view."""
        self._options, self._inner, self._forks = options, inner, forks
        self._tensor = partial(tensor_text, letters=letters, axes=axes)
        self._known: dict[tuple[int, ...], tuple[object, NodeText]] = {}

    def text(
        self, node: Node, lookup: Callable[[int], Node | None], inferred: Inferred, *, in_full: bool = False
    ) -> NodeText:
        """`in_full` labels its outputs whole, and only with what the graph itself says."""
        sources = self._sources(node, lookup) if self._options.is_compact else []
        facts: list[object] = [node, inferred(node.id)]
        for _, source, _ in sources:
            facts += source, inferred(source.id)
        key = (in_full, *map(id, facts))
        if (known := self._known.get(key)) is None:
            if len(self._known) > _REMEMBERED:
                self._known = {}
            # Holding the facts keeps their ids from being used again.
            known = self._known[key] = facts, self._text(node, sources, inferred, in_full)
        return known[1]

    def _sources(self, node: Node, lookup: Callable[[int], Node | None]) -> list[_Source]:
        """All that sit inside its box, and the first that comes along an edge. No other shows in its text."""
        found, has_flowing = [], False
        for index, (port, _) in enumerate(node.inputs):
            if port and (not has_flowing or port.node in self._inner) and (source := lookup(port.node)):
                found.append((index, source, port.output))
                has_flowing |= port.node not in self._inner
        return found

    def _text(self, node: Node, sources: list[_Source], inferred: Inferred, in_full: bool) -> NodeText:
        op, own = file_op(node), () if in_full else inferred(node.id)
        ports = len(node.outputs) if len(node.outputs) <= MAX_LABELLED_PORTS else 0
        outputs = [self._tensor(node, index, own) for index in range(ports)]
        title = shortened(" ".join(op.split()), 28) + (
            " ▸" if node.subgraphs or node.kernel is not None else ""
        )
        name = short_name(" ".join(node.name.split()), 24)
        is_inferred = any(each.is_inferred for each in outputs)
        if not self._options.is_compact:
            width = _LINE_CHARACTERS if ports == 1 else _PORT_CHARACTERS
            return NodeText(title, name, "", tuple(roomy_label(each, width) for each in outputs), is_inferred)
        result = outputs[0] if outputs else TensorText()
        if node.id in self._inner:
            return NodeText(title, result.value or result.shape, family_of(op), (), is_inferred)
        inside, flowing = self._inputs(sources, inferred)
        detail, covered = detail_of(node, op, inside, result)
        if node.id < 0:
            detail = node.attrs.get("summary") or name
        elif self._options.shows_names and detail != name:
            detail = f"{detail} {name}".strip()
        usual = TensorText() if in_full else flowing._replace(shape="") if node.id in self._forks else flowing
        labels = tuple(_news(each, usual, "" if in_full else covered) for each in outputs)
        return NodeText(title, shortened(detail, 64), family_of(op), labels, is_inferred)

    def _inputs(self, sources: list[_Source], inferred: Inferred) -> tuple[dict[int, TensorText], TensorText]:
        """Those that sit inside the box, and the one that comes along an edge."""
        inside, flowing = {}, TensorText()
        for index, source, output in sources:
            if source.id in self._inner:
                inside[index] = self._tensor(source, output, inferred(source.id), origin=True)
            else:
                flowing = self._tensor(source, output, inferred(source.id))
        return inside, flowing


def _news(output: TensorText, input: TensorText, covered: str) -> str:
    """The dtype, format and shape of an output, each only if it is not that of the input."""
    differing = (
        getattr(output, field) or ("ND" if field == "format" else "")
        for field in ("dtype", "format", "shape")
        if field != covered and getattr(output, field) != getattr(input, field)
    )
    return " ".join(filter(None, differing)).removeprefix(UNKNOWN_RANK)
