"""Matching nodes of equal name, and nodes whose tensors have equal names."""

from passes._support.cancelling import with_checkpoints
from passes.analysis.diff.bookkeeping import is_generated
from passes.analysis.diff.matching.pairing import Pairing
from passes.analysis.diff.matching.side import Side, Way
from passes.ir import NodeId, Tensor
from passes.ops.constants import CONSTANT_OPS


def match_namesakes(pairing: Pairing) -> None:
    """Namesakes of one op match if they also share the name of a neighbour."""
    for was, now in with_checkpoints(pairing.namesakes):
        around = _names_around(pairing.old, was) & _names_around(pairing.new, now)
        if pairing.same_op(was, now) and not all(is_generated(name) for _, name in around):
            pairing.add(was, now, "name")


def match_tensor_names(pairing: Pairing) -> None:
    """Nodes of one op match if they write a tensor of one name, and a neighbour of each does so too."""
    olds, news = pairing.left_over()
    writers = {_tensor_name(pairing.new, now): now for now in news}
    for was in with_checkpoints(olds):
        name = _tensor_name(pairing.old, was)
        if name and (now := writers.get(name)) is not None and pairing.is_free(was, now):
            around = _tensors_around(pairing.old, was) & _tensors_around(pairing.new, now)
            if around and pairing.same_op(was, now):
                pairing.add(was, now, "name" if pairing.same_name(was, now) else "tensor name")


def drop_strays(pairing: Pairing) -> None:
    """Where names tell, two look-alikes that write different tensors in different places are two nodes."""
    old, new = pairing.old, pairing.new
    named = {was for was, now in pairing.namesakes if pairing.same_op(was, now)}
    guesses = {was: now for was, now in pairing.guesses() if pairing.names_survive or was in named}
    for was, now in list(guesses.items()):
        names = _tensor_name(old, was), _tensor_name(new, now)
        if not all(names) or names[0] == names[1] or not old.neighbours(was, Way.PRODUCER):
            continue
        mine, theirs = (_computed_around(side, node) for side, node in ((old, was), (new, now)))
        if theirs.isdisjoint((way, pairing.forward.get(each)) for way, each in mine):
            pairing.undo(was, now)
            for each in guesses.keys() & old.neighbours(was, Way.PRODUCER):
                if old.nodes[each].op in CONSTANT_OPS and each in pairing.forward:
                    pairing.undo(each, guesses[each])


def match_moved(pairing: Pairing) -> None:
    """Namesakes of one op for which nothing better was found are taken for one node in a new place."""
    for was, now in pairing.namesakes:
        if pairing.is_free(was, now) and pairing.same_op(was, now):
            pairing.add(was, now, "name", guess=True)


def _names_around(side: Side, node: NodeId) -> set[tuple[Way, str]]:
    return {(way, side.nodes[other].name) for way, _, other in side.links[node]}


def _tensor_name(side: Side, node: NodeId) -> str:
    outputs = side.nodes[node].outputs
    return outputs[0].name if outputs and isinstance(outputs[0], Tensor) else ""


def _tensors_around(side: Side, node: NodeId) -> set[tuple[Way, str]]:
    return {(way, name) for way, _, other in side.links[node] if (name := _tensor_name(side, other))}


def _computed_around(side: Side, node: NodeId) -> set[tuple[Way, NodeId]]:
    return {(way, other) for way, _, other in side.links[node] if side.nodes[other].op not in CONSTANT_OPS}
