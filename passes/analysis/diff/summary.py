"""A diff in a few lines, with the repeats of one change grouped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from passes._support.cancelling import with_checkpoints
from passes._support.slow_imports import nx
from passes._support.wording import listed
from passes.analysis.diff.changes import Change
from passes.analysis.diff.fields import Difference
from passes.ir import Graph, Node, NodeId

_LONGEST_NAMED_CHAIN = 4
_TOLD_WITH_VALUES = ("op", "dtype", "format")
_Occurrence = tuple[str, list[NodeId]]


@dataclass(frozen=True, slots=True)
class ChangeGroup:
    """One change, and every place where it was made."""

    what: str
    """Such as ``Cast and TransData removed ahead of Conv2D``."""
    count: int
    changes: Mapping[NodeId, Change]

    @property
    def title(self) -> str:
        return f"{self.count:,} × {self.what}" if self.count > 1 else self.what


@dataclass(frozen=True, slots=True)
class Summary:
    ops: Mapping[str, tuple[int, int]]
    """The count before and after of each op whose count changed, the largest change first."""
    shapes: Mapping[tuple[str, str], int]
    """How many outputs went from one shape to another."""
    formats: Mapping[tuple[str, str], int]
    dtypes: Mapping[tuple[str, str], int]
    groups: tuple[ChangeGroup, ...]
    """The most frequent first. Every marked node is in at least one."""


def summarise(before: Graph, after: Graph, changes: Mapping[NodeId, Change]) -> Summary:
    """`after` has the ids of `before`."""
    occurrences = [
        *_fusions(changes),
        *_pieces(
            before, {key for key, each in changes.items() if not (each.after or each.fused_into)}, "removed"
        ),
        *_pieces(after, {key for key, each in changes.items() if not each.before}, "added"),
    ]
    told = {each for _, ids in occurrences for each in ids}
    occurrences = [
        (what, ids + _rewired_by(ids, before, after, changes)) for what, ids in with_checkpoints(occurrences)
    ]
    rewired_by_others = {each for _, ids in occurrences for each in ids}
    occurrences += [
        (alteration(change), [key])
        for key, change in with_checkpoints(changes.items())
        if key not in (rewired_by_others if change.mark == "rewired" else told)
    ]
    shapes, formats, dtypes = (
        _transitions(changes.values(), field) for field in ("shape", "format", "dtype")
    )
    return Summary(_op_changes(before, after), shapes, formats, dtypes, _grouped(occurrences, changes))


def _op_changes(before: Graph, after: Graph) -> dict[str, tuple[int, int]]:
    old, new = (Counter(node.op for node in graph.nodes) for graph in (before, after))
    ops = sorted(old | new, key=lambda op: (-abs(new[op] - old[op]), op))
    return {op: (old[op], new[op]) for op in ops if old[op] != new[op]}


def _transitions(changes: Iterable[Change], field: str) -> dict[tuple[str, str], int]:
    found = Counter(
        (str(each.before), str(each.after))
        for change in changes
        for each in change.differences
        if each.field == field and each.kind == "port" and each.port.startswith("output")
    )
    return dict(found.most_common())


def _grouped(occurrences: list[_Occurrence], changes: Mapping[NodeId, Change]) -> tuple[ChangeGroup, ...]:
    places = defaultdict(list)
    for what, ids in occurrences:
        places[what].append(ids)
    groups = [
        ChangeGroup(what, len(found), {each: changes[each] for ids in found for each in ids})
        for what, found in places.items()
    ]
    return tuple(sorted(groups, key=lambda group: -group.count))


def _fusions(changes: Mapping[NodeId, Change]) -> Iterator[_Occurrence]:
    for change in changes.values():
        if change.members:
            ops = listed([member.op for member in change.members], most=6)
            yield f"{ops} fused into {change.node.op}", [member.id for member in change.members]


def _pieces(graph: Graph, ids: set[NodeId], verb: str) -> Iterator[_Occurrence]:
    """Each connected piece of the nodes that only this graph has, and where it is attached."""
    edges = nx.DiGraph()
    edges.add_nodes_from(sorted(ids, key=graph.place))
    edges.add_edges_from(
        (source.id, each) for each in list(edges) for source in graph.predecessors(each) if source.id in ids
    )
    for piece in with_checkpoints(nx.weakly_connected_components(edges)):
        nodes = [graph.node(each) for each in sorted(piece, key=graph.place)]
        yield f"{_ops_text(nodes)} {verb}{_position(graph, nodes, piece)}", [node.id for node in nodes]


def _ops_text(nodes: list[Node]) -> str:
    # Sorted, so that the same piece reads the same in whichever order its file lists it.
    counts = Counter(sorted(node.op for node in nodes)).most_common()
    ops = listed([f"{number:,} {op}" if number > 1 else op for op, number in counts], most=6)
    return ops if len(nodes) <= _LONGEST_NAMED_CHAIN else f"a piece of {len(nodes):,} nodes ({ops})"


def _position(graph: Graph, nodes: list[Node], piece: set[NodeId]) -> str:
    for words, neighbours in ("ahead of", graph.successors), ("after", graph.predecessors):
        if ops := sorted({each.op for node in nodes for each in neighbours(node) if each.id not in piece}):
            return f" {words} {listed(ops)}"
    return ""


def _rewired_by(
    ids: list[NodeId], before: Graph, after: Graph, changes: Mapping[NodeId, Change]
) -> list[NodeId]:
    """The surviving nodes that got a new edge because these nodes came or went."""
    return [
        successor.id
        for each in ids
        if (each in before) != (each in after)
        for successor in (before if each in before else after).successors(each)
        if successor.id in changes and changes[successor.id].mark == "rewired"
    ]


def alteration(change: Change) -> str:
    assert change.before is not None
    if change.mark == "rewired":
        return f"{change.node.op} rewired"
    own = [each for each in change.differences if each.kind != "edge"]
    own.sort(key=lambda each: (each.field not in _TOLD_WITH_VALUES, each.kind == "attribute"))
    return f"{change.before.op}: {listed(list(dict.fromkeys(map(_field_text, own))))}"


def _field_text(difference: Difference) -> str:
    side = "input " if difference.port.startswith("input") else ""
    field = side + (difference.field.replace("_", " ") if difference.kind == "port" else difference.field)
    if difference.field in _TOLD_WITH_VALUES and difference.kind != "attribute":
        return f"{field} {difference.before} → {difference.after}"
    verb = "set" if difference.before is None else "dropped" if difference.after is None else "changed"
    return f"{field} {verb}"
