"""How wide a box must be for its text, and how much of its row it needs for the labels under it."""

from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from passes import Node
from passes.analysis import InferredTensor, file_op
from workbench.drawing.labels import Inferred, Labeller, NodeText, bold_width, mono_width, signed
from workbench.drawing.layout import NODE_GAP, NODE_WIDTH

OP_SIZE = {True: 12, False: 13}
"""Of the op's type, in a compact box and in a roomy one."""
OP_INSET, DETAIL_INSET, DETAIL_GAP = 11, 7, 5
LABEL_INSET = 7
"""From an edge to its label."""
_LEAST_ROOM = 104
_OPENED_WIDTH = 168
_UNMEASURED_DETAIL, _UNMEASURED_LABEL = 112, 184


class BoxSize(NamedTuple):
    width: float
    label_reach: float
    """How far its label runs to the right of its centre."""

    @property
    def room(self) -> float:
        """Its share of the row. A label may run on to the middle of the next box, where that one's starts."""
        return max(self.width, _LEAST_ROOM, 2 * (self.label_reach - NODE_GAP) - _LEAST_ROOM)


def box_sizes(
    versions: Sequence[Node],
    inner: Container[int],
    labeller: Labeller,
    shapes: Sequence[Inferred],
    is_compact: bool,
    mark: str = "added",
) -> dict[int, BoxSize]:
    """For each box, enough for all its versions and the sign of `mark`. `shapes` are in the run's order."""
    # A node with many inputs can have a version for each. Those that only differ there read much the same.
    alike = {
        (node.id, node.op, node.name, id(node.outputs), id(node.attrs), len(node.inputs)): node
        for node in versions
        if node.id not in inner
    }
    boxes = list(alike.values())
    if not shapes:
        return {node.id: _unmeasured(node, labeller, is_compact) for node in boxes}
    first, last = {node.id: node for node in reversed(versions)}, {node.id: node for node in versions}

    def earliest(node: int) -> tuple[InferredTensor, ...]:
        return next(filter(None, (each(node) for each in shapes)), ())

    def latest(node: int) -> tuple[InferredTensor, ...]:
        return next(filter(None, (each(node) for each in reversed(shapes))), ())

    sizes: dict[int, BoxSize] = {}
    redescribed = {node.id for node in boxes if node.outputs != first[node.id].outputs}
    for node in (*boxes, *(first[each] for each in dict.fromkeys(node.id for node in boxes))):
        texts = [labeller.text(node, first.get, earliest), labeller.text(node, last.get, latest)]
        if node.id in redescribed:
            texts.append(labeller.text(node, last.get, latest, in_full=True))
        found = [*(_box_size(text, is_compact, mark) for text in texts), sizes.get(node.id, BoxSize(0, 0))]
        sizes[node.id] = BoxSize(*map(max, zip(*found, strict=True)))
    if is_compact:
        return sizes
    # Roomy boxes look calmer at one width, as far as their text allows.
    usual = min(max((each.width for each in sizes.values()), default=0), NODE_WIDTH)
    return {node: each._replace(width=max(each.width, usual)) for node, each in sizes.items()}


def _unmeasured(node: Node, labeller: Labeller, is_compact: bool) -> BoxSize:
    """In a very large graph, where the shapes come later."""
    if len(node.outputs) > 1:
        return _box_size(labeller.text(node, lambda _: None, lambda _: (), in_full=True), is_compact)
    width = _rounded(_before_detail(signed(file_op(node), "added")) + _UNMEASURED_DETAIL * is_compact)
    return BoxSize(max(width, 0 if is_compact else NODE_WIDTH), _UNMEASURED_LABEL)


@lru_cache(maxsize=4096)
def _box_size(text: NodeText, is_compact: bool, mark: str = "added") -> BoxSize:
    if is_compact:
        width = _before_detail(signed(text.op, mark)) + mono_width(text.detail) + DETAIL_INSET
    else:
        width = max(bold_width(signed(text.op, mark), OP_SIZE[False]), mono_width(text.detail)) + 12
    label = max(map(mono_width, text.outputs), default=0) + LABEL_INSET + 4
    if len(text.outputs) > 1:
        width, label = max(width, len(text.outputs) * label + 10), 0
    return BoxSize(_rounded(width), _rounded(label))


def opened_width(texts: Iterable[NodeText]) -> float:
    """Of an inner node that reads so on either side. Most are equally wide, and so line up."""
    return max([_OPENED_WIDTH, *(_box_size(text, True).width for text in texts)])


def detail_room(label: str, width: float, is_compact: bool) -> float:
    """What a box leaves for its detail, beside or under this label."""
    return width - (_before_detail(label) + DETAIL_INSET if is_compact else 12)


def _before_detail(label: str) -> float:
    return OP_INSET + bold_width(label, OP_SIZE[True]) + DETAIL_GAP


def _rounded(width: float) -> int:
    """Graphs that differ only a little in their text then share a layout."""
    return 8 * ceil(width / 8)
