from collections import defaultdict

from passes._support.wording import count
from passes.engine import Pass, Rewriter, option
from passes.ir import Constant, Node
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import replacement_shape
from passes.transforms.operators._deletion import absorb
from passes.transforms.operators._reporting import several


class MergeConstants(Pass):
    """Merges small constants that hold the same bytes, so that cse can merge the nodes that read them.

    An exporter writes the axis 0 anew for every node that needs it. The original has no such pass.
    """

    max_elements: int = option("the most elements that a constant may have to be compared", 64)

    def run(self, edit: Rewriter) -> None:
        twins: dict[object, list[Node]] = defaultdict(list)
        for node in edit.graph.nodes:
            if key := self._key(node, edit):
                twins[key].append(node)
        for first, *others in twins.values():
            edit.visit(first)
            for other in others:
                absorb(edit, first, other)
            edit.step(
                f"Merge {count(len(others), 'constant')} into {first.name}",
                f"{several([first, *others])} hold the same bytes.",
            )

    def _key(self, node: Node, edit: Rewriter) -> object:
        value = node.attrs.get("value")
        if node.op not in CONSTANT_OPS or not isinstance(value, Constant) or value.size > self.max_elements:
            return None
        is_result = any(each.op == "NetOutput" for each in edit.graph.consumers(node))
        if is_result or node.control_inputs or replacement_shape(edit.graph, node) is not None:
            return None
        array, tensor = value.array(), node.tensors[0]
        if array is None or array.dtype == object:
            return None
        layout = tensor.format, tensor.origin_format, tensor.model_shape
        return node.scope, value.dtype, value.shape, layout, array.tobytes()
