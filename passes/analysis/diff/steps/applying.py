"""Turning the first of two graphs into the second, one replacement at a time."""

from collections.abc import Iterable

from passes._support.cancelling import checkpoint
from passes.analysis.diff.steps.evidence import Evidence
from passes.analysis.diff.steps.grouping import Replacement
from passes.ir import ROOT, Input, Node, NodeId, Use
from passes.ir.graph import Edit, NodeEdit
from passes.ir.node import predecessor_ids
from passes.ir.records import updated


class Mixture:
    """A graph on its way from the first to the second."""

    def __init__(self, evidence: Evidence) -> None:
        self._old, self._new = evidence.old, evidence.new
        self._position = {node.id: at for at, node in enumerate(self._new.order)}
        self.graph = self._old.graph
        self._log: list[Edit] = []

    def apply(self, replacement: Replacement) -> list[Edit]:
        start, target = self.graph, self._new.graph
        whole = [target.node(each) for each in replacement.nodes if each in target]
        inputs = {use: target.node(use.node).inputs[use.input] for use in replacement.readers}
        for was, now in replacement.equal:
            for use in start.uses(was):
                if use.node in self._old.own:
                    inputs[use] = Input(now, start.node(use.node).inputs[use.input].tensor)
        self._add([
            *(each for node in whole for each in (node.id, *predecessor_ids(node))),
            *(each.source.node for each in inputs.values() if each.source),
        ])  # fmt: skip
        self._feed(inputs)
        self._edit(*(NodeEdit(node.id, node) for node in whole))
        rewired = {*(use.node for use in inputs), *replacement.nodes}
        unread = [
            each for key in sorted(rewired) if key in start for each in predecessor_ids(start.node(key))
        ]
        self._remove([*unread, *replacement.nodes])
        self._follow_descriptions(whole)
        self._free_names([each.node for each in self._log if isinstance(each, NodeEdit) and each.node])
        self._list_subgraphs({node.scope for edit in self._log for node in self._versions(edit)})
        edits, self._log = self._log, []
        return edits

    def _edit(self, *edits: Edit) -> None:
        self.graph = self.graph.edited(*edits)
        self._log += edits

    def _add(self, wanted: list[NodeId]) -> None:
        """These nodes and all that lead to them, where they are missing. Each is listed after its inputs."""
        missing: set[NodeId] = set()
        while wanted:
            if (each := wanted.pop()) not in missing and each not in self.graph:
                missing.add(each)
                wanted += predecessor_ids(self._new.graph.node(each))
        for node in map(self._new.graph.node, sorted(missing, key=self._position.__getitem__)):
            places = [self.graph.place(each) for each in predecessor_ids(node) if each in self.graph]
            # Directly after the last of them, without a key that grows along a chain.
            place = (*max(places)[:2], 1, len(self._log) + self.graph.next_id) if places else (-1, node.id)
            self._edit(NodeEdit(node.id, node, place))

    def _feed(self, inputs: dict[Use, Input]) -> None:
        fed: dict[NodeId, list[Input]] = {}
        for use, each in inputs.items():
            if use.node not in fed:
                fed[use.node] = list(self.graph.node(use.node).inputs)
            fed[use.node][use.input] = each
        nodes = (updated(self.graph.node(key), inputs=tuple(each)) for key, each in fed.items())
        self._edit(*(NodeEdit(node.id, node) for node in nodes))

    def _remove(self, due: list[NodeId]) -> None:
        """Those that the second graph lacks and nothing reads, and then what only they read."""
        while due:
            checkpoint()
            node = self.graph.get(due.pop())
            if node and node.id in self._old.own and not self._is_read(node):
                self._edit(NodeEdit(node.id, None))
                due += predecessor_ids(node)

    def _is_read(self, node: Node) -> bool:
        return bool(self.graph.uses(node) or self.graph.control_successors(node))

    def _follow_descriptions(self, producers: Iterable[Node]) -> None:
        """A reader that repeats its producer's description gets the new one along with the producer."""
        target = self._new.graph
        inputs = {
            use: target.node(use.node).inputs[use.input] for node in producers for use in target.uses(node)
        }
        self._feed({
            use: each
            for use, each in inputs.items()
            if (reader := self.graph.get(use.node)) and reader.source(use.input) == each.source
        })  # fmt: skip

    def _free_names(self, due: list[Node]) -> None:
        """Where names were numbered anew, a node whose name is now taken gets its later one early."""
        while due:
            node = self.graph.get(due.pop())
            for holder in self.graph.named(node.name, node.scope) if node else ():
                later = self._new.graph.get(holder)
                name = later.name if later else f"{holder.name}'"
                if name != holder.name and len(self.graph.named(holder.name, holder.scope)) > 1:
                    self._edit(NodeEdit(holder.id, updated(holder, name=name)))
                    due.append(holder)

    def _versions(self, edit: Edit) -> list[Node]:
        versions = (self._old.graph.get(edit.id), edit.node) if isinstance(edit, NodeEdit) else ()
        return [each for each in versions if each]

    def _list_subgraphs(self, touched: set[str]) -> None:
        subgraphs = dict(self.graph.header.subgraphs)
        for scope in sorted(touched - {ROOT}):
            if not self.graph.count_in(scope):
                subgraphs.pop(scope, None)
            elif scope not in subgraphs:
                subgraphs[scope] = self._new.graph.header.subgraphs.get(scope, {})
        if subgraphs.keys() != self.graph.header.subgraphs.keys():
            self._edit(updated(self.graph.header, subgraphs=subgraphs))
