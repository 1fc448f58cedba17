"""Edges and calls as files hold them: by name."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable

from passes._support.errors import FileError
from passes._support.wording import did_you_mean
from passes.files import limits
from passes.ir import Graph, Node, NodeId


class Names:
    """The names of one graph's nodes, whose ids count up from ``first_id``.

    The compiler does not enforce unique names. A reference to a repeated name means its latest
    bearer so far, or else the first.
    """

    def __init__(self, names: Iterable[str], first_id: NodeId = 0) -> None:
        self._ids: defaultdict[str, list[NodeId]] = defaultdict(list)
        for node_id, name in enumerate(names, first_id):
            self._ids[name].append(node_id)

    def find(self, name: str, user: NodeId) -> NodeId:
        ids = self._ids.get(name)
        if ids is None:
            raise FileError(f"Its input {name!r} is not in the graph.{did_you_mean(name, self._ids)}")
        return ids[0] if len(ids) == 1 else ids[max(bisect_left(ids, user) - 1, 0)]


def split_reference(reference: str) -> tuple[str, int]:
    """The node and the output that ``name:1`` stands for. -1 is a control edge; no number means 0."""
    name, colon, number = reference.rpartition(":")
    if colon and number.isascii() and number.removeprefix("-").isdigit() and len(number) < 10:
        return name, int(number)
    return reference, 0


def unique_names(graph: Graph) -> dict[NodeId, str]:
    """Names to write edges with. Where a graph has ``add`` twice, the second becomes ``add_2``."""
    names = {}
    taken = {(node.scope, node.name) for node in graph.nodes}
    numbers: Counter[tuple[str, str]] = Counter()
    for node in graph.nodes:
        key, name = (node.scope, node.name), node.name
        numbers[key] += 1
        while numbers[key] > 1 and (node.scope, name := f"{node.name}_{numbers[key]}") in taken:
            numbers[key] += 1
        taken.add((node.scope, name))
        names[node.id] = name
    return names


def check_calls(nodes: Iterable[Node]) -> None:
    """Refuse subgraphs that nest too deep, as those that call themselves do."""
    called: defaultdict[str, set[str]] = defaultdict(set)
    for node in nodes:
        called[node.scope].update(node.subgraphs)
    level = set(called)
    for _ in range(limits.MAX_SUBGRAPH_DEPTH + 1):
        level = {callee for scope in level for callee in called[scope]}
    if level:
        raise FileError(
            f"Subgraph {min(level)!r} calls itself, or lies more than {limits.MAX_SUBGRAPH_DEPTH} deep, "
            "which is the limit."
        )
