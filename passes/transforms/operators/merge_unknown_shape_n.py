from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from passes.engine import Declined, Pass, PassFailed, Rewriter
from passes.ir import Graph, Node, NodeId, dtypes
from passes.ir.order import topological
from passes.transforms._evidence import read_in_source
from passes.transforms.operators._deletion import copy_control_successors
from passes.transforms.operators._reporting import Fault, name_of_new_node, several
from passes.transforms.operators._vocabulary import SPLIT_ORIGIN
from passes.transforms.operators.split_shape_n import port_names


class MergeUnknownShapeN(Pass):
    """Joins the halves that split-shape-n made of one ShapeN, where they have not folded.

    ShapeN nodes are grouped by the name of the node that they came from; their shapes are not examined.
    The merged node has the members' ports in list order and all of their control edges.
    """

    faults = (
        "The merged node has no dtype attribute, whose default is int32, while its outputs may say int64.",
        read_in_source("The new name is not checked to be free."),
        "Members are merged even if one depends on another, which makes a cycle.",
        "A control edge between two members becomes a loop on the merged node.",
        "The groups of one graph are not forgotten before the next. So the pass fails if it merged and a "
        "subgraph follows, or if two graphs use one origin name.",
    )

    def run(self, edit: Rewriter) -> None:
        groups: dict[tuple[str, str], list[Node]] = defaultdict(list)
        for node in edit.graph.nodes:
            if node.op == "ShapeN" and SPLIT_ORIGIN in node.attrs:
                groups[node.scope, str(node.attrs[SPLIT_ORIGIN])].append(node)
            elif node.op == "ShapeN":
                edit.decline(node, Declined("it is not a half of a split ShapeN"))
        if not self.corrected:
            _fail_on_stale_groups(groups, edit)
        order = {node.id: index for index, node in enumerate(topological(edit.graph, None))} if groups else {}
        for (_, origin), members in groups.items():
            edit.visit(members[0])
            if len(members) == 1:
                edit.decline(members[0], Declined(f"it is all that is left of {origin}", met=1))
                continue
            if fault := _dependency(members, edit.graph, order):
                if self.corrected:
                    edit.decline(members[0], Declined(fault.cause, met=2))
                    continue
                fault.report(edit, members[0])
            self._merge(origin, [edit.graph.node(each) for each in members], edit)

    def _merge(self, origin: str, members: Sequence[Node], edit: Rewriter) -> None:
        outputs = [tensor for member in members for tensor in member.tensors]
        merged = edit.add(
            name_of_new_node(edit, f"{origin}_merged", members[0], self.corrected),
            "ShapeN",
            [port for member in members for port in member.inputs],
            outputs,
            self._attrs({each.dtype for each in outputs}, members[0], edit),
            after=members[0],
            control_inputs=tuple(dict.fromkeys(each for member in members for each in member.control_inputs)),
            **port_names(len(outputs)),
        )
        old_ports = [member.port(index) for member in members for index in range(len(member.outputs))]
        for index, port in enumerate(old_ports):
            edit.replace_uses(port, merged.port(index))
        for member in members:
            copy_control_successors(edit, member, merged)
            edit.remove(member)
        ids = {each.id for each in members}
        if not self.corrected and any(ids.intersection(each.control_inputs) for each in members):
            edit.update(merged, control_inputs=(*edit.graph.node(merged).control_inputs, merged.id))
            edit.report("error", merged, "One member waited for another, so it now waits for itself.")
        edit.step(
            f"Merge the parts of {origin}",
            f"{several(members)} were split from it and have not folded, so one node can serve again.",
        )

    def _attrs(self, output_dtypes: set[str], member: Node, edit: Rewriter) -> dict[str, Any]:
        if output_dtypes != {"int64"}:
            return {}
        if self.corrected:
            return {"dtype": dtypes.BY_NAME["int64"].code}
        edit.report(
            "warning", member, "The merged node has no dtype, which means int32, but its outputs say int64."
        )
        return {}


def _fail_on_stale_groups(groups: Mapping[tuple[str, str], Sequence[Node]], edit: Rewriter) -> None:
    scopes, met = edit.graph.scopes, dict[str, Node]()
    for (scope, origin), members in groups.items():
        if (other := met.setdefault(origin, members[0])).scope != scope:
            cause = f"{other.name}, in another graph, was also split from a node named {origin}"
        elif len(members) > 1 and scope != scopes[-1]:
            cause = (
                f"the parts of {origin} are merged again in the subgraph {scopes[scopes.index(scope) + 1]}"
            )
        else:
            continue
        edit.report(
            "error", members[0], "The original keeps its groups from graph to graph; corrected=true does not."
        )
        raise PassFailed(cause, members[0])


def _dependency(members: Sequence[Node], graph: Graph, order: Mapping[NodeId, int]) -> Fault | None:
    """Searches back from the members, and no further than the earliest of them."""
    ids = {each.id for each in members}
    earliest = min(order[each] for each in ids)
    pending = [each for member in members for each in graph.producers(member)]
    pending += [
        each for member in members for each in graph.control_predecessors(member) if each.id not in ids
    ]
    seen = set()
    while pending:
        node = pending.pop()
        if node.id in ids:
            return Fault("error", f"another member depends on {node.name}, so merging them makes a cycle")
        if node.id not in seen and order.get(node.id, earliest) >= earliest:
            seen.add(node.id)
            pending += graph.predecessors(node)
    return None
