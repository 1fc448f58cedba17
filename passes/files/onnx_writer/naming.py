"""The name of each tensor of one graph."""

from collections.abc import Callable, Container, Iterable

from passes.ir import Graph, Node, Port


class TensorNames:
    """A tensor keeps its own name unless another has claimed it first, or an outer graph has it."""

    def __init__(self, graph: Graph, outer: Container[str], fresh_name: Callable[[str], str]) -> None:
        self._graph, self._outer, self._fresh_name = graph, outer, fresh_name
        self._by_port: dict[Port, str] = {}
        self._taken: set[str] = set()

    def __getitem__(self, port: Port | None) -> str:
        return self._by_port.get(port, "") if port else ""

    def is_free(self, name: str) -> bool:
        return bool(name) and name not in self._taken and name not in self._outer

    def give(self, port: Port | None, name: str) -> str:
        self._taken.add(name)
        if port:
            self._by_port[port] = name
        return name

    def name_inputs(self, nodes: Iterable[Node]) -> None:
        """A body's input may hide an outer tensor that the body does not read."""
        for node in nodes:
            name = node.tensors[0].name or node.name
            self.give(node.port(), self._fresh_name(name) if name in self._taken or not name else name)

    def name_results(self, results: list[tuple[str, Port | None]]) -> list[str]:
        """Each result takes its name if it can. One without a port, or unlike its port's, needs a node."""
        names: dict[tuple[str, Port | None], str] = {}
        for wanted, port in sorted(results, key=lambda each: each[0] != self._own(each[1])):
            if wanted == self[port] or (wanted, port) in names:
                names.setdefault((wanted, port), wanted)
            else:
                name = wanted if self.is_free(wanted) else self._fresh_name(wanted)
                names[wanted, port] = self.give(None if self[port] else port, name)
        return [names[each] for each in results]

    def name_outputs(self, node: Node, *, first_too: bool) -> None:
        """An output that has no name and no reader is left out."""
        for index, tensor in enumerate(node.tensors):
            port = node.port(index)
            if not self[port] and (tensor.name or (first_too and not index) or self._graph.uses(port)):
                wanted = tensor.name or (f"{node.name}:{index}" if index else node.name) or node.op
                self.give(port, tensor.name if self.is_free(tensor.name) else self._fresh_name(wanted))

    def _own(self, port: Port | None) -> str:
        return self._graph.node(port.node).tensors[port.output].name if port else ""
