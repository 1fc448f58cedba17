"""Symbolic shape inference."""

from collections.abc import Mapping, Sequence

from passes._support.errors import PipelineError
from passes.engine import Declined, Pass, PassFailed, Rewriter, option
from passes.ir import ROOT
from passes.ir.tensors import MAX_RANK
from passes.ops.symbolic import Answerer
from passes.transforms.operators._named_numbers import named_numbers, require_known
from passes.transforms.operators._vocabulary import came_from_onnx
from passes.transforms.operators.infer_symbolic.inference import infer_symbols
from passes.transforms.operators.infer_symbolic.inputs import GraphInput, data_nodes, graph_inputs
from passes.transforms.operators.infer_symbolic.steps import Steps


class InferSymbolic(Pass):
    """Gives each unknown dim of an input a symbol, and every other tensor a shape in those symbols.

    Small tensors also get a symbolic value, so that arithmetic on shapes can reach ops such as Reshape.
    Each node is offered to its op's kernel (shape and value), then to its shape rule (shape only), and
    last takes its static shape. A question about symbols is decided on their hints, which are sample
    sizes, and the answer is recorded as a guard: the result holds only for inputs that meet the guards.
    """

    only_shapes = True
    faults = (
        "The ExpandDims kernel adds the rank, not rank + 1, to a negative axis: [3] and -1 give [1, 3]. "
        "At the lowest axis it fails.",
        "The StridedSlice kernel stops a backward slice with end_mask before element 0, and applies begin "
        "and end to a new axis.",
        "The ConcatD and ConcatV2D kernels copy a single input without checking the axis.",
        "The ReduceProd kernel and the shape rule of the Reduce ops ignore noop_with_empty_axes, so empty "
        "axes never mean all axes. Graphs that came from ONNX are spared this.",
    )
    departures = (
        "ReduceProd counts a repeated axis once, returns x for empty axes, and takes an empty product as 1.",
        "Gather counts a negative index from the end, where the original reads the wrong memory.",
        "Values are carried through Mul, Cast, Reshape, Concat and others, where the original loses them.",
        "A symbol without a hint gets a default one, which gives way if the graph demands another size.",
        "Subgraphs are entered, without guards. The original stops at them, as carry_values=false does.",
    )

    hints: tuple[str, ...] = option("sample sizes, as in s0=8,s1=128", ())
    ranks: tuple[str, ...] = option("the ranks of inputs whose rank is unknown, as in x=3", ())
    host: tuple[str, ...] = option("the integer inputs that lie on the host, whose elements get symbols", ())
    carry_values: bool = option("false loses values wherever the original does", True)

    def run(self, edit: Rewriter) -> None:
        graph = edit.graph
        ranks, hints = named_numbers("ranks", self.ranks, "x=3"), named_numbers("hints", self.hints, "s0=8")
        require_known("input", [*ranks, *self.host], {node.name: None for node in data_nodes(graph)})
        _check_ranks(ranks)
        inputs = graph_inputs(graph, ranks, self.host)
        require_known("symbol", hints, {name: None for each in inputs for name in each.symbols})
        hints = {**graph.header.hints, **hints}
        _check_hints(hints, inputs)

        answerer = Answerer(self.corrected or came_from_onnx(graph), self.carry_values)
        inference = infer_symbols(graph, inputs, hints, answerer, edit.visit)
        steps = Steps(edit, inference)
        for each in inputs:
            steps.input(each)
        steps.constants()
        for visit in inference.visits:
            steps.node(visit)
        if inference.failure:
            node, cause = inference.failure
            edit.visit(node)
            raise PassFailed(cause, node)
        steps.finish()
        visited = {each.node.id for each in inference.visits}
        for node in graph.nodes:
            if node.scope != ROOT and node.outputs and node.id not in visited:
                edit.decline(
                    node, Declined(f"it is in the subgraph {node.scope}, which inference does not enter")
                )


def _check_ranks(ranks: Mapping[str, int]) -> None:
    for name, rank in ranks.items():
        if not 0 <= rank <= MAX_RANK:
            raise PipelineError(f"The rank of {name} must be from 0 to {MAX_RANK}, not {rank}.")


def _check_hints(hints: Mapping[str, int], inputs: Sequence[GraphInput]) -> None:
    for each in inputs:
        for name in each.dim_symbols:
            if hints.get(name, 0) < 0:
                raise PipelineError(
                    f"{name} is a dim of {each.node.name}, so its hint cannot be {hints[name]}."
                )
        rank = len(each.operand.shape or ()) if each.operand else None
        if each.rank_symbol and hints.get(each.rank_symbol, rank) != rank:
            raise PipelineError(
                f"{each.rank_symbol} is the rank of {each.node.name}; the option ranks sets it."
            )
