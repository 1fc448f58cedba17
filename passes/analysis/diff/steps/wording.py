"""A step between two graphs in words. Like steps get the same title."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from passes._support.wording import count, listed
from passes.analysis.diff.changes import Change
from passes.analysis.diff.summary import alteration
from passes.analysis.provenance import file_op
from passes.ir import Graph, Node
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import DOMAIN
from passes.ops.onnx_only.blocked import NCHWC

_MOST_NAMED = 3


class Told(NamedTuple):
    title: str
    reason: str
    subject: Node | None


def tell(changes: Sequence[Change], before: Graph, after: Graph) -> Told:
    """`changes` are in the order of the graph."""
    swapped = [
        each
        for each in changes
        if not (each.before and each.after) or each.members or each.before.op != each.after.op
    ]
    gone = sorted(_ops(each.before for each in swapped), key=before.place)
    come = _ops(each.after for each in swapped)
    altered = [each for each in changes if each.mark == "changed" and each.before and not _is_swapped(each)]
    rewired = [each.node for each in changes if each.mark == "rewired"]
    constants = [each for each in swapped if each.node.op in CONSTANT_OPS]
    readers = listed(sorted({_op(each) for each in rewired}))
    sources = [pair for node in rewired for pair in _exchanged_producers(node, before, after)]
    become = "becomes" if len(gone) == 1 else "become"
    if gone and come:
        title = f"{_few(gone)} {become} {'one ' if len(gone) > len(come) == 1 else ''}{_few(come)}"
    elif gone and any(_ops([each.after]) for each in altered):
        host = _ops(each.after for each in altered)
        title = f"{_few(gone)} removed, {_few(host)} changed"
    elif gone and any(each.after for each in constants):
        title = f"{_few(gone)} {become} a constant{f' for {readers}' if readers else ''}"
    elif gone and any(new.op == gone[-1].op for _, new in sources):
        title = f"Duplicate {_few(gone)} removed"
    elif gone or come:
        title = f"{_few(gone or come)} {'removed' if gone else 'added'}"
    elif altered:
        title = _alterations(altered, after)
    elif readers:
        are_constants = all(old.op == new.op and new.op in CONSTANT_OPS for old, new in sources)
        title = "An equal constant is read instead" if are_constants and sources else f"{readers} rewired"
    else:
        title = f"Unread constant {'added' if constants and constants[0].after else 'removed'}"
    title += _conversions(changes) if gone or come else ""
    subjects = [*reversed(gone), *reversed(come), *(each.node for each in altered), *rewired]
    subject = next(iter(subjects), changes[-1].node if changes else None)
    return Told(title, _reason(gone, come, altered, rewired), subject)


def _exchanged_producers(node: Node, before: Graph, after: Graph) -> Iterator[tuple[Node, Node]]:
    for index, source in node.connected():
        if (old := before.producer(node, index)) and old.id != source.node:
            yield old, after.node(source.node)


def _is_swapped(change: Change) -> bool:
    return bool(change.members) or any(each.kind == "op" for each in change.differences)


def _ops(nodes: Iterable[Node | None]) -> list[Node]:
    return [each for each in nodes if each and each.op not in CONSTANT_OPS]


def _op(node: Node) -> str:
    """As its file and the drawing name it, unless our name is just shorter, as LayerNorm is."""
    op = node.op if file_op(node).startswith(node.op) else file_op(node)
    return f"blocked {op}" if node.attrs.get(DOMAIN) == NCHWC and "Reorder" not in op else op


def _few(nodes: Sequence[Node]) -> str:
    if len(nodes) <= _MOST_NAMED:
        return listed([_op(each) for each in nodes])
    return f"{len(nodes):,} ops"


def _tally(nodes: Sequence[Node]) -> str:
    counts = Counter(map(_op, nodes))
    return listed([f"{number:,} {op}" if number > 1 else op for op, number in counts.items()], most=8)


def _alterations(altered: Sequence[Change], after: Graph) -> str:
    texts = list(dict.fromkeys(map(alteration, altered)))
    if len(texts) == 1:
        constants = [each.node for each in altered if each.node.op in CONSTANT_OPS]
        readers = sorted({_op(reader) for node in constants for reader in after.consumers(node)})
        return texts[0] + (f", read by {listed(readers)}" if readers else "")
    return f"{count(len(altered), 'node')} change together{_conversions(altered)}"


def _conversions(changes: Iterable[Change]) -> str:
    """Such as `` (ND → NC1HWC0)``, if computed tensors change their format or dtype."""
    found = Counter(
        f"{each.before} → {each.after}"
        for change in changes
        for each in change.differences
        if each.field in ("format", "dtype") and each.port.startswith("output") and _ops([change.node])
    )
    return f" ({found.most_common(1)[0][0]})" if found else ""


def _reason(gone: list[Node], come: list[Node], altered: list[Change], rewired: list[Node]) -> str:
    parts = []
    if gone and come:
        parts.append(f"The second graph has {_tally(come)} where the first has {_tally(gone)}.")
    elif gone or come:
        parts.append(f"Only the {'first' if gone else 'second'} graph has {_tally(gone or come)}.")
    if len(altered) == 1:
        own = [str(each) for each in altered[0].differences if each.kind != "edge"]
        parts.append(f"{altered[0].node.name} has {listed(own, most=2)}.")
    elif altered:
        parts.append(f"Changed with it: {_tally([each.node for each in altered])}.")
    if rewired and not parts:
        parts.append(f"The inputs of {listed([each.name for each in rewired])} differ.")
    return " ".join(parts)
