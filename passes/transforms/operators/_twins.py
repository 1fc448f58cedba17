"""Finding nodes that do the same work, and saying where two nodes differ."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from passes.engine import Declined, Rewriter
from passes.ir import Constant, Graph, Node, Tagged
from passes.transforms.operators._reporting import several

Traits = Mapping[str, Hashable]
"""What two nodes must agree in, by name. The values are shown to the user."""


class Twins:
    """Remembers the first node with each set of traits, among the nodes of one family."""

    def __init__(self, edit: Rewriter) -> None:
        self._edit = edit
        self._first: dict[Hashable, Node] = {}
        self._eldest: dict[Hashable, tuple[Node, Traits]] = {}

    def earlier(self, node: Node, family: Hashable, traits: Traits) -> Node | None:
        """The node's earlier twin. If it has none, it is declined with the first difference."""
        twin = self._first.setdefault((family, *traits.items()), node)
        if twin.id != node.id:
            return self._edit.graph.node(twin)
        eldest, its_traits = self._eldest.setdefault(family, (node, traits))
        if eldest.id != node.id:
            self._edit.decline(node, difference(traits, eldest, its_traits))
        else:
            self._edit.decline(node, Declined(f"no earlier {node.op} reads the same output"))
        return None


def difference(traits: Traits, other: Node, its_traits: Traits) -> Declined:
    """The first of the traits in which a node differs from `other`."""
    met, name = next(
        (met, name) for met, name in enumerate(traits, 1) if traits[name] != its_traits.get(name)
    )
    reason = f"it differs from {other.name} in {name}: {traits[name]} against {its_traits.get(name, 'none')}"
    return Declined(reason, at=other, met=met)


@dataclass(frozen=True, slots=True)
class Shown:
    """A trait that is compared by one value and shown as another."""

    compared: Hashable
    text: str | Callable[[], str] = field(compare=False)

    def __str__(self) -> str:
        return self.text if isinstance(self.text, str) else self.text()


def node_set(nodes: Sequence[Node]) -> Shown:
    return Shown(frozenset(each.id for each in nodes), several(nodes))


def control_predecessors(node: Node, graph: Graph) -> Shown:
    """They may be hundreds, so they are looked up only if they are shown."""
    return Shown(frozenset(node.control_inputs), lambda: several(graph.control_predecessors(node)))


def sources(node: Node, graph: Graph) -> Shown:
    ports = tuple(each.source for each in node.inputs)
    names = (f"{graph.node(each.node).name}:{each.output}" if each else "nothing" for each in ports)
    return Shown(ports, f"({several(names)})")


def attributes(attrs: Mapping[str, Any]) -> Shown:
    return Shown(_hashable(attrs), several(f"{name}={value}" for name, value in sorted(attrs.items())))


def _hashable(value: Any) -> Hashable:
    if isinstance(value, Mapping):
        return frozenset((key, _hashable(each)) for key, each in value.items())
    if isinstance(value, tuple | list):
        return tuple(map(_hashable, value))
    if isinstance(value, Tagged):
        return value.kind, _hashable(value.value)
    if isinstance(value, Constant):
        # Constants whose elements are missing compare as equal, though nothing says that they are.
        return value if value.fetch else id(value)
    return repr(value)
