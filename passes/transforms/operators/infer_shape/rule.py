"""Shape inference, with the original's catch and update around each rule."""

from passes import ops
from passes._support.wording import count, shape_text
from passes.engine import Applied, Declined, NodePass, Outcome, Rewriter
from passes.formats.names import is_plain, keeps_order
from passes.ir import UNKNOWN_RANK, Array, Constant, Graph, Node, Tensor, is_known
from passes.ir.dtypes import UNDEFINED
from passes.ir.records import updated
from passes.ops.constants import small_array
from passes.ops.stored import acts_on_stored
from passes.ops.structure import FUSED
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._descriptions import Describer, hand_over, reshape_outputs, stored_text
from passes.transforms.operators._trust import is_resized, shape_of
from passes.transforms.operators.infer_shape.catch_update import CatchUpdate
from passes.transforms.operators.infer_shape.completion import completed, derives
from passes.transforms.operators.infer_shape.findings import refuse_invalid, report_defaults, report_obstacle
from passes.transforms.operators.infer_shape.subgraphs import flow_through_subgraphs

SHAPE_LOCKED = "_out_shape_locked"


class InferShape(NodePass):
    """Works out each node's output shapes and dtypes from its inputs.

    A shape rule knows only origin formats, so each node goes through three phases. Catch puts its
    descriptions into origin terms, infer applies the rule, and update restores the storage formats and
    recomputes the stored shapes. An output that changed then hands its origin shape and dtype to its
    consumers, which keep their formats. A node with no rule, or whose rule lacks a value or an
    attribute, keeps its shapes.

    A rule sees one node, so it cannot follow a dim through Shape and Concat to a Reshape. In an ONNX model,
    and with corrected=true, such dims are derived from the graph's inputs. What is still open then keeps the
    size that an ONNX file declares, unless an input has been resized.
    """

    only_shapes = True
    faults = (
        "An unknown rank in a blocked format is corrupted: NCHW [-2] as NC1HWC0 becomes [-2,1,1,1,16].",
        read_in_source(
            "A shape that cannot be converted keeps its dims, under the name of the storage format."
        ),
        "Dims that a format has no place for vanish, and an unknown dim can turn into a known one.",
        "A tensor that is stored as ND and has a lettered origin comes out in that origin's format.",
        "An input whose origin shape was never set becomes a scalar.",
    )
    departures = (
        "The shape rules are this project's own; the original's come from a separate operator package.",
        "Only an output that changed is handed to its consumers.",
    )

    def rewrite(self, node: Node, edit: Rewriter) -> Outcome:
        if node.attrs.get(SHAPE_LOCKED):
            return Declined(f"its output shapes are locked by the attribute {SHAPE_LOCKED}")
        if node.subgraphs:
            return flow_through_subgraphs(node, edit, self.corrected)
        if not node.outputs or node.op == "NetOutput":
            return Declined("it produces nothing")
        if not any(node.connected()):
            return self._describe_constant(node, edit)
        wrapper = CatchUpdate(Describer(edit, node, self.corrected))
        try:
            caught = _catch(wrapper, node, edit)
            self._infer(caught, node, edit)
        except ops.Unsupported as why:
            report_obstacle(node, str(why), edit)
            return Declined(f"it keeps its shapes: {why}", met=1)
        except ops.Invalid as why:
            wrapper.report_lost_shapes()
            return refuse_invalid(node, str(why), edit, self.corrected)
        wrapper.report_lost_shapes()
        self._update(wrapper, node, edit)
        return _outcome(node, edit.graph.node(node))

    def _infer(self, caught: Node, stored: Node, edit: Rewriter) -> None:
        results = _by_rule(caught, stored, edit)
        found = [completed(stored, at, each, edit, self.corrected) for at, each in enumerate(results)]
        is_outdated = is_resized(edit.graph) and derives(edit, self.corrected)
        if _is_static(stored) and not is_outdated and not all(is_known(shape) for shape, _ in found):
            raise ops.Unsupported("the value of an input that decides them is not known")
        outputs = [
            updated(tensor, shape=shape, dtype=dtype)
            for tensor, (shape, dtype) in zip(caught.tensors, found, strict=True)
        ]
        edit.update(caught, outputs=outputs)
        edit.explain(caught, f"the shape rule of {caught.op}")
        given = ", ".join(shape_text(tensor.shape) for source, tensor in caught.inputs if source and tensor)
        ruled, whole = (
            ", ".join(map(shape_text, each)) for each in (map(shape_of, results), (s for s, _ in found))
        )
        more = "" if ruled == whole else f" What is known from elsewhere in the graph makes that {whole}."
        edit.phase("Infer", f"From {given}, the rule of {caught.op} gives {ruled}.{more}")

    def _describe_constant(self, node: Node, edit: Rewriter) -> Outcome:
        value, tensor = node.attrs.get("value"), node.tensors[0]
        is_described = tensor.model_shape != UNKNOWN_RANK and tensor.dtype != UNDEFINED
        if is_described or not isinstance(value, Constant) or not _is_as_written(tensor):
            return Declined("it has no input to infer from")
        reshape_outputs(node, {0: (value.shape, value.dtype)}, edit, self.corrected)
        return Applied(
            f"Infer the shape of {node.name}", f"Its value is {value.dtype} {shape_text(value.shape)}."
        )

    def _update(self, wrapper: CatchUpdate, node: Node, edit: Rewriter) -> None:
        wrapper.update()
        handed = hand_over(node, edit, self.corrected)
        if handed and node.op == "NextIteration":
            edit.revisit(*edit.graph.consumers(node))
        edit.explain(node, "the stored shapes follow from the origin shapes: expand, then convert")
        outputs = ", ".join(map(stored_text, edit.graph.node(node).tensors))
        passed_on = f" The new origin goes to {count(handed, 'consumer')}." if handed else ""
        edit.phase("Update", f"The storage formats come back, and the result is {outputs}.{passed_on}")


def _by_rule(caught: Node, stored: Node, edit: Rewriter) -> list[ops.Operand]:
    if caught.attrs.get(FUSED):
        raise ops.Unsupported(f"it stands for several fused ops, of which {caught.op} is only one")
    # The permutation of a Transpose between stored formats would be misread in origin terms.
    node = stored if acts_on_stored(stored) else caught
    values = _constant_values(stored, edit.graph)
    results = ops.infer(node, values)
    report_defaults(node, values, results, edit)
    return results


def _is_static(node: Node) -> bool:
    tensors = (*node.tensors, *(tensor for source, tensor in node.inputs if source and tensor))
    return all(is_known(each.shape + each.model_shape) for each in tensors)


def _constant_values(node: Node, graph: Graph) -> list[Array | None]:
    return [
        small_array(ops.constant_of(graph, node, index)) if tensor and _is_as_written(tensor) else None
        for index, (_, tensor) in enumerate(node.inputs)
    ]


def _is_as_written(tensor: Tensor) -> bool:
    return is_plain(tensor.format) and keeps_order(tensor)


def _catch(wrapper: CatchUpdate, node: Node, edit: Rewriter) -> Node:
    caught = wrapper.caught()
    edit.update(node, inputs=caught.inputs, outputs=caught.outputs)
    if caught == node:
        edit.phase("Catch", "Every tensor is stored as its origin says, so there is nothing to set aside.")
        return caught
    edit.explain(node, "put into origin terms for the rule")
    edit.phase(
        "Catch",
        "The storage formats are set aside. Inputs take their origin format and shape; "
        "outputs take only the format, since the rule is about to write their shape.",
    )
    return caught


def _outcome(before: Node, after: Node) -> Outcome:
    if after == before:
        return Declined(f"the rule confirms {', '.join(map(stored_text, after.tensors))}", met=2)
    changes = [
        _change(old, new) for old, new in zip(before.tensors, after.tensors, strict=True) if old != new
    ]
    return Applied(
        f"Infer the shape of {before.name}",
        " ".join(changes) or "Its outputs stay, but catch and update rewrite an input's description.",
    )


def _change(old: Tensor, new: Tensor) -> str:
    dtype = "" if old.dtype == new.dtype else f" {new.dtype}"
    stored = (
        "" if (new.shape, new.format) == (new.model_shape, old.format) else f", stored as {stored_text(new)}"
    )
    if old.model_shape in (UNKNOWN_RANK, new.model_shape):
        return f"The result is{dtype} {shape_text(new.model_shape)}{stored}."
    return f"{shape_text(old.model_shape)} becomes{dtype} {shape_text(new.model_shape)}{stored}."
