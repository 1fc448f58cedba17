"""What a lesson can ask the engine, as in ``stride of load along z0``. A query is looked up, never run."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import passes
from passes import Expr, Graph, Node, NodeChange, Tensor, View, did_you_mean, formats
from passes._support.wording import count
from workbench.lessons.answers import ExpectedAnswer
from workbench.wording import symbol_names

_QUERY = re.compile(
    r"(?P<fact>.+?)(?: of (?P<subject>.+?)(?: output (?P<output>\d{1,6}))?(?: along (?P<axis>\S+))?)?"
)


@dataclass(frozen=True)
class QueryContext:
    """What a query is put to: the After side, and how it came about."""

    graph: Graph
    changes: Collection[NodeChange]
    findings: Sequence[passes.Finding]


@dataclass(frozen=True)
class Query:
    fact: str
    subject: str = ""
    output: int = 0
    axis: str = ""

    def answer(self, context: QueryContext) -> ExpectedAnswer:
        found = self._look_up(context)
        if self.fact in _SPELLINGS:
            return replace(found, spelling=_SPELLINGS[self.fact], what=self.fact)
        if self.fact in _OF_NODE_NAMES:
            nodes = (*context.graph.nodes, *(each.node for each in context.changes))
            return replace(found, known=frozenset(node.name for node in nodes), what="node")
        if self.fact == "axes" and context.graph.axes:
            return replace(found, known=frozenset(axis.name for axis in context.graph.axes), what="axis")
        if self.fact == "axes":
            return replace(found, spelling=str.casefold, what="axis")
        return replace(found, known=_symbols(context.graph))

    def _look_up(self, context: QueryContext) -> ExpectedAnswer:
        graph = context.graph
        if self.fact in _OF_THE_STEP:
            return _OF_THE_STEP[self.fact](context)
        if self.fact == "size":
            index = _index(self.subject, [axis.name for axis in graph.axes])
            return _one(graph.axes[index].size)
        node = graph.node(self.subject)
        if self.fact in _OF_A_NODE:
            return _OF_A_NODE[self.fact](graph, node)
        if self.output >= len(node.outputs):
            raise passes.Error(f"{node.name} has {count(len(node.outputs), 'output')}, counted from 0.")
        output = node.outputs[self.output]
        facts = _of_view(graph, output) if isinstance(output, View) else _of_tensor(output)
        if (found := facts.get(_ALONG.get(self.fact, self.fact))) is None:
            raise passes.Error(f"{node.name} has no {self.fact} here.")
        if not self.axis:
            return found
        if (index := _index(self.axis, [str(each) for each in facts["axes"].items])) >= len(found.items):
            raise passes.Error(f"{node.name} has no {self.fact} along {self.axis}.")
        return _one(found.items[index])


def parse_query(text: str) -> Query:
    match = _QUERY.fullmatch(text)
    fact = match["fact"].lower() if match else ""
    if match is None or fact not in FACTS:
        hint = did_you_mean(fact, FACTS) or f" It knows {', '.join(FACTS)}."
        raise passes.Error(f"The answer is looked up in the engine, which has no fact {fact!r}.{hint}")
    if (fact in _OF_THE_STEP) == bool(match["subject"]) or (fact in _ALONG) != bool(match["axis"]):
        subject = "" if fact in _OF_THE_STEP else " of AXIS" if fact == "size" else " of NODE"
        raise passes.Error(f"Write this as '{fact}{subject}{' along AXIS' if fact in _ALONG else ''}'.")
    return Query(fact, match["subject"] or "", int(match["output"] or 0), match["axis"] or "")


def _one(item: Expr | str) -> ExpectedAnswer:
    return ExpectedAnswer((item,), is_list=False)


def _names(names: Iterable[str]) -> ExpectedAnswer:
    return ExpectedAnswer(tuple(sorted(set(names))), is_ordered=False)


def _symbols(graph: Graph) -> frozenset[str]:
    values = [axis.size for axis in graph.axes]
    for output in (each for node in graph.nodes for each in node.outputs):
        if isinstance(output, View):
            values += [*output.repeats, *output.strides]
        else:
            values += [*(output.symbolic_shape or ()), *(output.symbolic_value or ())]
    return frozenset().union(*map(symbol_names, values))


def _index(axis: str, names: list[str]) -> int:
    if axis not in names:
        raise passes.Error(
            f"There is no axis {axis!r} among [{', '.join(names)}].{did_you_mean(axis, names)}"
        )
    return names.index(axis)


def _of_view(graph: Graph, view: View) -> dict[str, ExpectedAnswer]:
    names = dict(enumerate(axis.name for axis in graph.axes))
    return {
        "dtype": _one(view.dtype),
        "axes": ExpectedAnswer(tuple(names.get(axis, "?") for axis in view.axes)),
        "repeats": ExpectedAnswer(view.repeats),
        "strides": ExpectedAnswer(view.strides),
    }


def _of_tensor(tensor: Tensor) -> dict[str, ExpectedAnswer]:
    axes = formats.stored_axes(tensor)
    facts = {
        "dtype": _one(tensor.dtype),
        "axes": ExpectedAnswer(tuple(axis.name for axis in axes)),
        "shape": ExpectedAnswer(tensor.model_shape),
        "stored shape": ExpectedAnswer(tensor.shape),
        "format": _one(tensor.format),
    }
    if all(axis.stride is not None for axis in axes):
        facts["strides"] = ExpectedAnswer(tuple(axis.stride for axis in axes))
    if tensor.symbolic_shape is not None:
        facts["symbolic shape"] = ExpectedAnswer(tensor.symbolic_shape)
    if tensor.symbolic_value is not None:
        facts["symbolic value"] = ExpectedAnswer(tensor.symbolic_value, is_list=tensor.symbolic_shape != ())
    return facts


_OF_THE_STEP: dict[str, Callable[[QueryContext], ExpectedAnswer]] = {
    "node count": lambda context: _one(len(context.graph)),
    "added nodes": lambda context: _names(each.node.name for each in context.changes if each.before is None),
    "removed nodes": lambda context: _names(each.node.name for each in context.changes if each.after is None),
    "faulty nodes": lambda context: _names(
        each.node for each in context.findings if each.severity == "error" and each.node
    ),
}
_OF_A_NODE: dict[str, Callable[[Graph, Node], ExpectedAnswer]] = {
    "op": lambda graph, node: _one(node.op),
    "inputs": lambda graph, node: ExpectedAnswer(
        tuple(graph.node(port.node).name for _, port in node.connected())
    ),
}
_OF_NODE_NAMES = ("inputs", "added nodes", "removed nodes", "faulty nodes")
_SPELLINGS: dict[str, Callable[[str], str]] = {
    "op": str.casefold,
    "format": formats.parse_name,
    "dtype": lambda text: formats.stored_tensor("ND", (), "ND", text).dtype,
}
_ALONG = {"repeat": "repeats", "stride": "strides"}
_OF_AN_OUTPUT = (
    "dtype", "axes", "repeats", "strides", "shape", "stored shape", "format",
    "symbolic shape", "symbolic value",
)  # fmt: skip
FACTS = (*_OF_AN_OUTPUT, *_ALONG, *_OF_A_NODE, "size", *_OF_THE_STEP)
