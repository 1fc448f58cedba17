from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import cast

from passes._support.wording import shape_text
from passes.engine import Declined, Pass, Rewriter
from passes.ir import Graph, Input, Node, Port, Tensor
from passes.ir.order import ancestry
from passes.transforms._evidence import read_in_source
from passes.transforms._sorting import from_sources
from passes.transforms.operators._deletion import copy_control_successors, wait_for
from passes.transforms.operators._reporting import Fault, format_text, layout_text, several
from passes.transforms.operators._trans_ops import reblocking
from passes.transforms.operators._twins import Traits, difference, node_set
from passes.transforms.operators._vocabulary import STREAM_LABEL
from passes.transforms.operators.same_transdata_breadth_fusion.boundaries import with_own_ports
from passes.transforms.operators.same_transdata_breadth_fusion.cast_paths import (
    Hop,
    Path,
    PathFinder,
    uses_on,
)

_NO_START = frozenset({"Cast", "Transpose", "TransposeD", "Reshape", "TransData"})


class SameTransdataBreadthFusion(Pass):
    """Converts a tensor's format once, where several branches each convert it in the same way.

    A branch may pass through Casts, and into or out of a called subgraph, before its TransData. A Cast
    treats every element alike, so it can as well run after the conversion. The earliest TransData moves up
    to the tensor and the others go. A branch stays out if something else reads one of its Casts. Where
    others read what crosses a subgraph's boundary, the converted tensor gets a port of its own there.
    A TransData with control edges does not cross one. The graph is first sorted depth first, which decides
    what is earliest.
    """

    faults = (
        "A TransData that moves above a Cast keeps its shape, though the block size depends on the dtype.",
        "The stored shapes of the results are not compared.",
        "The graph's results do not count as readers of a Cast or of a subgraph's input, so a result can "
        "change its format.",
        read_in_source(
            "A TransData that stays in place keeps its control edges, even one from a Cast that now reads it."
        ),
    )
    departures = ("The only subgraphs that branches are followed through are those of a PartitionedCall.",)

    def run(self, edit: Rewriter) -> None:
        edit.sort(from_sources(edit.graph))
        finder = PathFinder(edit.graph, sees_results=self.corrected)
        for node in edit.graph.nodes:
            if node.op in _NO_START:
                continue
            edit.visit(node)
            for start in map(node.port, range(len(node.outputs))):
                for alike in self._groups(start, finder.paths_from(start, edit.graph), edit):
                    if len(paths := _self_contained(alike, finder, edit)) > 1:
                        self._fuse(start, with_own_ports(paths, finder, edit), finder, edit)

    def _fuse(self, start: Port, paths: Sequence[Path], finder: PathFinder, edit: Rewriter) -> None:
        kept = min(paths, key=lambda path: edit.graph.place(path.transdata.node))
        survivor, result = kept.transdata.node, kept.transdata.after
        hops = list(dict.fromkeys(hop for path in paths for hop in path.hops))
        _report_faults(start, kept, paths, finder, edit)
        if kept.hops:
            _bypass(survivor, edit)
            _move_to(start, kept, edit)
        elif hops and self.corrected:
            _hand_on_waiting(survivor, edit)
        for use in dict.fromkeys(path.uses[0] for path in paths):
            if use.node != survivor.id:
                edit.connect(survivor, use.node, use.input)
        for path in paths:
            if path is not kept:
                _bypass(path.transdata.node, edit)
                edit.remove(path.transdata.node)
        for hop in hops:
            _store_as(result, hop, edit)
        if hops and survivor.id in ancestry(edit.graph, edit.graph.control_predecessors(survivor)):
            edit.report("error", survivor, "It still waits for a node that now reads it, which is a cycle.")
        casts = dict.fromkeys(each.name for each in _casts(hops, edit.graph))
        edit.step(
            f"Convert {edit.graph.node(start.node).name} to {result.format} once",
            f"{several(path.transdata.node for path in paths)} each convert it from "
            f"{kept.transdata.before.format}."
            + (f" The new format now runs through {several(casts)}." if casts else ""),
        )

    def _groups(self, start: Port, paths: Sequence[Path], edit: Rewriter) -> list[list[Path]]:
        groups: dict[Hashable, list[Path]] = defaultdict(list)
        eldest: tuple[Node, Traits] | None = None
        for path in paths:
            node, traits = path.transdata.node, _traits(path, edit.graph)
            if node.scope != edit.graph.node(start.node).scope and _has_control_edges(node, edit.graph):
                edit.decline(node, Declined("it has control edges, and so stays in its own graph"))
                continue
            if self.corrected:
                traits = {**traits, "result": _result(path)}
                if fault := _reblocking(path, start, edit.graph):
                    edit.decline(node, Declined(fault.cause, met=len(traits)))
                    continue
            eldest = eldest or (node, traits)
            if traits != eldest[1]:
                edit.decline(node, difference(traits, *eldest))
            elif len(paths) == 1:
                edit.decline(
                    node, Declined(f"it is the only TransData after {edit.graph.node(start.node).name}")
                )
            groups[tuple(traits.items())].append(path)
        return list(groups.values())


def _traits(path: Path, graph: Graph) -> Traits:
    node, _, before, after = path.transdata
    casts = _casts(path.hops, graph)
    branches = [each for hop in casts for each in graph.control_predecessors(hop) if each.op == "Identity"]
    return {
        "formats": f"{format_text(before)} → {format_text(after)}",
        "origin shapes": f"{shape_text(before.model_shape)} → {shape_text(after.model_shape)}",
        "stream label": str(node.attrs.get(STREAM_LABEL) or "none"),
        "control predecessors": node_set(graph.control_predecessors(node) + branches),
    }


def _has_control_edges(node: Node, graph: Graph) -> bool:
    return bool(node.control_inputs or graph.control_successors(node))


def _result(path: Path) -> str:
    return layout_text(path.transdata.after)


def _dtype(port: Port, graph: Graph) -> str:
    return cast(Tensor, graph.output(port)).dtype


def _casts(hops: Iterable[Hop], graph: Graph) -> list[Node]:
    return [each for hop in hops if (each := graph.node(hop.entry.node)).op == "Cast"]


def _self_contained(paths: list[Path], finder: PathFinder, edit: Rewriter) -> list[Path]:
    """Drops the paths whose Casts also feed something else, which may expose further ones."""
    graph = edit.graph
    while len(paths) > 1:
        inside, kept = uses_on(paths), []
        for path in paths:
            from_first_cast = dropwhile(lambda hop: graph.node(hop.entry.node).op != "Cast", path.hops)
            readers = (finder.outside_reader(hop.exit, inside, graph) for hop in from_first_cast)
            if reader := next(filter(None, readers), None):
                reason = f"{reader.name} also reads from the way to it, and needs the old format"
                edit.decline(path.transdata.node, Declined(reason, at=reader, met=6))
            else:
                kept.append(path)
        if len(kept) == len(paths):
            break
        paths = kept
    return paths


def _report_faults(
    start: Port, kept: Path, paths: Sequence[Path], finder: PathFinder, edit: Rewriter
) -> None:
    survivor, inside = kept.transdata.node, uses_on(paths)
    if fault := next(filter(None, (_reblocking(path, start, edit.graph) for path in paths)), None):
        fault.report(edit, survivor)
    for path in paths:
        if _result(path) != _result(kept):
            cause = f"{path.transdata.node.name} gives {_result(path)}, not {_result(kept)}"
            Fault("error", cause).report(edit, survivor)
    for hop in dict.fromkeys(hop for path in paths for hop in path.hops):
        for reader in finder.readers(hop.exit, inside, edit.graph):
            cause = f"{reader.name} reads {edit.graph.node(hop.exit.node).name} too, and needs the old format"
            Fault("error", cause).report(edit, survivor)


def _reblocking(path: Path, start: Port, graph: Graph) -> Fault | None:
    return reblocking(path.transdata, _dtype(start, graph)) if path.hops else None


def _hand_on_waiting(transdata: Node, edit: Rewriter) -> None:
    graph = edit.graph
    wait_for(edit, graph.consumers(transdata)[0], graph.control_predecessors(transdata))
    edit.update(transdata, control_inputs=())


def _bypass(transdata: Node, edit: Rewriter) -> None:
    """Its producer takes over all outgoing edges, and its first consumer the incoming control edges."""
    _hand_on_waiting(transdata, edit)
    source = cast(Port, edit.graph.node(transdata).source())
    copy_control_successors(edit, transdata, edit.graph.node(source.node))
    for successor in edit.graph.control_successors(transdata):
        edit.remove_control(transdata, successor)
    edit.replace_uses(transdata, source)


def _move_to(start: Port, path: Path, edit: Rewriter) -> Node:
    """Makes the path's TransData read the start, in the start's dtype and subgraph."""
    node, _, before, after = path.transdata
    dtype, scope = _dtype(start, edit.graph), edit.graph.node(start.node).scope
    return edit.update(
        node,
        name=node.name if scope == node.scope else edit.free_name(node.name, scope),
        scope=scope,
        inputs=[Input(start, replace(before, dtype=dtype))],
        outputs=[replace(after, dtype=dtype)],
    )


def _store_as(layout: Tensor, hop: Hop, edit: Rewriter) -> None:
    def converted(old: object) -> Tensor:
        tensor = cast(Tensor, old)
        return replace(layout, dtype=tensor.dtype, name=tensor.name, attrs=tensor.attrs)

    entered = edit.graph.node(hop.entry.node)
    edit.set_input_tensor(entered, hop.entry.input, converted(entered.inputs[hop.entry.input].tensor))
    edit.set_output(hop.exit.node, hop.exit.output, converted(edit.graph.output(hop.exit)))
    if (data := edit.graph.node(hop.exit.node)).op == "Data" and data.inputs and data.inputs[0].tensor:
        edit.set_input_tensor(data, 0, converted(data.inputs[0].tensor))
    edit.explain(entered, f"it now comes after the conversion to {layout.format}")
