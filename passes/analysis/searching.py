"""Finding nodes by name, op, format, dtype or shape."""

from collections.abc import Callable, Iterable

from passes._support.cancelling import with_checkpoints
from passes.analysis.provenance import file_op, scoped_name
from passes.ir import Graph, Node, Tensor, View, dtypes, is_known
from passes.ir.expressions import symbols_in

_EXACT, _PREFIX, _INSIDE = range(3)
_Term = Callable[[Node], int | None]
"""Ranks a node: the lower the better, and None if it does not match."""


def search(graph: Graph, query: str) -> list[Node]:
    """The nodes that match every word of the query, best first, and otherwise in list order.

    A word is looked for in names, ops, formats, dtypes and tensor names, without regard to case.
    ``name:``, ``op:``, ``format:``, ``dtype:``, ``tensor:``, ``shape:`` or ``attr:`` before it says where
    to look. ``dynamic`` finds the nodes with a size that is not a number.
    """
    terms = [_term(word, graph) for word in _words(query)]
    ranked = []
    for node in with_checkpoints(graph.nodes) if terms else ():
        ranks = [rank for term in terms if (rank := term(node)) is not None]
        if len(ranks) == len(terms):
            ranked.append((sum(ranks), node))
    return [node for _, node in sorted(ranked, key=lambda each: each[0])]


def is_dynamic(output: Tensor | View) -> bool:
    if isinstance(output, View):
        return any(map(symbols_in, output.repeats))
    return not is_known(output.shape)


def _words(query: str) -> list[str]:
    """``op: Cast`` and ``shape:[8, 16]`` are one word each."""
    words: list[str] = []
    for word in query.casefold().split():
        if words and _is_unfinished(words[-1]):
            words[-1] += word
        else:
            words.append(word)
    return words


def _is_unfinished(word: str) -> bool:
    field, colon, rest = word.partition(":")
    return bool(colon) and field in _FIELDS and (not rest or rest.endswith(","))


def _term(word: str, graph: Graph) -> _Term:
    if word == "dynamic":
        return lambda node: _EXACT if any(map(is_dynamic, _ports(node))) else None
    field, _, wanted = word.partition(":")
    if field not in _FIELDS or not wanted:
        return lambda node: _rank_anywhere(word, node)
    texts = _FIELDS[field]
    wanted = wanted.strip("[]") if field == "shape" else wanted
    # op:Conv2D should not find Conv2DTranspose too, but op:Conv should find both.
    is_whole = field != "name" and any(_rank(wanted, texts(node)) == _EXACT for node in graph.nodes)
    worst = _EXACT if is_whole or field == "shape" else _INSIDE
    return lambda node: rank if (rank := _rank(wanted, texts(node))) is not None and rank <= worst else None


def _rank_anywhere(word: str, node: Node) -> int | None:
    ranks = (_rank(word, _FIELDS[field](node)) for field in _UNASKED)
    return min(
        (rank * len(_UNASKED) + order for order, rank in enumerate(ranks) if rank is not None), default=None
    )


def _rank(word: str, texts: Iterable[str]) -> int | None:
    found = [folded for text in texts if word in (folded := text.casefold())]
    if not found:
        return None
    return _EXACT if word in found else _PREFIX if any(text.startswith(word) for text in found) else _INSIDE


def _ports(node: Node) -> list[Tensor | View]:
    return [*node.outputs, *(each.tensor for each in node.inputs if each.source and each.tensor)]


def _tensors(node: Node) -> list[Tensor]:
    return [each for each in _ports(node) if isinstance(each, Tensor)]


def _dtype_spellings(node: Node) -> list[str]:
    return [
        spelling
        for name in {each.dtype for each in _ports(node)}
        for spelling in (name, dtypes.short_name(name), dtypes.describe(name).compiler_name)
    ]


_FIELDS: dict[str, Callable[[Node], Iterable[str]]] = {
    "name": lambda node: [node.name, scoped_name(node)],
    "op": lambda node: [node.op, file_op(node)],
    "tensor": lambda node: [each.name for each in node.outputs if isinstance(each, Tensor)],
    "format": lambda node: {each.format for each in _tensors(node)},
    "dtype": _dtype_spellings,
    "shape": lambda node: [",".join(map(str, each.shape)) for each in _tensors(node)],
    "attr": lambda node: node.attrs,
}
_UNASKED = ("name", "op", "tensor", "format", "dtype")
"""Where a bare word is looked for, best first."""
