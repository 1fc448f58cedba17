"""Try a graph at another size."""

from passes._support.errors import PipelineError
from passes._support.wording import listed, shape_text
from passes.engine import Declined, Pass, Rewriter, named_node, option
from passes.ir import UNKNOWN_DIM, UNKNOWN_RANK, Constant, Graph, Node
from passes.ir.tensors import MAX_DIM, MAX_RANK
from passes.ops.structure import FED_OPS
from passes.transforms.operators._descriptions import reshape_outputs, stored_text
from passes.transforms.operators._trust import mark_resized


class SetInputShape(Pass):
    """Gives a node without producers a new origin shape. The original has no such pass.

    The node and its consumers keep their formats and recompute their stored shapes.
    Follow it with infer-shape to carry the change through the graph.
    """

    only_shapes = True

    input: str = option("the name of a node without producers")
    shape: tuple[int, ...] = option(
        "its new origin shape; -1 is an unknown dim, and -2 alone an unknown rank"
    )

    def run(self, edit: Rewriter) -> None:
        node = self._input_node(edit.graph)
        edit.visit(node)
        self._check(node, edit)
        old = node.tensors[0]
        if not reshape_outputs(node, {0: (self.shape, old.dtype)}, edit, self.corrected):
            edit.decline(node, Declined(f"its origin shape is {shape_text(self.shape)} already"))
            return
        mark_resized(edit)
        value = node.attrs.get("value")
        if isinstance(value, Constant) and value.fetch:
            edit.report("warning", node, f"Its value still has the shape {shape_text(value.shape)}.")
        edit.explain(node, "the origin shape is set, and the stored shape follows from it")
        edit.step(
            f"Set the shape of {node.name} to {shape_text(self.shape)}",
            f"It was {shape_text(old.model_shape)}, and is now stored as "
            f"{stored_text(edit.graph.node(node).tensors[0])}. Its consumers keep their formats.",
        )

    def _input_node(self, graph: Graph) -> Node:
        try:
            return named_node(graph, self.input)
        except PipelineError as error:
            inputs = [node.name for node in graph.nodes_in() if node.op in FED_OPS]
            hint = f" The graph starts from {listed(inputs)}." if inputs else ""
            raise PipelineError(f"{error}{hint}") from None

    def _check(self, node: Node, edit: Rewriter) -> None:
        if len(self.shape) > MAX_RANK:
            raise PipelineError(f"A shape may have up to {MAX_RANK} dims, not {len(self.shape):,}.")
        if max(self.shape, default=0) > MAX_DIM:
            raise PipelineError(f"A dim may be up to {MAX_DIM:,}.")
        if self.shape != UNKNOWN_RANK and any(dim < UNKNOWN_DIM for dim in self.shape):
            raise PipelineError(
                f"Bad shape {shape_text(self.shape)}: an unknown dim is -1, and an unknown rank is -2 alone."
            )
        if producers := edit.graph.producers(node):
            raise PipelineError(f"{node.name} is no input: its shape follows from {producers[0].name}.")
        if not node.outputs:
            raise PipelineError(f"{node.name} has no output whose shape could be set.")
