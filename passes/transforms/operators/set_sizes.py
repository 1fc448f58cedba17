"""Bind named dims, in all inputs at once."""

from dataclasses import replace

from passes._support.errors import PipelineError
from passes._support.wording import shape_text
from passes.engine import Pass, Rewriter, option
from passes.ir import UNKNOWN_DIM, Expr, Input, Node, Tensor
from passes.ir.expressions import substitute
from passes.ir.tensors import MAX_DIM
from passes.transforms.operators._descriptions import reshape_outputs
from passes.transforms.operators._named_numbers import named_numbers, require_known
from passes.transforms.operators._reporting import several
from passes.transforms.operators._trust import mark_resized
from passes.transforms.operators.infer_symbolic.inputs import graph_inputs


class SetSizes(Pass):
    """Gives named dims a size, in every input that has them. The original has no such pass.

    A dim that its file leaves unnamed has the name that infer-symbolic gives it: s0, s1 and so on.
    Follow it with infer-shape to carry the sizes through the graph.
    """

    only_shapes = True

    sizes: tuple[str, ...] = option("the sizes, as in batch_size=2,sequence_length=9")

    def run(self, edit: Rewriter) -> None:
        sizes = named_numbers("sizes", self.sizes, "batch_size=2")
        inputs = graph_inputs(edit.graph, {}, ())
        require_known("dim", sizes, {name: None for each in inputs for name in each.dim_symbols})
        for name, size in sizes.items():
            if not 0 <= size <= MAX_DIM:
                raise PipelineError(f"The size of {name} must be from 0 to {MAX_DIM:,}, not {size:,}.")
        touched = [each for each in inputs if each.operand and sizes.keys() & each.dim_symbols]
        _forget_symbols(edit)
        for each in touched:
            dims = each.operand.shape or () if each.operand else ()
            self._bind(each.node, tuple(substitute(dim, sizes) for dim in dims), edit)
        mark_resized(edit)
        shapes = (f"{e.node.name} {shape_text(edit.graph.node(e.node).tensors[0].shape)}" for e in touched)
        edit.step(
            f"Set {several(f'{name} = {size}' for name, size in sizes.items())}",
            f"The inputs are now {several(shapes)}.",
        )

    def _bind(self, node: Node, dims: tuple[Expr, ...], edit: Rewriter) -> None:
        shape = tuple(dim if isinstance(dim, int) else UNKNOWN_DIM for dim in dims)
        reshape_outputs(node, {0: (shape, node.tensors[0].dtype)}, edit, self.corrected)
        bound = edit.graph.node(node).tensors[0]
        edit.set_output(node, 0, replace(bound, symbolic_shape=dims if UNKNOWN_DIM in shape else None))
        edit.explain(node, "its named dims take the given sizes")


def _forget_symbols(edit: Rewriter) -> None:
    """What symbolic inference found held under its guards, which the new sizes need not meet."""
    if not (edit.graph.header.hints or edit.graph.header.guards):
        return
    edit.update_header(hints={}, guards=())
    for node in edit.graph.nodes:
        if any(node.connected()):
            inputs = [Input(source, tensor and _plain(tensor)) for source, tensor in node.inputs]
            edit.update(node, inputs=inputs, outputs=list(map(_plain, node.tensors)))


def _plain(tensor: Tensor) -> Tensor:
    return replace(tensor, symbolic_shape=None, symbolic_value=None)
