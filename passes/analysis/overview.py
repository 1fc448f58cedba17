"""Answers about a whole graph: its ops, what it spends on conversions, and where shapes become dynamic."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import prod

from passes._support.cancelling import with_checkpoints
from passes.analysis.searching import is_dynamic
from passes.ir import Graph, Node, Tensor, View, dtypes, is_known
from passes.ir.expressions import substitute
from passes.ops.constants import PARENT_INDEX

_CONVERSION_OPS = ("TransData", "TransDataRNN", "Cast")


def op_counts(graphs: Iterable[Graph]) -> dict[str, list[int]]:
    """For each op, its count in each graph. The op with the highest count anywhere comes first."""
    counts = [Counter(node.op for node in graph.nodes) for graph in graphs]
    series = {op: [each[op] for each in counts] for op in set().union(*counts)}
    return dict(sorted(series.items(), key=lambda item: (-max(item[1]), item[0])))


@dataclass(frozen=True, slots=True)
class Conversion:
    """A node that changes how values are stored, and nothing else."""

    node: Node
    source: str
    """The dtype that a Cast reads, or the format that a TransData reads."""
    target: str
    bytes_moved: int | None
    """Read and written, padding included. None if a size is not known."""


def conversions(graph: Graph) -> list[Conversion]:
    """The TransData and Cast nodes, those that move most first and those of unknown size last."""
    found = []
    for node in with_checkpoints(graph.nodes):
        if node.op in _CONVERSION_OPS:
            ends = _first_input(node, graph), node.outputs[0] if node.outputs else None
            source, target = (getattr(end, "dtype" if node.op == "Cast" else "format", "?") for end in ends)
            read, written = (_size_in_bytes(end, graph) for end in ends)
            found.append(
                Conversion(node, source, target, None if read is None or written is None else read + written)
            )
    return sorted(found, key=lambda each: (each.bytes_moved is None, -(each.bytes_moved or 0)))


def dynamic_sources(graph: Graph) -> list[Node]:
    """The nodes that have an output of unknown size although nothing that feeds them has."""
    callers = {scope: node for node in graph.nodes for scope in node.subgraphs}
    return [
        node
        for node in with_checkpoints(graph.nodes)
        if any(map(is_dynamic, node.outputs))
        and not any(each and is_dynamic(each) for each in _feeding(node, callers.get(node.scope), graph))
    ]


def _feeding(node: Node, caller: Node | None, graph: Graph) -> list[Tensor | View | None]:
    """A subgraph's input is fed from outside, and a caller also by what its subgraphs make."""
    sources = [source for _, source in node.connected()]
    index = node.attrs.get(PARENT_INDEX)
    if caller and isinstance(index, int) and index >= 0 and (outer := caller.source(index)):
        sources.append(outer)
    inner = [each for scope in node.subgraphs for member in graph.nodes_in(scope) for each in member.outputs]
    return [*map(graph.output, sources), *inner]


def _first_input(node: Node, graph: Graph) -> Tensor | View | None:
    if not node.inputs:
        return None
    source, own = node.inputs[0]
    return own or (graph.output(source) if source else None)


def _size_in_bytes(end: Tensor | View | None, graph: Graph) -> int | None:
    if end is None:
        return None
    if isinstance(end, Tensor):
        elements = prod(end.shape) if is_known(end.shape) else None
    else:
        elements = substitute(prod(end.repeats), graph.header.hints)
    return dtypes.size_in_bytes(end.dtype, elements) if isinstance(elements, int) else None
