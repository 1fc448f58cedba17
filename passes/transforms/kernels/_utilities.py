"""The edits that several kernel passes share: adding nodes and relinking consumers."""

from dataclasses import dataclass
from typing import Any

from passes.engine import PassFailed, Rewriter
from passes.ir import Graph, Node, Port, View
from passes.ir.node import port_of

NOT_YET_A_BUFFER = "not_yet_a_buffer"
"""In `Node.fields` of a new Scalar: the original marks buffers only before and after its pass list."""

NAME_CLASH_FAULT = "The names of new nodes are not checked, so two nodes can end up with one name."


def output_of(node: Node) -> View:
    """Output 0, which the pass cannot do without."""
    if not node.views:
        raise PassFailed("it has no output", node)
    return node.views[0]


def input_view(graph: Graph, node: Node, index: int = 0) -> View | None:
    """An input has no view of its own: it is the producer's output."""
    source = node.source(index)
    view = graph.output(source) if source else None
    return view if isinstance(view, View) else None


@dataclass(frozen=True)
class Utilities:
    """The original's pass utilities. They have no guards unless `corrected`, but report what goes wrong."""

    edit: Rewriter
    corrected: bool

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
        """Add a Scalar 1 and a Broadcast of it to the view of `model`. Returns the Broadcast."""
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
        """Make each data consumer of `old` read `new` on the same input, and return those consumers.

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
