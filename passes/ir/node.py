"""Nodes, and the two ends of a data edge."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from passes._support.wide import differing
from passes.ir.attributes import NO_ATTRS
from passes.ir.frozen import FrozenDict, freeze_fields
from passes.ir.tensors import Tensor, View

if TYPE_CHECKING:
    from passes.ir.graph import Graph

NodeId = int
ROOT = ""
"""The scope of the nodes that are in no subgraph."""


class Port(NamedTuple):
    """An output of a node."""

    node: NodeId
    output: int = 0


class Use(NamedTuple):
    """An input of a node."""

    node: NodeId
    input: int


class Input(NamedTuple):
    source: Port | None
    """None if nothing is connected."""
    tensor: Tensor | None = None
    """The consumer's own description, which may differ from the producer's. Kernel inputs have none."""


class Replaced(NamedTuple):
    """The operators that a kernel took the place of, as they were."""

    nodes: "tuple[Node, ...]"
    """Producers first. The last gave the kernel's result."""
    inputs: tuple[Port, ...]
    """What they read in the place of each of the kernel's inputs."""


@dataclass(frozen=True, slots=True)
class Node:
    """An operation. Its id stays the same through every edit, renaming included."""

    id: NodeId
    name: str
    op: str
    inputs: tuple[Input, ...] = ()
    """Where an edit changed one of hundreds, a sequence that behaves as a tuple."""
    outputs: tuple[Tensor, ...] | tuple[View, ...] = ()
    control_inputs: tuple[NodeId, ...] = ()
    attrs: Mapping[str, Any] = NO_ATTRS
    scope: str = ROOT
    """The name of the subgraph that the node is in."""
    subgraphs: tuple[str, ...] = ()
    """The subgraphs that it calls."""
    input_names: tuple[str, ...] = ()
    output_names: tuple[str, ...] = ()
    schedule: tuple[int, ...] = ()
    """In a kernel: the axes of the loops around it, outermost first."""
    loop_axis: int | None = None
    kernel: "Graph | None" = None
    """The kernel graph that a fused operator holds."""
    fields: Mapping[str, Any] = NO_ATTRS
    """The compiler's bookkeeping that is no attribute: stream ids, memory offsets and the like."""
    replaced: Replaced | None = field(default=None, compare=False, repr=False)
    """Of a kernel that was just lowered, so that it can be lifted again. No file holds this."""

    def __post_init__(self) -> None:
        if type(self.attrs) is not FrozenDict or type(self.fields) is not FrozenDict:
            freeze_fields(self, "attrs", "fields")

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        """The outputs of an operator node."""
        return cast("tuple[Tensor, ...]", self.outputs)

    @property
    def views(self) -> tuple[View, ...]:
        """The outputs of a kernel node."""
        return cast("tuple[View, ...]", self.outputs)

    def port(self, output: int = 0) -> Port:
        return Port(self.id, output)

    def source(self, index: int = 0) -> Port | None:
        """What feeds that input; None if it is unconnected or there is no such input."""
        return self.inputs[index].source if index < len(self.inputs) else None

    def connected(self) -> Iterator[tuple[int, Port]]:
        """The index and source of each connected input."""
        return ((index, each.source) for index, each in enumerate(self.inputs) if each.source is not None)


NodeRef = Node | NodeId


def touched_inputs(old: Node, new: Node) -> Iterable[int]:
    """The indexes of the inputs in which two versions of a node may differ."""
    if len(old.inputs) != len(new.inputs):
        return range(max(len(old.inputs), len(new.inputs)))
    return differing(old.inputs, new.inputs)


def predecessor_ids(node: Node) -> set[NodeId]:
    """By data and by control edges."""
    return {source.node for source, _ in node.inputs if source}.union(node.control_inputs)


def port_text(name: str, output: int) -> str:
    """``split:1``, or for output 0 the node's name alone."""
    return f"{name}:{output}" if output else name


def id_of(node: NodeRef) -> NodeId:
    return node if isinstance(node, int) else node.id


def port_of(source: Node | Port) -> Port:
    """A node stands for its output 0."""
    return source.port() if isinstance(source, Node) else source
