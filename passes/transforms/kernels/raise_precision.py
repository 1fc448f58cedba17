from dataclasses import replace

from passes._support.wording import count, listed
from passes.engine import Declined, Pass, Rewriter, option
from passes.ir import Graph, Node, View
from passes.ir.order import topological
from passes.ir.tensors import dense_strides
from passes.ops.kernel import compute_type

_NARROW = ("float16", "bfloat16")
_FLOATS = (*_NARROW, "float32")
_IN_MEMORY = ("Data", "ScalarData", "Load", "Store", "Output", "Workspace")


class RaisePrecision(Pass):
    """Makes a kernel compute in float32 what it computed in float16 or bfloat16. This changes values.

    Every Cast among those three dtypes goes. A Cast to float32 follows each 16-bit Load, and a Cast back
    precedes each 16-bit Store. So no value in between is rounded to 16 bits, even where the model asked for
    it.
    """

    level = "kernel"
    approximates = 2**-7
    """One step of bfloat16, whose rounding the pass may take away."""

    blacklist: tuple[str, ...] = option("kernel ops that are no reason to raise it, or all", ())

    def run(self, edit: Rewriter) -> None:
        graph = edit.graph
        rounding = [node for node in graph.nodes if _rounds(graph, node)]
        if obstacle := self._obstacle(graph, rounding):
            for node in rounding or graph.nodes[:1]:
                edit.decline(node, Declined(obstacle))
            return
        for node in topological(graph):
            if (
                node.op == "Cast"
                and node.views[0].dtype in _FLOATS
                and _input_dtypes(graph, node) <= set(_FLOATS)
            ):
                edit.replace_uses(node, edit.graph.producer(node) or node)
                edit.remove(node)
            elif node.views and node.views[0].dtype in _NARROW:
                _raise(edit, edit.graph.node(node))
        edit.step(
            f"Compute {count(len(rounding), 'node')} in float32",
            f"{listed([node.op for node in rounding])} worked in 16 bits. Now only the Stores round, so the "
            "results may differ in their last digits.",
        )

    def _obstacle(self, graph: Graph, rounding: list[Node]) -> str:
        if not rounding:
            return "nothing in the kernel is computed in float16 or bfloat16"
        for node in graph.nodes:
            if (
                compute_type(node.op) in ("concat", "split", "gather", "cube", None)
                or node.op == "ScalarData"
            ):
                return f"a kernel with a {node.op} is left alone"
        spared = (
            node.op not in ("Sum", "Mean", "Prod") and {node.op, "all"} & set(self.blacklist)
            for node in rounding
        )
        return "every op that works in 16 bits is on the blacklist" if all(spared) else ""


def _input_dtypes(graph: Graph, node: Node) -> set[str]:
    return {view.dtype for _, source in node.connected() if (view := graph.output(source))}


def _rounds(graph: Graph, node: Node) -> bool:
    """Whether it computes in 16 bits, or rounds to them a value that is not just stored."""
    if compute_type(node.op) not in ("elementwise", "reduce") or not node.views:
        return False
    if node.op == "Cast":
        return node.views[0].dtype in _NARROW and any(each.op != "Store" for each in graph.consumers(node))
    return not {node.views[0].dtype, *_input_dtypes(graph, node)}.isdisjoint(_NARROW)


def _raise(edit: Rewriter, node: Node) -> None:
    view = node.views[0]
    if node.op == "Load":
        uses, cast = edit.graph.uses(node), _cast(edit, node, node, "float32")
        for use in uses:
            edit.connect(cast, use.node, use.input)
    elif node.op == "Store" and (source := edit.graph.producer(node)):
        edit.connect(_cast(edit, source, node, view.dtype), node)
    elif node.op not in _IN_MEMORY:
        edit.set_output(node, 0, replace(view, dtype="float32"))


def _cast(edit: Rewriter, source: Node, like: Node, dtype: str) -> Node:
    view = like.views[0]
    output = View(dtype, view.axes, view.repeats, dense_strides(view.repeats))
    name = edit.free_name(f"{like.name}_Cast")
    return edit.add(
        name, "Cast", [source], [output], after=source, schedule=like.schedule, fields=like.fields
    )
