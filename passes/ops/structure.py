"""The ops that give an operator graph its structure."""

from passes.ir import Node
from passes.ops.onnx_nodes import record_of

GRAPH_INPUTS = frozenset({"Data", "RefData", "AippData", "AnnData"})
FED_OPS = GRAPH_INPUTS | {"PlaceHolder"}
"""Also the inputs of a part that the compiler has cut out of a graph."""
CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
IFS = frozenset({"If", "StatelessIf", "_If"})
CASES = frozenset({"Case", "StatelessCase"})
LOOPS = frozenset({"While", "StatelessWhile", "_While"})
ONNX_LOOP, ONNX_SCAN = "onnx.Loop", "onnx.Scan"
FUSED = "_is_compiled_fusion_op"
"""Marks a node that stands for several ops, of which its own is only one."""
FAN_OUT_ORDER = "_src_out_peer_index_for_ge_txt_load"
"""Only a dump has it. The compiler takes it off as it loads the file."""
RESIZED = "resized"
"""Among a header's fields: an input has got another shape than the file gave it."""


def is_call(node: Node) -> bool:
    """Whether the node runs its one subgraph once: a PartitionedCall, or a call of an ONNX function."""
    return node.op in CALLS or bool(node.subgraphs and record_of(node).get("is_call"))
