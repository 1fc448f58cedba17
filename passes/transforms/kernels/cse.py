from collections.abc import Hashable

from passes.engine import Declined, Pass, Rewriter
from passes.ir import Node
from passes.ir.order import topological
from passes.ops.kernel import offset_of
from passes.transforms.kernels.pass_utils import PassUtils

_COMPARED_ATTRIBUTE = {"Load": "offset", "Gather": "axis", "Scalar": "value", "Split": "index"}
_LABELS = {"Scalar": "index", "Split": "gid"}
"""Attributes that only number a node, and have no bearing on its values."""

_Traits = dict[str, Hashable]


class Cse(Pass):
    """Merges the nodes of a kernel that compute the same thing (common subexpression elimination).

    In topological order, a node is merged into an earlier one with the same op, producers (so a+b is not
    b+a), control inputs, loop axis, dtypes and views. Scalars must have the same value, as text. Stores,
    Outputs and the kernel's inputs are never merged.
    """

    level = "kernel"
    faults = (
        "Only a Load's offset, a Gather's axis, a Scalar's value and a Split's index are compared, so nodes "
        "that differ in another attribute, such as the slope of a LeakyRelu, are merged.",
    )

    def run(self, edit: Rewriter) -> None:
        survivors: dict[Hashable, Node] = {}
        siblings: dict[Hashable, Node] = {}
        for each in topological(edit.graph):
            node = edit.graph.node(each)
            if node.op in ("Store", "Output") or not (node.op == "Scalar" or any(node.connected())):
                continue
            edit.visit(node)
            work, traits = (node.op, tuple(each.source for each in node.inputs)), self._traits(node)
            survivor = survivors.setdefault((work, frozenset(traits.items())), node)
            sibling = siblings.setdefault(work, node)
            if survivor is not node:
                self._merge(edit, node, survivor)
            elif sibling is not node:
                differences = " and ".join(_differences(traits, self._traits(sibling)))
                edit.decline(
                    node, Declined(f"it differs from {sibling.name} in {differences}", sibling, met=1)
                )
            else:
                edit.decline(node, Declined(f"no earlier {node.op} has the same inputs"))

    def _traits(self, node: Node) -> _Traits:
        """What must agree besides the op and the producers, by the words for it."""
        attributes = _attributes(node)
        compared = (
            attributes.keys() if self.corrected else attributes.keys() & {_COMPARED_ATTRIBUTE.get(node.op)}
        )
        return {
            "loop axis": node.loop_axis,
            "control inputs": frozenset(node.control_inputs),
            "dtype": tuple(view.dtype for view in node.views),
            "view": tuple((view.axes, view.repeats, view.strides) for view in node.views),
            **{f"attribute {name}": value for name, value in attributes.items() if name in compared},
        }

    def _merge(self, edit: Rewriter, node: Node, survivor: Node) -> None:
        for name in _differences(_attributes(node), _attributes(survivor)):
            if name != _LABELS.get(node.op):
                edit.report(
                    "error",
                    survivor,
                    f"It replaces {node.name}, although its {name} is {survivor.attrs.get(name, 'unset')} "
                    f"and that of {node.name} was {node.attrs.get(name, 'unset')}.",
                )
        for output in range(len(node.views)):
            PassUtils(edit, self.corrected).relink(node.port(output), survivor.port(output))
        for waiting in edit.graph.control_successors(node):
            edit.add_control(survivor, waiting)
        edit.remove(node)
        same = (
            f"hold {node.attrs.get('value')}"
            if node.op == "Scalar"
            else f"apply {node.op} to the same inputs"
        )
        edit.step(f"Merge {node.name} into {survivor.name}", f"Both {same}, with the same dtype and view.")


def _attributes(node: Node) -> _Traits:
    attributes: _Traits = {name: str(value) for name, value in node.attrs.items()}
    if node.op == "Load":
        attributes["offset"] = offset_of(node)
    return attributes


def _differences(mine: _Traits, theirs: _Traits) -> list[str]:
    return [name for name in mine | theirs if mine.get(name) != theirs.get(name)]
