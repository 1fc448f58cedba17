"""The original's PassUtils: pruning a kernel, relinking consumers, and making a tensor of ones."""

from dataclasses import dataclass
from typing import Any

from passes._support.wording import count
from passes.engine import PassFailed, Rewriter
from passes.ir import Graph, Node, Port, View
from passes.ir.node import port_of
from passes.ir.order import ancestry
from passes.ops.kernel import KERNEL_INPUTS
from passes.transforms._evidence import read_in_source
from passes.transforms.kernels._views import output_of
from passes.transforms.kernels._wording import names_text

NOT_YET_A_BUFFER = "not_yet_a_buffer"
"""In `Node.fields` of a new Scalar: the original marks buffers only before and after its pass list."""

NAME_CLASH_FAULT = read_in_source(
    "The names of new nodes are not checked, so two nodes can end up with one name."
)
PRUNE_FAULTS = (
    "Each pruning adds another copy of the control edge from an unused input.",
    "Pruning removes a node whose only link to the live nodes is a control edge.",
)


@dataclass(frozen=True)
class PassUtils:
    """The edits that kernel passes share. Unless `corrected` they have no guards, and only report faults."""

    edit: Rewriter
    corrected: bool = True

    def prune(self) -> tuple[str, str]:
        """PruneGraph: remove what no root depends on. Returns a title and a reason for the step."""
        edit, graph = self.edit, self.edit.graph
        if not (ends := roots(graph)):
            edit.report(
                "warning", None, "The graph has no Output and no final Workspace, so nothing is pruned."
            )
            return "Prune nothing", "There is no output to start from."
        live = ancestry(graph, ends, control=self.corrected)
        unused = [node for node in graph.nodes if node.id not in live and node.op in KERNEL_INPUTS]
        dead = [node for node in graph.nodes if node.id not in live and node.op not in KERNEL_INPUTS]
        for node in dead:
            if waiting := [each for each in graph.control_successors(node) if each.id in live]:
                edit.report(
                    "warning", node, f"It is removed although {names_text(waiting)} had to wait for it."
                )
            _remove_and_bridge(edit, edit.graph.node(node))
        _tie(edit, unused, ends[0])
        return _describe_pruning(dead, unused, ends[0])

    def add_like(self, model: Node, name: str, op: str, *inputs: Node | Port, after: Node | None) -> Node:
        """Add a node with the schedule and output 0 of `model`, `after` another or else at the end."""
        condition = {key: value for key, value in model.fields.items() if key == "exec_condition"}
        return self._add(
            name,
            op,
            inputs=inputs,
            outputs=[output_of(model)],
            after=after,
            schedule=model.schedule,
            loop_axis=model.loop_axis,
            fields=condition,
        )

    def broadcast_one(self, model: Node) -> Node:
        """CreateOneScalarBrc: add a Scalar 1, and return a Broadcast of it to the view of `model`."""
        one = self._add(
            f"{model.name}_One",
            "Scalar",
            outputs=[View(output_of(model).dtype)],
            attrs={"value": "1"},
            after=model,
            fields={} if self.corrected else {NOT_YET_A_BUFFER: "made within the pass list"},
        )
        return self.add_like(model, f"{model.name}_Brc", "Broadcast", one, after=one)

    def relink(self, old: Node | Port, new: Node | Port) -> list[Node]:
        """RelinkAllOutNodeToSrc: make each data consumer of `old` read `new`, and return those consumers.

        Control edges and the old node stay. Dtypes and views are not compared.
        """
        edit, old, new = self.edit, port_of(old), port_of(new)
        for port in (old, new):
            if edit.graph.output(port) is None:
                raise PassFailed(f"it has no output {port.output} to relink", edit.graph.node(port.node))
        uses = [use for use in edit.graph.uses(old) if not (self.corrected and use.node == new.node)]
        for use in uses:
            consumer = edit.connect(new, use.node, use.input)
            if use.node == new.node:
                edit.report("error", consumer, "It read the output that it replaces, so it now reads itself.")
        return [edit.graph.node(each) for each in dict.fromkeys(use.node for use in uses)]

    def _add(self, name: str, op: str, **details: Any) -> Node:
        clashes = not self.corrected and self.edit.graph.named(name)
        node = self.edit.add(self.edit.free_name(name) if self.corrected else name, op, **details)
        if clashes:
            self.edit.report("error", node, f"Another node is already named {name}.")
        return node


def roots(graph: Graph) -> list[Node]:
    """What the kernel is run for: its Outputs, and the Workspaces that it does not read itself."""
    return [
        node
        for node in graph.nodes
        if node.op == "Output" or (node.op == "Workspace" and not graph.uses(node))
    ]


def _remove_and_bridge(edit: Rewriter, node: Node) -> None:
    """Its first producer takes over its outgoing edges; failing that, its first control predecessor."""
    source = next((port for _, port in node.connected()), None)
    if source:
        for use in edit.graph.uses(node):
            edit.connect(source, use.node, use.input)
    for heir in [source.node] if source else node.control_inputs[:1]:
        for waiting in edit.graph.control_successors(node):
            edit.update(
                waiting,
                control_inputs=(*waiting.control_inputs, *[heir] * waiting.control_inputs.count(node.id)),
            )
    edit.remove(node)


def _tie(edit: Rewriter, unused: list[Node], root: Node) -> None:
    tied = edit.graph.node(root).control_inputs
    for node in unused:
        if node.id in tied:
            edit.report("warning", node, f"It had a control edge to {root.name}, and gets another.")
    edit.update(root, control_inputs=(*tied, *(node.id for node in unused)))


def _describe_pruning(dead: list[Node], unused: list[Node], root: Node) -> tuple[str, str]:
    reasons = [f"No output depends on {names_text(dead)}."] if dead else []
    if unused:
        reasons.append(
            f"No output depends on the {'input' if len(unused) == 1 else 'inputs'} {names_text(unused)}, but "
            f"the kernel's arguments must not change, so a control edge to {root.name} keeps "
            f"{'it' if len(unused) == 1 else 'each'}."
        )
    title = f"Prune {count(len(dead), 'dead node')}" if dead else f"Keep {count(len(unused), 'unused input')}"
    return title, " ".join(reasons)
