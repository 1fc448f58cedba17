from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from passes._support.wording import shape_text
from passes.engine import Applied, Declined, Pass, Rewriter
from passes.ir import Graph, Input, Node, Port, Tensor, Use
from passes.ir.order import topological
from passes.transforms.operators._deletion import copy_control_successors, wait_for
from passes.transforms.operators._reporting import Fault, layout_text, several
from passes.transforms.operators._trans_ops import reblocking
from passes.transforms.operators._twins import Traits, difference, node_set
from passes.transforms.operators._vocabulary import STREAM_LABEL
from passes.transforms.operators.same_transdata_breadth_fusion.cast_paths import (
    Hop,
    Path,
    PathFinder,
    outside_reader,
    uses_on,
)

_NO_START = frozenset({"Cast", "Transpose", "TransposeD", "Reshape", "TransData"})


class _Fusion(NamedTuple):
    """A step whose edits have been made."""

    start: Node
    outcome: Applied

    def close(self, edit: Rewriter) -> None:
        edit.visit(self.start)
        edit.step(self.outcome.title, self.outcome.reason, source=self.outcome.source)


class SameTransdataBreadthFusion(Pass):
    """Converts a tensor's format once, where several branches each convert it in the same way.

    A branch may pass through Casts, and into or out of a called subgraph, before its TransData. A Cast
    treats every element alike, so it can as well run after the conversion. The earliest TransData moves up
    to the tensor and the others go. A branch stays out if something else reads one of its Casts.
    """

    faults = (
        "A TransData that moves above a Cast keeps its shape, though the block size depends on the dtype.",
        "The stored shapes and the groups of the results are not compared.",
    )
    departures = ("The only subgraphs that branches are followed through are those of a PartitionedCall.",)

    def run(self, edit: Rewriter) -> None:
        # A moved TransData must come before its Casts in the list. Sorting costs as much as the graph is
        # large, so it is done once, and each step stays open until it is known not to be the last.
        latest: _Fusion | None = None
        for start, paths in self._fusable(edit):
            if latest:
                latest.close(edit)
            latest = _fuse(start, paths, edit)
        if latest:
            edit.relist(topological(edit.graph, None))
            latest.close(edit)

    def _fusable(self, edit: Rewriter) -> Iterator[tuple[Port, list[Path]]]:
        """Each output with a group of two or more alike paths from it, the earliest TransData first."""
        finder = PathFinder(edit.graph)
        for node in topological(edit.graph, None):
            if node.op in _NO_START:
                continue
            edit.visit(node)
            for start in map(node.port, range(len(node.outputs))):
                for alike in self._groups(start, finder.paths_from(start, edit.graph), edit):
                    if len(paths := _self_contained(alike, edit)) > 1:
                        yield start, sorted(paths, key=lambda path: edit.graph.place(path.transdata.node))

    def _groups(self, start: Port, paths: Sequence[Path], edit: Rewriter) -> list[list[Path]]:
        groups: dict[Hashable, list[Path]] = defaultdict(list)
        eldest: tuple[Node, Traits] | None = None
        for path in paths:
            node, traits = path.transdata.node, _traits(path, edit.graph)
            if self.corrected:
                traits = {**traits, "result": _result(path)}
                if path.hops and (fault := reblocking(path.transdata, _dtype(start, edit.graph))):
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
    casts = [each for hop in path.hops if (each := graph.node(hop.entry.node)).op == "Cast"]
    branches = [each for hop in casts for each in graph.control_predecessors(hop) if each.op == "Identity"]
    return {
        "formats": f"{before.format} → {after.format}",
        "origin shapes": f"{shape_text(before.model_shape)} → {shape_text(after.model_shape)}",
        "stream label": str(node.attrs.get(STREAM_LABEL) or "none"),
        "control predecessors": node_set(graph.control_predecessors(node) + branches),
    }


def _result(path: Path) -> str:
    after = path.transdata.after
    return layout_text(after) + (f" in {after.groups} groups" if after.groups > 1 else "")


def _dtype(port: Port, graph: Graph) -> str:
    return cast(Tensor, graph.output(port)).dtype


def _self_contained(paths: list[Path], edit: Rewriter) -> list[Path]:
    """Drops the paths whose Casts also feed something else, which may expose further ones."""
    while len(paths) > 1:
        inside, kept = uses_on(paths), []
        for path in paths:
            if reader := outside_reader(path, inside, edit.graph):
                reason = f"{reader.name} also reads from the way to it, and needs the old format"
                edit.decline(path.transdata.node, Declined(reason, at=reader, met=6))
            else:
                kept.append(path)
        if len(kept) == len(paths):
            break
        paths = kept
    return paths


def _fuse(start: Port, paths: Sequence[Path], edit: Rewriter) -> _Fusion:
    first, dtype = paths[0].transdata, _dtype(start, edit.graph)
    _report_faults(paths, dtype, edit)
    hops = list(dict.fromkeys(hop for path in paths for hop in path.hops))
    readers = dict.fromkeys(use for path in paths for use in _first_readers(path, edit.graph))
    for path in paths:
        _hand_over_control(path.transdata.node, edit)
    for path in paths if hops else paths[1:]:
        edit.replace_uses(path.transdata.node, path.transdata.source)
    for path in paths[1:]:
        edit.remove(path.transdata.node)
    survivor = _move_to(start, paths[0], edit) if hops else edit.update(first.node, control_inputs=())
    for use in readers:
        edit.connect(survivor, use.node, use.input)
    for hop in hops:
        _store_as(first.after, hop, edit)
    casts = dict.fromkeys(each.name for hop in hops if (each := edit.graph.node(hop.entry.node)).op == "Cast")
    outcome = Applied(
        f"Convert {edit.graph.node(start.node).name} to {first.after.format} once",
        f"{several(path.transdata.node for path in paths)} each convert it from {first.before.format}."
        + (f" The new format now runs through {several(casts)}." if casts else ""),
    )
    return _Fusion(edit.graph.node(start.node), outcome)


def _report_faults(paths: Sequence[Path], dtype: str, edit: Rewriter) -> None:
    first = paths[0]
    if first.hops and (fault := reblocking(first.transdata, dtype)):
        fault.report(edit, first.transdata.node)
    for path in paths:
        if _result(path) != _result(first):
            cause = f"{path.transdata.node.name} gives {_result(path)}, not {_result(first)}"
            Fault("error", cause).report(edit, first.transdata.node)


def _first_readers(path: Path, graph: Graph) -> Sequence[Use]:
    """The inputs that will read the one TransData that is left."""
    return [path.hops[0].entry] if path.hops else graph.uses(path.transdata.node.port())


def _hand_over_control(transdata: Node, edit: Rewriter) -> None:
    graph = edit.graph
    wait_for(edit, graph.consumers(transdata)[0], graph.control_predecessors(transdata))
    copy_control_successors(edit, transdata, graph.producers(transdata)[0])
    for successor in graph.control_successors(transdata):
        edit.remove_control(transdata, successor)


def _move_to(start: Port, path: Path, edit: Rewriter) -> Node:
    """Makes the path's TransData read the start, in the start's dtype and subgraph."""
    node, _, before, after = path.transdata
    dtype, scope = _dtype(start, edit.graph), edit.graph.node(start.node).scope
    return edit.update(
        node,
        name=node.name if scope == node.scope else edit.free_name(node.name, scope),
        scope=scope,
        inputs=[Input(start, replace(before, dtype=dtype))],
        control_inputs=(),
        outputs=[replace(after, dtype=dtype)],
    )


def _store_as(layout: Tensor, hop: Hop, edit: Rewriter) -> None:
    def converted(old: object) -> Tensor:
        tensor = cast(Tensor, old)
        return replace(layout, dtype=tensor.dtype, name=tensor.name, attrs=tensor.attrs)

    entered = edit.graph.node(hop.entry.node)
    edit.set_input_tensor(entered, hop.entry.input, converted(entered.inputs[hop.entry.input].tensor))
    edit.set_output(hop.exit.node, hop.exit.output, converted(edit.graph.output(hop.exit)))
    edit.explain(entered, f"it now comes after the conversion to {layout.format}")
