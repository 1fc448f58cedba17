"""The editor: every change to a graph is made, and recorded, here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from passes._support.errors import GraphError
from passes._support.wide import with_item
from passes.ir.attributes import NO_ATTRS
from passes.ir.graph import Edit, Graph, NodeEdit, Place
from passes.ir.node import ROOT, Input, Node, NodeId, NodeRef, Port, Use, id_of, port_of, touched_inputs
from passes.ir.records import updated
from passes.ir.tensors import Tensor, View

InputSource = Node | Port | Input | None
"""What feeds an input. A node stands for its output 0."""


class Editor:
    """Makes changed copies of a graph; `graph` is always the latest, and earlier ones stay as they were.

    A node given to a method may be an outdated version: only its id is used.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._log: list[Edit] = []

    def _apply(self, *edits: Edit) -> None:
        if edits:
            self.graph = self.graph.edited(*edits)
            self._log += edits

    def add(
        self,
        name: str,
        op: str,
        inputs: Iterable[InputSource] = (),
        outputs: Sequence[Tensor] | Sequence[View] = (),
        attrs: Mapping[str, Any] | None = None,
        *,
        after: NodeRef | None = None,
        first: bool = False,
        **fields: Any,
    ) -> Node:
        """Add a node at the end of the list, directly `after` another, or `first`.

        `fields` are further fields of `Node`. The scope defaults to that of its neighbours.
        """
        wired = tuple(self._input(each) for each in inputs)
        neighbours = [each.source.node for each in wired if each.source] if after is None else [after]
        fields.setdefault("scope", self.graph.node(neighbours[0]).scope if neighbours else self._scope())
        node = Node(
            self.graph.next_id,
            name,
            op,
            wired,
            cast(Any, tuple(outputs)),
            attrs=attrs or {},
            **_with_tuples(fields),
        )
        self._check_edges(node)
        self._apply(NodeEdit(node.id, node, self._place(node, after, first)))
        return node

    def restore(self, node: Node) -> Node:
        """Put a node that was removed back, with its id and in its place."""
        if node in self.graph or node.id >= self.graph.next_id:
            raise GraphError(f"{node.name} was not removed from this graph.")
        self._check_edges(node)
        self._apply(NodeEdit(node.id, node))
        return node

    def update(self, node: NodeRef, **fields: Any) -> Node:
        """Replace fields of a node, such as `name`, `op`, `outputs` or `schedule`."""
        old = self.graph.node(node)
        new = updated(old, **_with_tuples(fields))
        if new is not old and ("inputs" in fields or "control_inputs" in fields):
            self._check_edges(new, old)
        return self._replace(old, new)

    def update_attrs(self, node: NodeRef, **attrs: Any) -> Node:
        return self.update(node, attrs={**self.graph.node(node).attrs, **attrs})

    def set_output(self, node: NodeRef, index: int, output: Tensor | View) -> Node:
        """Describe an output anew. Consumers keep their own descriptions."""
        old = self.graph.node(node)
        return self._replace(old, updated(old, outputs=tuple(_with(old.outputs, index, output))))

    def set_input_tensor(self, node: NodeRef, index: int, tensor: Tensor) -> Node:
        old = self.graph.node(node)
        return self._replace(
            old, updated(old, inputs=_with(old.inputs, index, Input(old.source(index), tensor)))
        )

    def connect(self, source: Node | Port | None, node: NodeRef, index: int = 0) -> Node:
        """Feed an input from another output, or from nothing. The input keeps its description."""
        old = self.graph.node(node)
        return self._replace(old, updated(old, inputs=_fed(old.inputs, index, self._input(source))))

    def replace_uses(self, old: Node | Port, new: Node | Port) -> tuple[Use, ...]:
        """Each data consumer of output `old` now reads `new`, on the same input. Returns those inputs.

        Control edges and the old node stay, and descriptions are not compared.
        """
        for port in (port_of(old), port_of(new)):
            if self.graph.output(port) is None:
                raise GraphError(f"{self.graph.node(port.node).name} has no output {port.output}.")
        uses = self.graph.uses(port_of(old))
        if port_of(old) != port_of(new):
            self._feed(uses, self._input(new))
        return uses

    def add_control(self, before: NodeRef, after: NodeRef) -> None:
        """Make `after` wait for `before`, unless it does already or they are one node."""
        waits_for = self.graph.node(after).control_inputs
        if id_of(before) not in (*waits_for, id_of(after)):
            self.update(after, control_inputs=(*waits_for, id_of(before)))

    def remove_control(self, before: NodeRef, after: NodeRef) -> None:
        waits_for = self.graph.node(after).control_inputs
        self.update(after, control_inputs=tuple(each for each in waits_for if each != id_of(before)))

    def remove(self, node: NodeRef, *, bridges: Mapping[NodeId, Sequence[NodeId]] = NO_ATTRS) -> None:
        """Remove a node, its edges and its subgraphs. Its consumers are left unconnected.

        `bridges` are the control edges that take its place: for a successor, what that now waits for as well.
        """
        gone = self.graph.node(node)
        self._feed(self.graph.uses(gone), Input(None))
        edits = []
        for key in dict.fromkeys([*bridges, *self.graph.successor_ids(gone)]):
            after = self.graph.node(key)
            waits_for = dict.fromkeys((*after.control_inputs, *bridges.get(key, ())))
            waits_for.pop(gone.id, None)
            if (freed := updated(after, control_inputs=tuple(waits_for))) is not after:
                edits.append(NodeEdit(key, freed))
        self._apply(*edits, NodeEdit(gone.id, None))
        for scope in gone.subgraphs:
            self._remove_subgraph(scope)

    def relist(self, nodes: Sequence[Node]) -> None:
        """List the nodes, which must be all of the graph's, in this order."""
        if [node.id for node in nodes] != [node.id for node in self.graph.nodes]:
            self._apply(*(NodeEdit(node.id, self.graph.node(node), (at, 0)) for at, node in enumerate(nodes)))

    def update_header(self, **fields: Any) -> None:
        """Replace fields of the graph's `Header`, such as `axes` or `guards`."""
        header = updated(self.graph.header, **fields)
        if header is not self.graph.header:
            self._apply(header)

    def free_name(self, name: str, scope: str | None = None) -> str:
        """`name`, or if a node has it already, `name` with a number."""
        candidate, number = name, 1
        while self.graph.named(candidate, scope):
            candidate, number = f"{name}_{number}", number + 1
        return candidate

    def _scope(self) -> str:
        """Where a node without neighbours goes."""
        return ROOT

    def _replace(self, old: Node, new: Node) -> Node:
        if new is not old:
            self._apply(NodeEdit(new.id, new))
        return new

    def _feed(self, uses: Iterable[Use], source: Input) -> None:
        """In one go, because an output can have tens of thousands of consumers."""
        latest: dict[NodeId, Node] = {}
        edits = []
        for use in uses:
            node = latest.get(use.node) or self.graph.node(use.node)
            latest[node.id] = updated(node, inputs=_fed(node.inputs, use.input, source))
            edits.append(NodeEdit(node.id, latest[node.id]))
        self._apply(*edits)

    def _remove_subgraph(self, scope: str) -> None:
        subgraphs = self.graph.header.subgraphs
        if scope in subgraphs and not self.graph.callers(scope):
            members = self.graph.nodes_in(scope)
            self.update_header(subgraphs={name: each for name, each in subgraphs.items() if name != scope})
            for member in members:
                self.remove(member)

    def _input(self, source: InputSource) -> Input:
        if source is None or isinstance(source, Input):
            return source or Input(None)
        produced = self.graph.output(port := port_of(source))
        return Input(port, produced if isinstance(produced, Tensor) else None)

    def _check_edges(self, node: Node, old: Node | None = None) -> None:
        """Those that it has in addition to its `old` version."""
        inputs = touched_inputs(old, node) if old else range(len(node.inputs))
        for other in (
            *[source.node for index in inputs if (source := node.source(index))],
            *set(node.control_inputs).difference(old.control_inputs if old else ()),
        ):
            if other not in self.graph:
                raise GraphError(f"{node.name} cannot have an edge from a node that is not in the graph.")

    def _place(self, node: Node, after: NodeRef | None, first: bool) -> Place | None:
        # Later nodes have larger ids, so the negated id puts the newest nearest to its anchor.
        if first:
            return (-1 - node.id, 0)
        return None if after is None else (*self.graph.place(after), -node.id)


def _with_tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}


def _fed(inputs: tuple[Input, ...], index: int, new: Input) -> tuple[Input, ...]:
    kept = inputs[index].tensor if 0 <= index < len(inputs) else None
    return _with(inputs, index, Input(new.source, kept or new.tensor))


def _with(items: tuple[Any, ...], index: int, item: Any) -> tuple[Any, ...]:
    if not 0 <= index <= len(items):
        raise GraphError(f"There is no port {index}: the node has {len(items)}.")
    return with_item(items, index, item)
