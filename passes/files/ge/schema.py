"""The compiler's ModelDef message. Only the binary forms need it: text names its own fields."""

from functools import cache
from typing import Any

from passes.files.protobuf import Message

DATA_TYPES = [
    f"DT_{name}"
    for name in """
    UNDEFINED FLOAT FLOAT16 INT8 UINT8 INT16 UINT16 INT32 INT64 UINT32 UINT64 BOOL DOUBLE STRING
    DUAL_SUB_INT8 DUAL_SUB_UINT8 COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE
    STRING_REF DUAL VARIANT BF16 INT4 UINT1 INT2 UINT2 COMPLEX32 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN
    FLOAT8_E8M0 FLOAT6_E3M2 FLOAT6_E2M3 FLOAT4_E2M1 FLOAT4_E1M2 HIFLOAT4
    """.split()  # noqa: SIM905
]
"""The numbering of a descriptor's ``dtype`` field. Attribute values use another one."""

LIST_TYPES = [
    f"VT_LIST_{name}"
    for name in "NONE STRING INT FLOAT BOOL BYTES TENSOR_DESC TENSOR GRAPH NAMED_ATTRS DATA_TYPE".split()  # noqa: SIM905
]

# On the wire a map is a list of entries. Reading it as one keeps keys that are not UTF-8.
MESSAGES = {
    "ModelDef": """1 name bytes; 2 version uint32; 3 custom_version bytes; 7 graph GraphDef*;
        11 attr AttrEntry*; 12 attr_groups AttrGroups""",
    "GraphDef": """1 name bytes; 4 input bytes*; 5 output bytes*; 6 op OpDef*; 11 attr AttrEntry*;
        12 attr_groups AttrGroups""",
    "OpDef": """1 name bytes; 2 type bytes; 5 input bytes*; 10 attr AttrEntry*; 11 attr_groups AttrGroups;
        20 has_out_attr bool; 21 id int64; 22 stream_id int64; 23 input_name bytes*; 24 src_name bytes*;
        25 src_index int64*; 26 dst_name bytes*; 27 dst_index int64*; 28 input_i int64*; 29 output_i int64*;
        30 workspace int64*; 31 workspace_bytes int64*; 32 is_input_const bool*;
        33 input_desc TensorDescriptor*; 34 output_desc TensorDescriptor*; 35 subgraph_name bytes*""",
    "TensorDescriptor": """1 name bytes; 2 dtype DataType; 3 shape ShapeDef; 4 layout bytes;
        5 attr AttrEntry*; 6 attr_groups AttrGroups; 9 has_out_attr bool; 10 size int64; 11 weight_size int64;
        12 reuse_input bool; 13 output_tensor bool; 14 device_type bytes; 15 input_tensor bool;
        16 real_dim_cnt int64; 17 reuse_input_index int64; 18 data_offset int64; 19 cmps_size int64;
        20 cmps_tab bytes; 21 cmps_tab_offset int64""",
    "ShapeDef": "1 dim int64*",
    "TensorDef": "1 desc TensorDescriptor; 2 data bytes",
    "NamedAttrs": "1 name bytes; 2 attr AttrEntry*",
    "AttrEntry": "1 key bytes; 2 value AttrDef",
    "AttrDef": """1 list ListValue; 2 s bytes; 3 i int64; 4 f float; 5 b bool; 7 bt bytes;
        10 func NamedAttrs; 11 td TensorDescriptor; 12 t TensorDef; 13 g GraphDef;
        14 list_list_int ListListInt; 15 dt int64; 16 list_list_float ListListFloat; 17 expression bytes""",
    "ListValue": """2 s bytes*; 3 i int64*; 4 f float*; 5 b bool*; 7 bt bytes*; 8 td TensorDescriptor*;
        9 t TensorDef*; 10 g GraphDef*; 11 na NamedAttrs*; 12 dt int64*; 20 val_type ListValueType""",
    "ListListInt": "1 list_list_i ListInt*",
    "ListInt": "1 list_i int64*",
    "ListListFloat": "1 list_list_f ListFloat*",
    "ListFloat": "1 list_f float*",
    "AttrGroups": "1 other_group_def OtherGroup; 2 attr_group_def AttrGroup*",
    "OtherGroup": "1 attr OtherEntry*",
    "OtherEntry": "1 key bytes; 2 value OtherValue",
    "OtherValue": "1 s bytes; 2 i int64; 3 f float; 4 b bool; 5 bt bytes",
    "AttrGroup": "3 tensor_attr_group TensorGroup; 4 shape_env_attr_group ShapeEnv",
    "TensorGroup": "1 origin_symbol_shape bytes*; 2 symbolic_value bytes*",
    "ShapeEnv": """1 symbol_to_value HintEntry*; 2 value_to_symbol SymbolsEntry*;
        3 symbol_to_source SourceEntry*; 4 replacements ReplacementEntry*; 5 symbol_check_infos Guard*;
        6 symbol_assert_infos Guard*; 7 shape_setting ShapeSetting; 8 unique_sym_id uint64""",
    "HintEntry": "1 key bytes; 2 value int64",
    "SymbolsEntry": "1 key int64; 2 value Symbols",
    "Symbols": "1 symbols bytes*",
    "SourceEntry": "1 key bytes; 2 value Source",
    "Source": "1 input_data_idx int64; 2 dim_idx int64",
    "ReplacementEntry": "1 key bytes; 2 value Replacement",
    "Replacement": "1 replace_expr bytes; 2 rank int32",
    "Guard": "1 expr bytes; 2 file bytes; 3 line int64; 4 dfx bytes",
    "ShapeSetting": "1 specialize_zero_one bool; 2 dynamic_mode int32",
}


@cache
def model_class() -> Any:
    """ModelDef as a class of the protobuf library, which is imported only now."""
    from passes.files.protobuf import binary

    return binary.message_class("ModelDef", MESSAGES, {"DataType": DATA_TYPES, "ListValueType": LIST_TYPES})


def decode_model(data: bytes) -> Message:
    from passes.files.protobuf import binary

    return binary.decode(data, model_class())


@cache
def field_names(message: str, *, repeated_only: bool = False) -> tuple[str, ...]:
    """The names of a message's fields, in the order in which the compiler writes them."""
    fields = (field.split() for field in MESSAGES[message].split(";"))
    return tuple(name for _, name, type_name in fields if type_name.endswith("*") or not repeated_only)


def in_order(message: Message, type_name: str) -> Message:
    """The message with its fields in the compiler's order, and unknown ones last."""
    known = {name: message.fields[name] for name in field_names(type_name) if name in message}
    return Message(known | message.fields)
