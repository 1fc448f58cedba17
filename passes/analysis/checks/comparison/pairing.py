"""Which tensor of one graph should hold the values of which tensor of another."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from passes.analysis.diff.steps.evidence import Evidence
from passes.evaluation.graphs import results_of
from passes.ir import Graph, Node, NodeId, Port
from passes.ir.order import topological
from passes.ops.constants import CONSTANT_OPS

_FUSED_BEHIND = frozenset({
    "Add", "BatchNorm", "BiasAdd", "ClipByValue", "HardSigmoid", "LeakyRelu", "Mul", "Relu", "Relu6",
    "Sigmoid", "Tanh", "onnx.Clip",
})  # fmt: skip


class TensorPair(NamedTuple):
    before: Port
    after: Port
    is_result: bool = False


def pair_tensors(
    before: Graph, after: Graph, matched: Mapping[NodeId, NodeId] | None = None
) -> list[TensorPair]:
    """In the order of `after`. `matched` maps ids before to ids after, and by default each to itself.

    Nodes that correspond pair their outputs. A tensor that is gone is paired with the one that its readers
    read in its place, or else with the one that has its name. The results are paired in order.
    """
    namesakes = {}
    if matched is None:
        matched = {node.id: node.id for node in before.nodes if node.id in after}
        namesakes = Evidence(before, after).namesakes if len(matched) < len(before) else {}
    nodes = [(before.node(old), after.node(new)) for old, new in matched.items()]
    pairs = dict.fromkeys(pair for old, new in nodes for pair in _replacements(old, new, matched))
    paired = {was for was, _ in pairs}
    pairs |= {
        (was, now): None
        for was, now in namesakes.items()
        if was.node not in after and now.node not in before and was not in paired
    }
    taken_over = {now for _, now in pairs}
    for old, new in nodes:
        for index in range(min(len(old.outputs), len(new.outputs))):
            # A convolution that took in its batch norm gives what that gave, and no longer what it did.
            if new.port(index) not in taken_over or _is_untouched(old, new, matched):
                pairs[_last_taken_in(old, new, before, matched).port(index), new.port(index)] = None
    results = set(_results(before, after, matched))
    position = {node.id: index for index, node in enumerate(topological(after, None))}
    ordered = sorted({*pairs, *results}, key=lambda pair: (position[pair[1].node], pair[1].output, pair[0]))
    return [TensorPair(*pair, pair in results) for pair in ordered]


def _replacements(old: Node, new: Node, matched: Mapping[NodeId, NodeId]) -> Iterator[tuple[Port, Port]]:
    if old.op == new.op and len(old.inputs) == len(new.inputs):
        for (was, _), (now, _) in zip(old.inputs, new.inputs, strict=True):
            if was and now and was.node not in matched:
                yield was, now


def _last_taken_in(old: Node, new: Node, before: Graph, matched: Mapping[NodeId, NodeId]) -> Node:
    """A node that becomes another op may take in the element-wise ops that followed it, and are gone."""
    last, extra_operands = old, len(new.inputs) > len(old.inputs)
    while old.op != new.op and len(last.outputs) == len(readers := before.consumers(last)) == 1:
        reader = readers[0]
        operands = [each for each in before.producers(reader) if each.op not in CONSTANT_OPS]
        if reader.id in matched or reader.op not in _FUSED_BEHIND or (operands[1:] and not extra_operands):
            break
        last = reader
    return last


def _is_untouched(old: Node, new: Node, matched: Mapping[NodeId, NodeId]) -> bool:
    sources = [matched.get(port.node) for _, port in old.connected()]
    return old.op == new.op and sources == [port.node for _, port in new.connected()]


def _results(before: Graph, after: Graph, matched: Mapping[NodeId, NodeId]) -> Iterator[tuple[Port, Port]]:
    if before.level == "kernel":
        stored = (node for node in before.nodes if node.op == "Output" and node.id in matched)
        return ((node.port(), Port(matched[node.id])) for node in stored)
    return ((was, now) for (was, _), (now, _) in zip(results_of(before), results_of(after), strict=False))
