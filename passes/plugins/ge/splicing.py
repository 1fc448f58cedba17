"""Replaces a region of the graph by a graph that a pass has built, as the original does."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

from passes import ir
from passes._support import wording
from passes.engine import Rewriter, Severity
from passes.engine.outcomes import SourceLine
from passes.engine.patterns.describing import agree, merged, type_text
from passes.ir.order import topological
from passes.ir.origins import origin_records
from passes.ir.records import updated
from passes.plugins.ge.describing import describe_new, has_no_format, infer_again, known
from passes.plugins.ge.enums import PassStage
from passes.plugins.ge.handles import Graph, Host

PASS_NAMES = "pass_name"
_MUST_AGREE = (
    "_user_stream_label", "_super_kernel_scope", "_super_kernel_options", "_op_aicore_num",
    "_op_vectorcore_num", "_deterministic", "_deterministic_level",
)  # fmt: skip
_INHERITED = (*_MUST_AGREE, "_keep_dtype")
# Names and records hold those of the nodes that they replace, and so can double with each replacement.
_LONGEST_NAME = 1000
_MOST_PASS_NAMES = 100


class Region(NamedTuple):
    inputs: Sequence[ir.Port]
    outputs: Sequence[ir.Port]

    def old_nodes(self, graph: ir.Graph) -> list[ir.Node]:
        """Breadth first, from the outputs back to the inputs."""
        found = dict.fromkeys(port.node for port in self.outputs)
        due, border = deque(found), {port.node for port in self.inputs}
        while due:
            for _, source in graph.node(due.popleft()).connected():
                if source.node not in border and source.node not in found:
                    found[source.node] = None
                    due.append(source.node)
        return list(map(graph.node, found))


class CannotReplace(RuntimeError):
    pass


def disagreement(nodes: Sequence[ir.Node]) -> str:
    for name in _MUST_AGREE:
        if len(values := {repr(node.attrs[name]) for node in nodes if name in node.attrs}) > 1:
            return f"the nodes disagree on {name}: {wording.listed(sorted(values))}"
    return ""


def records(old: Sequence[ir.Node], pass_name: str | None) -> dict[str, Any]:
    """The attributes that say where a new node came from."""
    earlier = [each for node in old for each in node.attrs.get(PASS_NAMES, ())]
    names = {PASS_NAMES: (*earlier, pass_name)[-_MOST_PASS_NAMES:]} if pass_name else {}
    return origin_records(old) | names


class Running(Host):
    """The host of the graph that a pass runs on. It cuts the pass's edits into steps."""

    edit: Rewriter

    def __init__(self, edit: Rewriter, stage: PassStage, corrected: bool) -> None:
        super().__init__(edit)
        self.corrected = corrected
        self.is_inferred_later = stage == PassStage.BEFORE_INFER_SHAPE
        self.numbers = count()
        self._last_closed = edit.graph

    def report(self, severity: Severity, node: ir.Node | None, message: str) -> None:
        self.edit.report(severity, node, message)

    def removed(self, node: ir.Node) -> None:
        self.edit.phase(f"Remove {node.name}")

    def is_whole(self) -> bool:
        """False while an input that the pass has disconnected waits for its new edge."""
        graph = self.edit.graph
        self.unplugged = {
            use for use in self.unplugged if use.node in graph and not graph.node(use.node).source(use.input)
        }
        return not self.unplugged

    def close_step(self, title: str, reason: str, source: SourceLine | None) -> None:
        if self.is_inferred_later:
            infer_again(self, self.stale)
        self.stale.clear()
        self.edit.step(title, reason, source=source)
        self._last_closed = self.edit.graph

    def close_edits(self, source: SourceLine | None) -> None:
        self.close_step("Edit the graph", "The pass changed edges, nodes or attributes by hand.", source)

    def replace(
        self,
        region: Region,
        replacement: Graph,
        pass_name: str | None,
        why: str,
        source: SourceLine | None,
        faults: Iterable[str] = (),
    ) -> list[ir.Node]:
        """One step, unless the graph is left broken. Returns the new nodes."""
        edit = self.edit
        splice = _Splice(self, region, replacement._graph, pass_name)
        if self.is_whole() and edit.graph is not self._last_closed:
            self.close_edits(source)
        root = splice.old[0]
        edit.visit(root)
        for node in splice.old:
            edit.explain(node, "to be replaced")
        edit.phase("Matched", f"The region is {wording.listed([node.name for node in splice.old], most=12)}.")
        for fault in faults:
            self.report("warning", root, fault)
        splice.copy_in()
        splice.relink()
        splice.move_control_edges()
        new = wording.listed([node.op for node in splice.new if node.op != "Const"]) or (
            "Const" if splice.new else "a plain edge"
        )
        edit.phase("Replaced", f"The readers of the region now read {new}. The old nodes are still there.")
        edit.phase("Cleaned up", f"Nothing reads {wording.count(splice.clean_up(), 'node')} any more.")
        if self.is_whole():
            what = root.name if len(splice.old) == 1 else f"{len(splice.old)} nodes up to {root.name}"
            self.close_step(f"Replace {what} by {new}", why, source)
        return splice.new


class _Splice:
    def __init__(self, host: Running, region: Region, replacement: ir.Graph, pass_name: str | None) -> None:
        self._host, self._edit, self._region, self._pass_name = host, host.edit, region, pass_name
        self._nodes = topological(replacement)
        self._inputs = sorted(
            (node for node in self._nodes if node.op == "Data"), key=lambda node: node.attrs["index"]
        )
        self._results = [
            port for node in self._nodes if node.op == "NetOutput" for _, port in node.connected()
        ]
        self._copies: dict[ir.NodeId, ir.NodeId] = {}
        self.old = region.old_nodes(host.edit.graph)
        self.new: list[ir.Node] = []
        self._readers = [use for port in region.outputs for use in host.edit.graph.uses(port)]
        for what, own, wanted in (
            ("input", self._inputs, region.inputs),
            ("output", self._results, region.outputs),
        ):
            if len(own) != len(wanted):
                raise CannotReplace(
                    f"the replacement has {wording.count(len(own), what)}, but the region has {len(wanted)}"
                )
        if why := disagreement(self.old):
            raise CannotReplace(why)

    def copy_in(self) -> None:
        edit, last, undescribed = self._edit, self.old[0], []
        old_names = "_".join(node.name for node in self.old)[:_LONGEST_NAME]
        attrs = {name: node.attrs[name] for node in self.old for name in _INHERITED if name in node.attrs}
        attrs |= records(self.old, self._pass_name)
        for node in self._nodes:
            if node.op in ("Data", "NetOutput"):
                continue
            name = edit.free_name(f"{node.name}_{old_names}_{next(self._host.numbers)}", last.scope)
            inputs = [ir.Input(source and self._port(source), tensor) for source, tensor in node.inputs]
            waits_for = tuple(self._port(ir.Port(each)).node for each in node.control_inputs)
            last = edit.add(
                name,
                node.op,
                inputs,
                node.outputs,
                {**node.attrs, **attrs},
                after=last,
                control_inputs=waits_for,
            )
            self._copies[node.id] = last.id
            self.new.append(last)
            if describe_new(self._host, last):
                edit.explain(last, "inferred here; the pass left it undescribed")
                undescribed.append(last)
        if undescribed and not self._host.is_inferred_later:
            cause = "The pass does not describe it, and no inference follows this stage"
            self._host.report(
                "warning", undescribed[0], f"{cause}: in the original it stays a float32 scalar."
            )

    def _port(self, port: ir.Port) -> ir.Port:
        if port.node in self._copies:
            return ir.Port(self._copies[port.node], port.output)
        return self._region.inputs[[node.id for node in self._inputs].index(port.node)]

    def relink(self) -> None:
        edit, new_ids = self._edit, set(self._copies.values())
        for old, result in zip(self._region.outputs, self._results, strict=True):
            port = self._port(result)
            was, now = known(edit.graph, old), known(edit.graph, port)
            if not agree(was, now):
                message = f"The replacement gives {type_text(now)} in the place of {type_text(was)}."
                self._host.report("error", edit.graph.node(port.node), message)
            if port.node in new_ids and any(edit.graph.node(port.node).connected()):
                declared = edit.graph.node(old.node).tensors[old.output]
                takes_over = agree(was, now) and (has_no_format(now) or now.format == was.format)
                edit.set_output(
                    port.node,
                    port.output,
                    merged(declared, now) if takes_over else updated(now, name=was.name),
                )
            for use in edit.graph.uses(old):
                if use.node not in new_ids:
                    edit.connect(port, use.node, use.input)
                    if not agree(was, now):
                        self._host.stale.add(use.node)

    def move_control_edges(self) -> None:
        edit, graph, inside = self._edit, self._edit.graph, {node.id for node in self.old}
        entering = [
            (each, node)
            for node in self.old
            for each in graph.control_predecessors(node)
            if each.id not in inside
        ]
        leaving = [
            (node, each)
            for node in self.old
            for each in graph.control_successors(node)
            if each.id not in inside
        ]
        if not self.new:
            self._pass_on([before for before, _ in entering])
            return
        for edge in (*entering, *leaving):
            edit.remove_control(*edge)
        if entering:
            gate = self._no_op(f"noop_in_{self.new[0].name}", [before for before, _ in entering])
            for node in self.new:
                edit.add_control(gate, node)
        if leaving:
            gate = self._no_op(f"noop_out_{self.new[-1].name}", self.new)
            for _, after in leaving:
                edit.add_control(gate, after)

    def _no_op(self, name: str, waits_for: Sequence[ir.Node]) -> ir.Node:
        ids = tuple(dict.fromkeys(node.id for node in waits_for))
        return self._edit.add(
            self._edit.free_name(name, self.old[0].scope), "NoOp", after=self.new[-1], control_inputs=ids
        )

    def _pass_on(self, earlier: Sequence[ir.Node]) -> None:
        if earlier and not self._host.corrected:
            names = wording.listed([node.name for node in earlier])
            self._host.report(
                "warning", self.old[0], f"Its readers no longer wait for {names}: the control edge is lost."
            )
            return
        for before in earlier:
            for use in self._readers:
                self._edit.add_control(before, use.node)

    def clean_up(self) -> int:
        """Returns how many nodes went."""
        edit, removed = self._edit, 0
        while unread := [
            node for each in self.old if (node := edit.graph.get(each)) and not edit.graph.uses(node)
        ]:
            for node in unread:
                for after in edit.graph.control_successors(node):
                    for before in edit.graph.predecessors(node):
                        edit.add_control(before, after)
                edit.remove(node)
            removed += len(unread)
        return removed
