"""Kinds of node, and attribute names, that several passes share."""

from passes.ir import Graph, Node
from passes.ops.constants import constant_of

SWITCHES = frozenset({"Switch", "RefSwitch"})
MERGES = frozenset({"Merge", "RefMerge"})
ENTERS = frozenset({"Enter", "RefEnter"})
VARIABLES = frozenset({"Variable", "VariableV2", "VarHandleOp"})

NO_NEED_TO_FOLD = "no_need_constant_folding"
DO_NOT_FOLD = "_do_not_constant_folding"
SPLIT_ORIGIN = "_split_shapen_origin_name"
STREAM_LABEL = "_stream_label"


def folding_ban(node: Node) -> str | None:
    """The attribute that forbids folding this node, if it has one."""
    if NO_NEED_TO_FOLD in node.attrs:
        return NO_NEED_TO_FOLD
    return DO_NOT_FOLD if node.attrs.get(DO_NOT_FOLD) else None


def writes_variable(node: Node) -> bool:
    return node.op.startswith(("Assign", "Apply")) or bool(node.attrs.get("reference"))


def draws_at_random(node: Node, graph: Graph) -> bool:
    """Whether this is a Dropout that may be in training mode."""
    if node.op != "onnx.Dropout" or len(node.inputs) < 3 or node.source(2) is None:
        return False
    mode = constant_of(graph, node, 2)
    return mode is None or (array := mode.array()) is None or bool(array.any())


def came_from_onnx(graph: Graph) -> bool:
    """Such a graph is spared the faults of single kernels: the original's importer may choose other ops."""
    return "onnx_opset" in graph.header.attrs
