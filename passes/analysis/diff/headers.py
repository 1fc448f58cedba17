"""How two graphs differ apart from their nodes."""

from collections.abc import Iterator

from passes.analysis.diff.fields import Difference, noted_entries
from passes.ir import Axis, Graph
from passes.ir.expressions import provably_equal, to_text
from passes.ir.graph import axis_labels
from passes.ir.tensors import AXIS_FLAGS


def header_differences(before: Graph, after: Graph) -> Iterator[Difference]:
    """Level, kind, axis table and guards count. A graph's name and its attributes are bookkeeping."""
    old, new = _facts(before), _facts(after)
    for field in {**old, **new}:
        if old.get(field) != new.get(field):
            yield Difference("graph", field, old.get(field), new.get(field))
    yield from _axes(before, after)
    yield from noted_entries(_notes(before), _notes(after))


def _facts(graph: Graph) -> dict[str, str]:
    guards = {f"guard {guard}": "asserted" if guard.asserted else "expected" for guard in graph.header.guards}
    return {"level": graph.level, "kind": graph.header.kind, **guards}


def _notes(graph: Graph) -> dict[str, object]:
    header = graph.header
    return {**header.attrs, "name": header.name, "hints": header.hints, "size_vars": header.size_vars}


def _axes(before: Graph, after: Graph) -> Iterator[Difference]:
    old_labels, new_labels = axis_labels(before), axis_labels(after)
    old, new = dict(zip(old_labels, before.axes, strict=True)), dict(zip(new_labels, after.axes, strict=True))
    for label in {**old, **new}:
        was, now = old.get(label), new.get(label)
        if (
            was
            and now
            and provably_equal(was.size, now.size)
            and _traits(was, old_labels) == _traits(now, new_labels)
        ):
            continue
        yield Difference("graph", f"axis {label}", _axis_text(was, old_labels), _axis_text(now, new_labels))
    if old.keys() == new.keys() and old_labels != new_labels:
        yield Difference("graph", "axis order", ", ".join(old_labels), ", ".join(new_labels))


def _axis_text(axis: Axis | None, labels: list[str]) -> str | None:
    return ", ".join((f"size {to_text(axis.size)}", *_traits(axis, labels))) if axis else None


def _traits(axis: Axis, labels: list[str]) -> list[str]:
    """What sets it apart from a plain original axis."""
    plain, named = Axis(axis.name, axis.size), dict(enumerate(labels))
    traits = [] if axis.type == plain.type else [axis.type]
    traits += [f"from {named.get(parent, parent)}" for parent in axis.parents]
    if axis.split_pair is not None:
        traits.append(f"paired with {named.get(axis.split_pair, axis.split_pair)}")
    if axis.align != plain.align:
        traits.append(f"aligned to {to_text(axis.align)}")
    flags = (flag for flag in AXIS_FLAGS if getattr(axis, flag) != getattr(plain, flag))
    return traits + [f"{flag}={str(getattr(axis, flag)).lower()}" for flag in flags]
