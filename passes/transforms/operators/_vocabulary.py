"""Kinds of node, and attribute names, that several passes share."""

from passes.ir import Graph, Node

SWITCHES = frozenset({"Switch", "RefSwitch"})
MERGES = frozenset({"Merge", "RefMerge"})
ENTERS = frozenset({"Enter", "RefEnter"})
VARIABLES = frozenset({"Variable", "VariableV2", "VarHandleOp"})

NO_NEED_TO_FOLD = "no_need_constant_folding"
DO_NOT_FOLD = "_do_not_constant_folding"
FUSED = "_is_compiled_fusion_op"
SPLIT_ORIGIN = "_split_shapen_origin_name"
STREAM_LABEL = "_stream_label"


def folding_ban(node: Node) -> str | None:
    """The attribute that forbids folding this node, if it has one."""
    if NO_NEED_TO_FOLD in node.attrs:
        return NO_NEED_TO_FOLD
    return DO_NOT_FOLD if node.attrs.get(DO_NOT_FOLD) else None


def writes_variable(node: Node) -> bool:
    return node.op.startswith(("Assign", "Apply")) or bool(node.attrs.get("reference"))


def came_from_onnx(graph: Graph) -> bool:
    """Such a graph is spared the faults of single kernels: the original's importer may choose other ops."""
    return "onnx_opset" in graph.header.attrs
