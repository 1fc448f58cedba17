"""Matching an op with its form for another way of storing tensors: blocked, or quantized."""

from difflib import SequenceMatcher

from passes._support.cancelling import with_checkpoints
from passes.analysis.diff.matching.pairing import Pairing
from passes.analysis.diff.matching.side import Side, Way
from passes.ir import Node, NodeId
from passes.ops.constants import CONSTANT_OPS
from passes.ops.onnx_nodes import DOMAIN, record_of
from passes.ops.onnx_only.blocked import NCHWC

_PLAIN_FORMS = {"Upsample": "Resize", "QGemm": "Gemm", "FusedConv": "Conv"}
_FARTHEST = 6
"""How many unmatched nodes may lie between a node and the matched one that it is found from."""


def match_kin(pairing: Pairing) -> bool:
    """Two such nodes match if they follow the same matched node, the closest names first. Tells if any do."""
    old, new = pairing.old, pairing.new
    olds, news = pairing.left_over()
    if not any(
        _is_stored_otherwise(side.nodes[each]) for side, ids in ((old, olds), (new, news)) for each in ids
    ):
        return False
    matched = len(pairing.forward)
    for now in with_checkpoints(news):
        node = new.nodes[now]
        if not _family(node) or (above := _matched_above(new, now, pairing.backward)) is None:
            continue
        found = _unmatched_after(old, pairing.backward[above], pairing.forward, _family(node))
        likeness = {
            was: SequenceMatcher(None, old.nodes[was].name, node.name).ratio()
            for was in sorted(found)
            if _is_stored_otherwise(old.nodes[was]) != _is_stored_otherwise(node)
        }
        if likeness:
            pairing.add(max(likeness, key=likeness.__getitem__), now, "structure", guess=True)
    return len(pairing.forward) > matched


def _is_stored_otherwise(node: Node) -> bool:
    return node.attrs.get(DOMAIN) == NCHWC or record_of(node).get("op", "").startswith(("QLinear", "QGemm"))


def _family(node: Node) -> str:
    """The ONNX op in its plain form. Empty for a node that is not from ONNX, and for a constant."""
    op = "" if node.op in CONSTANT_OPS else record_of(node).get("op", "").removeprefix("QLinear")
    return _PLAIN_FORMS.get(op, op)


def _matched_above(side: Side, node: NodeId, matched: dict[NodeId, NodeId]) -> NodeId | None:
    """The nearest matched node on the way up through the first computed inputs."""
    for _ in range(_FARTHEST + 1):
        sources = (
            each for each in side.neighbours(node, Way.PRODUCER) if side.nodes[each].op not in CONSTANT_OPS
        )
        if (source := next(sources, None)) is None:
            return None
        if (node := source) in matched:
            return node
    return None


def _unmatched_after(side: Side, start: NodeId, matched: dict[NodeId, NodeId], family: str) -> set[NodeId]:
    """The first nodes of a family on each way down through unmatched nodes."""
    found, level = set(), {start}
    for _ in range(_FARTHEST + 1):
        level = {
            each for node in level for each in side.neighbours(node, Way.CONSUMER) if each not in matched
        }
        found |= {each for each in level if _family(side.nodes[each]) == family}
        level -= found
    return found
