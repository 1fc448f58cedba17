from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby

from passes._support.wording import listed
from passes.engine import Declined, Pass, Rewriter, option
from passes.ir import ROOT, Graph, Node, NodeId, Port
from passes.ir.expressions import to_text
from passes.ir.node import Replaced
from passes.ir.origins import ORIGINAL_NAMES, ORIGINAL_TYPES
from passes.ops.constants import CONSTANT_OPS
from passes.ops.kernel.nested import ACCESS, SYMBOLS, exact_shape, symbols_shown_by, symbols_text
from passes.transforms.autofuse import kernel_nodes
from passes.transforms.autofuse.formulas import Access, LoopNest, Stored
from passes.transforms.autofuse.kernel_graphs import build_kernel
from passes.transforms.autofuse.lowering.operators import Formula
from passes.transforms.autofuse.lowering.realization import OPTIONAL_KINDS, Limits, Plan
from passes.transforms.autofuse.lowering.wording import load_text
from passes.transforms.operators._deletion import copy_control_successors, remove_unread
from passes.transforms.operators._vocabulary import STREAM_LABEL

_INHERITED_ATTRIBUTES = (STREAM_LABEL, "_op_vectorcore_num", "_disable_lifting")


class LowerToKernels(Pass):
    """Turns elementwise ops, broadcasts and size-1 reshapes into AscBackend nodes that hold kernels.

    Each operator gets a formula for one element of its result, which its reader copies. A value is stored
    instead, and becomes a kernel, if several edges read it, if its reader stays an operator, or if the
    formula grows too large. A Load's strides are its index multiplied by the strides of the tensor that it
    reads. Shapes must be static or symbolic. Reduces, slices and transposes are lowered only on request.
    """

    departures = (
        "A slice read from ONNX may start at a symbolic position, such as 2 before the end of a dynamic dim.",
        "Concat, Split, Gather, MatMul and Conv2D are never lowered, and nor are the nodes of subgraphs.",
        "An operator whose tensors are stored in a blocked format stays. The original runs before there "
        "are any.",
        "Exp heeds base, scale and shift, and numbers from attributes keep all their digits.",
        "A constant that is no longer read is removed, where the original ties it to the kernel by a "
        "control edge.",
        "A kernel that needs a symbol which none of its inputs shows takes a tensor that shows it as a "
        "further input.",
    )

    reduce: bool = option("lower ReduceSum, ReduceMean, ReduceMax, ReduceMin and ReduceProd", False)
    slice: bool = option("lower Slice and StridedSlice", False)
    transpose: bool = option("lower Transpose", False)
    max_fusion_size: int = option("the most ops in one formula", 64)
    recomputation_threshold: int = option("how many edges may read a value that is not stored", 1)

    def run(self, edit: Rewriter) -> None:
        graph = edit.graph
        kinds = [kind for kind in OPTIONAL_KINDS if getattr(self, kind)]
        plan = Plan(graph, Limits(kinds, self.max_fusion_size, self.recomputation_threshold))
        lowering = _Lowering(edit, plan)
        for node in plan.order:
            if node.id in plan.stored:
                edit.visit(node)
                lowering.replace(node)
            lowering.note_symbols(node)
        for node in edit.graph.nodes:
            if node.id in graph and any(node.connected()) and node.outputs and node.kernel is None:
                unused = (
                    "no stored value is computed from it" if node.scope == ROOT else "it is in a subgraph"
                )
                edit.decline(node, plan.refusals.get(node.id) or Declined(unused))


class _Lowering:
    """Carries out a plan, which speaks of the graph as it was at the start."""

    def __init__(self, edit: Rewriter, plan: Plan) -> None:
        self._edit = edit
        self._plan = plan
        self._start: Graph = edit.graph
        self._positions = {node.id: at for at, node in enumerate(plan.order)}
        self._number = kernel_nodes.next_number(edit.graph)
        self._kernels: dict[NodeId, Port] = {}
        """What has taken the place of each stored value."""
        self._shown_at: dict[str, Port] = {}

    def note_symbols(self, node: Node) -> None:
        if node.id not in self._plan.formulas:
            for output, tensor in enumerate(node.tensors):
                for name in symbols_shown_by(tensor):
                    self._shown_at.setdefault(name, node.port(output))

    def replace(self, root: Node) -> None:
        edit, formula = self._edit, self._plan.formulas[root.id]
        operators = sorted(formula.operators.values(), key=lambda each: self._positions[each.id])
        axes = tuple(axis for axis in range(len(formula.sizes)) if axis not in formula.term.folded)
        nest = LoopNest(formula.sizes, (Stored(formula.term, axes),))
        used = set(nest.sources())
        loaded = list(dict.fromkeys(at for each in operators for _, at in each.connected() if at in used))
        kernel = build_kernel(
            f"{root.name}_out0_graph", nest, loaded, explain=partial(self._access_text, nest)
        )
        kind = _kind(formula)
        runs = ((op, len(list(run))) for op, run in groupby(each.op for each in operators))
        name = kernel_nodes.kernel_node_name(
            f"{'pointwise' if kind == 'transpose' else kind}_{self._number}", runs
        )
        self._number += 1
        ports = [self._kernels.get(each.node, each) for each in loaded]
        constants = self._unloaded_constants(operators, loaded)
        held = edit.add(
            edit.free_name(name),
            kernel_nodes.KERNEL_OP,
            kernel_nodes.kernel_inputs(edit.graph, ports, kernel, root.tensors, self._shown_at),
            [replace(root.tensors[0], attrs={**root.tensors[0].attrs, **_origin_of_output(root)})],
            {
                **{
                    key: each.attrs[key]
                    for each in operators
                    for key in _INHERITED_ATTRIBUTES
                    if key in each.attrs
                },
                **_origins(operators),
                kernel_nodes.KINDS: (kind,),
                kernel_nodes.PART_SIZES: (len(kernel),),
            },
            after=root,
            control_inputs=edit.graph.node(root).control_inputs,
            kernel=kernel,
            replaced=Replaced((*constants, *operators), tuple(loaded)),
        )
        edit.update_attrs(held, **{SYMBOLS: symbols_text(held)})
        self._kernels[root.id] = held.port()
        edit.replace_uses(root, held)
        copy_control_successors(edit, root, held)
        sources = edit.graph.producers(root)
        edit.remove(root)
        remove_unread(edit, sources)
        edit.explain(held, f"lowered from {listed([each.name for each in operators])}")
        edit.step(f"Lower {listed([each.op for each in operators])} to a kernel", self._reason(root, kernel))

    def _unloaded_constants(self, operators: Iterable[Node], loaded: list[Port]) -> list[Node]:
        sources = (source for each in operators for _, source in each.connected() if source not in loaded)
        producers = map(self._start.node, dict.fromkeys(source.node for source in sources))
        return [each for each in producers if each.op in CONSTANT_OPS and not each.control_inputs]

    def _access_text(self, nest: LoopNest, access: Access) -> str:
        shape = exact_shape(kernel_nodes.tensor_at(self._start, access.source)) or ()
        return load_text(self._start.node(access.source.node).name, shape, access, nest.sizes)

    def _reason(self, root: Node, kernel: Graph) -> str:
        axes = ", ".join(f"{axis.name} = {to_text(axis.size)}" for axis in kernel.axes)
        why = f"{root.name} is stored because {self._plan.stored[root.id]}. The axes are {axes}."
        return " ".join((why, *(node.fields[ACCESS] for node in kernel.nodes if node.op == "Load")))


def _kind(formula: Formula) -> str:
    if formula.term.folded:
        return "reduce"
    if formula.kinds == {"reshape"}:
        return "reshape"
    return next((kind for kind in ("transpose", "slice") if kind in formula.kinds), "pointwise")


def _origins(operators: list[Node]) -> dict[str, tuple[str, ...]]:
    """An operator that lists origins of its own gives those."""
    names, types = ORIGINAL_NAMES, ORIGINAL_TYPES
    return {
        names: tuple(name for each in operators for name in each.attrs.get(names) or (each.name,)),
        types: tuple(op for each in operators for op in each.attrs.get(types) or (each.op,)),
    }


def _origin_of_output(root: Node) -> dict[str, object]:
    return {"_datadump_origin_name": root.name, "_datadump_origin_output_index": 0}
