"""The graph that a script describes, while its statements are still filling it in."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from passes._support.errors import FileError
from passes.ir import UNKNOWN_RANK, Axis, Editor, Graph, Header, Input, Node, Port, Tensor, View, dtypes
from passes.ir.expressions import symbols_in
from passes.ir.order import topological

PORTS = ("x", "x1", "filter", "x2", "x3", "mask", "value", "bias", "offset_w")
"""Every op declares its inputs in this order."""
_RESULT_DTYPES = {
    **dict.fromkeys(("Eq", "Ne", "Gt", "Ge", "Lt", "Le", "LogicalAnd", "LogicalOr"), "uint8"),
    **dict.fromkeys(("Isnan", "IsInf", "IsFinite"), "uint8"),
    "ArgMax": "int64",
}


@dataclass(eq=False)
class DraftGraph:
    name: str
    is_fused: bool = False
    kind: Any = "hint"
    sizes: dict[str, None] = field(default_factory=dict)
    axes: list[Axis] = field(default_factory=list)


@dataclass(eq=False)
class DraftNode:
    name: str
    op: str
    graph: DraftGraph | None
    views: list[View]
    kernel: Graph | None = None
    ports: dict[str, "list[Output]"] = field(default_factory=dict)
    attrs: dict[str, Any] = field(default_factory=dict)
    schedule: tuple[int, ...] = ()


class Output(NamedTuple):
    node: DraftNode
    number: int = 0


def finished(draft: DraftGraph, drafts: list[DraftNode]) -> Graph:
    ids = {each: number for number, each in enumerate(drafts)}
    exprs = [axis.size for axis in draft.axes]
    exprs += [size for each in drafts for view in each.views for size in (*view.repeats, *view.strides)]
    sizes = dict.fromkeys((*draft.sizes, *(name for each in exprs for name in sorted(symbols_in(each)))))
    header = Header(draft.name, "kernel", draft.kind, tuple(draft.axes), tuple(sizes))
    _number_buffers(drafts)
    nodes = (
        Node(
            ids[n],
            n.name,
            n.op,
            _inputs(n, ids),
            tuple(n.views),
            attrs=n.attrs,
            schedule=n.schedule,
            kernel=n.kernel,
        )
        for n in drafts
    )
    graph = _with_dtypes(Graph.of(nodes, header))
    return _as_operators(graph) if draft.is_fused else graph


def _inputs(node: DraftNode, ids: dict[DraftNode, int]) -> tuple[Input, ...]:
    inputs: list[Input] = []
    for port in sorted(node.ports, key=PORTS.index):
        if port[1:].isdigit():
            inputs += [Input(None)] * (int(port[1:]) - 1 - len(inputs))
        for source in node.ports[port]:
            if source.node not in ids:
                raise FileError(f"{node.name} reads {source.node.name}, which is in another graph.")
            inputs.append(Input(Port(ids[source.node], source.number)))
    return tuple(inputs)


def _number_buffers(nodes: list[DraftNode]) -> None:
    """Those without an index get the free ones in order. What the original does with them is not known."""
    for ops in (("Data", "ScalarData"), ("Output",)):
        buffers = [each for each in nodes if each.op in ops]
        taken = {each.attrs.get("index") for each in buffers}
        free = (index for index in range(len(buffers)) if index not in taken)
        for each in buffers:
            if "index" not in each.attrs:
                each.attrs["index"] = next(free)


def _with_dtypes(graph: Graph) -> Graph:
    """A dtype that was left out follows from the op and its inputs. Without any it is float32."""
    edit = Editor(graph)
    for node in topological(graph):
        sources = [
            source for index, source in node.connected() if index or node.op not in ("Select", "Where")
        ]
        sources.sort(key=lambda source: graph.node(source.node).op == "Scalar")
        first = edit.graph.output(sources[0]) if sources else None
        dtype = _RESULT_DTYPES.get(node.op, first.dtype if first else "float32")
        edit.update(
            node, outputs=[replace(v, dtype=dtype) if v.dtype == dtypes.UNDEFINED else v for v in node.views]
        )
    return edit.graph


def _as_operators(graph: Graph) -> Graph:
    """The top level of a fused graph has tensors, of which a script gives only the dtypes."""
    tensors = {
        node.id: tuple(Tensor.plain(each.dtype, UNKNOWN_RANK) for each in node.views) for node in graph.nodes
    }
    nodes = (
        replace(
            node,
            inputs=tuple(Input(at, at and tensors[at.node][at.output]) for at, _ in node.inputs),
            outputs=tensors[node.id],
            schedule=(),
        )
        for node in graph.nodes
    )
    return Graph.of(nodes, Header(graph.name))
