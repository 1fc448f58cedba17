"""A second port on a subgraph's boundary, so that a tensor can cross it in two formats."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from passes.engine import Rewriter
from passes.ir import Input, Node, Port, Tensor, Use
from passes.ops.constants import PARENT_INDEX
from passes.transforms.operators.same_transdata_breadth_fusion.cast_paths import (
    Hop,
    Path,
    PathFinder,
    uses_on,
)


def with_own_ports(paths: Sequence[Path], finder: PathFinder, edit: Rewriter) -> list[Path]:
    """The same paths, moved to a new port wherever they share a boundary with other readers."""
    depths = {hop: depth for path in paths for depth, hop in enumerate(path.hops)}
    # From the far end, because the port that is left behind is one more reader for the hop before it.
    for hop in sorted(depths, key=depths.__getitem__, reverse=True):
        inside = uses_on(paths)
        if finder.outside_reader(hop.exit, inside, edit.graph):
            entered = edit.graph.node(hop.entry.node)
            twin = (_new_result if entered.op == "NetOutput" else _new_argument)(entered, hop, edit)
            for use in edit.graph.uses(hop.exit):
                if use in inside:
                    edit.connect(twin.exit, use.node, use.input)
            paths = [
                path._replace(hops=tuple(twin if each == hop else each for each in path.hops))
                for path in paths
            ]
    return list(paths)


def _new_argument(call: Node, hop: Hop, edit: Rewriter) -> Hop:
    entry = _add_input(call, call.inputs[hop.entry.input], edit)
    scope, tensor = call.subgraphs[0], cast(Tensor, edit.graph.output(hop.exit))
    name = edit.free_name(f"{scope}_transdata_fusion_arg_{entry.input}", scope)
    data = edit.add(name, "Data", [Input(None, tensor)], [tensor], {PARENT_INDEX: entry.input}, scope=scope)
    return Hop(entry, data.port())


def _new_result(sink: Node, hop: Hop, edit: Rewriter) -> Hop:
    call = edit.graph.node(hop.exit.node)
    index, (source, tensor) = len(call.outputs), sink.inputs[hop.entry.input]
    assert tensor is not None
    entry = _add_input(
        sink, Input(source, replace(tensor, attrs={**tensor.attrs, PARENT_INDEX: index})), edit
    )
    edit.set_output(call, index, replace(call.tensors[hop.exit.output], name=""))
    _name_port(call, "output", index, edit)
    return Hop(entry, Port(call.id, index))


def _add_input(node: Node, new: Input, edit: Rewriter) -> Use:
    edit.update(node, inputs=(*node.inputs, new))
    _name_port(node, "input", len(node.inputs), edit)
    return Use(node.id, len(node.inputs))


def _name_port(node: Node, side: str, index: int, edit: Rewriter) -> None:
    """A port after the named ones has its default name anyway. Otherwise attributes hold it, as in a dump."""
    node = edit.graph.node(node)
    if not (node.input_names if side == "input" else node.output_names):
        added = {f"_{side}_name_key": f"__{side}{index}", f"_{side}_name_value": index}
        edit.update_attrs(node, **{key: (*node.attrs.get(key, ()), value) for key, value in added.items()})
