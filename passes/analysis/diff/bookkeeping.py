"""Which attributes and names are the compiler's notes to itself, and which record where a node came from."""

import re
from functools import lru_cache

from passes.ir import Node
from passes.ir.origins import ORIGINAL_NAMES as ORIGINAL_NAMES
from passes.ir.origins import ORIGINAL_TYPES as ORIGINAL_TYPES

FUSION_SCOPE = "fusion_scope"

_RENUMBERED = (
    "id", "input_name", "src_name", "src_index", "dst_name", "dst_index", "parentId", "peerIndex",
    "_src_out_peer_index_for_ge_txt_load", "_parentNodeName", "_peerNodeName", "_parent_graph_name",
    "_graph_name", FUSION_SCOPE,
)  # fmt: skip
_DUPLICATED = (
    "has_out_attr", "real_dim_cnt", "device_type", r"\w+_for_int", "origin_shape_initialized",
    "origin_format_is_set", r"_(in|out)put_name_(idx_)?(key|value)", "_opt_input", r"_ir_\w+",
)  # fmt: skip
_PROGRESS = (
    "OwnerGraphIsUnknown", "is_input_const", "isCheckSupported", "has_infered_verified", "infer_format",
    "infer_reshape_type", "_node_need_compile", "_no_need_precompile", "_need_run_after_getshape",
    "_session_graph_id", "(Graph|Session|Global)Options", "LxFusionOptimized", r"_is_connected_to_\w+",
)  # fmt: skip
_ENGINE = (
    "_ge_attr_op_kernel_lib_name", r"_lxfusion_\w+", "_engine_type", "_coretype", "imply_type", r"_fe_\w+",
    r"tvm_\w+", r"_?tbe\w*", "_op_slice_info", "op_para_size", "ub_atomic_params", "_is_n_batch_split",
    "_is_custom_op",
)  # fmt: skip
_MEMORY = (
    "input_i", "output_i", r"workspace\w*", "data_offset", "stream_id", "(IN|OUT)PUT_IS_VAR",
    "is_(first|last)_node", "continuous_(in|out)put", "_output_offset_for_buffer_fusion",
    "is_end_of_inputmem_lifecycle", "true_branch_stream",
)  # fmt: skip
_LISTED = re.compile("|".join((*_RENUMBERED, *_DUPLICATED, *_PROGRESS, *_ENGINE, *_MEMORY)))

# On a node these could be the operator's own, as `size` is for LRN.
_LISTED_FOR_TENSORS = frozenset((
    "size", "weight_size", "reuse_input", "reuse_input_index", "input_tensor", "output_tensor",
    "cmps_size", "cmps_tab", "cmps_tab_offset",
))  # fmt: skip
_NAMED_AFTER_THE_NODE = ("_pattern", "_kernelname")
_MEANINGFUL_THOUGH_UNDECLARED = re.compile(r"value|index|_parent_node_index|_datadump_\w+|\w*pass_name\w*")

_GENERATED_NAME = re.compile(
    r"^(PlaceHolder|End)_?\d+$|trans_[A-Za-z0-9]+_\d+|dynamic_const_\d+|new_sub_graph\d+|ge_default_\d+"
)


def is_bookkeeping(key: str, node: Node, *, on_tensor: bool = False) -> bool:
    """Whether this attribute of the node, or of one of its tensors, says nothing of what the graph computes.

    Where the node lists its operator's own attributes, that list decides. A leading underscore never does.
    """
    if on_tensor:
        return key in _LISTED_FOR_TENSORS or _is_listed(key)
    if key in node.fields and key not in node.attrs:
        return True
    if isinstance(declared := node.attrs.get("_ir_attr_names"), tuple | list) and declared:
        return key not in declared and not _MEANINGFUL_THOUGH_UNDECLARED.fullmatch(key)
    return _is_listed(key) or key.endswith(_NAMED_AFTER_THE_NODE)


@lru_cache(maxsize=4096)
def _is_listed(key: str) -> bool:
    return _LISTED.fullmatch(key) is not None


def is_generated(name: str) -> bool:
    """Whether the compiler made the name from a counter, so that it may mean another node next time."""
    return _GENERATED_NAME.search(name) is not None


def original_names(node: Node) -> tuple[str, ...]:
    """The nodes of the user's model that the compiler says this node stands for."""
    recorded = node.attrs.get(ORIGINAL_NAMES)
    names = recorded if isinstance(recorded, tuple | list) else (recorded,)
    return tuple(dict.fromkeys(name for name in names if name and isinstance(name, str)))
