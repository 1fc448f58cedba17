"""The ops that give an operator graph its structure."""

from passes.ir import Node
from passes.ops.onnx_nodes import record_of

GRAPH_INPUTS = frozenset({"Data", "RefData", "AippData", "AnnData"})
CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
LOOPS = frozenset({"While", "StatelessWhile", "_While"})


def is_call(node: Node) -> bool:
    """Whether the node runs its one subgraph once: a PartitionedCall, or a call of an ONNX function."""
    return node.op in CALLS or bool(node.subgraphs and record_of(node).get("is_call"))
