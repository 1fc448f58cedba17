"""The other forms of an operator graph: ge_onnx, TorchAir, .air, .om and the JSON from atc."""

import json

import pytest

import passes
from passes.ir import Port
from tests.files.support import as_air, as_om, contents, fixture, read, refusal

TEXT = fixture("ge_proto.txt").decode()


def const(descriptor):
    desc = f"desc {{ dtype: DT_INT8 shape {{ dim: 2 }} {descriptor} }}"
    return f'graph {{ op {{ name: "w" type: "Const" attr {{ key: "value" value {{ t {{ {desc} }} }} }} }} }}'


def test_air_reads_as_its_text():
    assert contents(read(as_air(TEXT))) == contents(read(TEXT))


@pytest.mark.parametrize(("location", "values"), [("weights/w", [3, 4]), ("../secret", None), ("gone", None)])
def test_air_weights_come_from_side_files_in_its_folder_only(tmp_path, location, values):
    (tmp_path / "model/weights").mkdir(parents=True)
    for name in ("model/weights/w", "secret"):
        (tmp_path / name).write_bytes(b"\3\4")
    path = tmp_path / "model/a.air"
    path.write_bytes(as_air(const(f'attr {{ key: "location" value {{ s: "{location}" }} }}')))
    array = passes.load(path).node("w").attrs["value"].array()
    assert (None if array is None else array.tolist()) == values


@pytest.mark.parametrize("wide", [True, False])
def test_om_with_either_part_table(wide):
    assert contents(read(as_om([(2, b"tasks"), (0, as_air(TEXT))], wide))) == contents(read(TEXT))


def test_om_weights_come_from_their_part():
    model = as_om([(0, as_air(const("data_offset: 1 weight_size: 2"))), (1, b"\7\3\4")])
    assert read(model).node("w").attrs["value"].array().tolist() == [3, 4]


def test_om_packed_keys_and_values_are_spelled_out():
    names = " ".join(f's: "key{number}"' for number in range(129))
    model = as_air(rf"""graph {{ op {{ name: "a"
        attr {{ key: "\000\001" value {{ list {{ i: 1 i: 0 }} }} }}
        attr {{ key: "\000\002" value {{ i: 1 }} }}
        attr {{ key: "\000\002\002" value {{ i: 1 }} }} }} }}
        attr {{ key: "om_compress_version" value {{ i: 1 }} }}
        attr {{ key: "attr_name_enum" value {{ list {{ {names} }} }} }}
        attr {{ key: "attr_value_enum" value {{ list {{ s: "x" s: "y" }} }} }}
        attr {{ key: "attrs_use_string_value" value {{ list {{ b: true b: true }} }} }}""")
    assert read(as_om([(0, model)])).node("a").attrs == {"key0": ("y", "x"), "key1": "y", "key128": 1}


def test_a_bad_om_says_what_is_wrong():
    model = as_om([(0, as_air(TEXT))])
    assert "Offset 288: the graph takes" in refusal(model[:-1])
    assert "encrypted" in refusal(model[:80] + b"\1" + model[81:])
    assert "no graph" in refusal(as_om([(1, b"weights")]))


def test_atc_json():
    attributes = {"eps": {"f": "1e-05"}, "info": {"s": '{\\"a\\": 1}'}, "axes": {"list": None}}
    output = {"dtype": "DT_FLOAT16", "layout": "ND", "shape": None}
    op = {
        "name": "a",
        "attr": [{"key": k, "value": v} for k, v in attributes.items()],
        "output_desc": [output],
    }
    node = read(json.dumps({"graph": [{"op": [op]}]})).node("a")
    assert node.attrs == {"eps": 1e-05, "info": '{"a": 1}', "axes": ()}
    assert (node.tensors[0].dtype, node.tensors[0].shape) == ("float16", ())


def test_a_bare_graph_def():
    assert read('name: "g" op { name: "a" type: "Data" }').name == "g"


def test_ge_onnx_descriptors_and_constants_are_gathered():
    w = read(fixture("ge_onnx.pbtxt")).node("w")
    tensor = w.tensors[0]
    assert (w.op, tensor.dtype, tensor.shape, tensor.origin_format) == ("Const", "int8", (2,), "NHWC")
    assert tensor.attrs == {"shape_range": ((1, 8),)}
    assert list(w.attrs) == ["value"]
    assert w.attrs["value"].array().tolist() == [3, 4]


def test_ge_onnx_zeros_json_ports_and_subgraphs():
    graph = read(fixture("ge_onnx.pbtxt"))
    call = graph.node("body_PartitionedCall_0")
    tensor = call.inputs[0].tensor
    assert (tensor.dtype, tensor.shape, tensor.format, tensor.attrs) == (
        "bool",
        (3,),
        "NCHW",
        {"placement": 1},
    )
    assert (call.attrs, call.fields, call.control_inputs) == ({"axis": 0}, {"stream_id": -1}, (0,))
    assert (call.subgraphs, graph.node("inner").scope, len(graph)) == (("body",), "body", 3)


def test_ge_onnx_without_attributes_keeps_its_edges():
    graph = read('graph { node { name: "a" op_type: "ge:Split" } node { name: "b" input: "a:1" } }')
    assert graph.node("b").source() == Port(0, 1)
    assert len(graph.node("a").outputs) == 2


def test_an_ordinary_onnx_model_in_text_goes_to_the_onnx_reader():
    graph = read("""ir_version: 8 opset_import { version: 17 } graph {
        input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_value: 2 } } } } }
        node { name: "relu" op_type: "Relu" input: "x" output: "y" } output { name: "y" } }""")
    assert graph.producer(graph.node("relu")).tensors[0].shape == (2,)


def test_torchair_strings_are_unwrapped():
    graph = read(fixture("torchair.pbtxt"))
    data, parts = graph.node("arg0"), graph.node("parts")
    assert (data.attrs, data.tensors[0].shape) == ({"index": 0}, (4,))
    assert (parts.source(), parts.control_inputs, parts.attrs) == (data.port(), (data.id,), {"mode": "SAME"})
    assert [tensor.dtype for tensor in parts.tensors] == ["bool", "int8"]


def test_torchair_ports_of_unknown_order_are_not_guessed():
    conv = read(fixture("torchair.pbtxt")).node("conv")
    assert [each.tensor.dtype for each in conv.inputs] == ["float32", "int8"]
    assert set(conv.attrs) == {"[i]filter", "[i]x"}


def test_a_wide_ge_onnx_node_has_its_attributes_as_protobuf_text():
    (wide,) = (node for node in read(fixture("ge_onnx_20_ports.pbtxt")).nodes if len(node.inputs) >= 20)
    tensor = wide.inputs[0].tensor
    assert (tensor.origin_format, tensor.origin_shape, tensor.reshape_type) == ("NCHW", (2, 32), "NC")
    assert (tensor.attrs["_parent_node_index"], tensor.attrs["shape_range"]) == (19, ((1, 8),))


def test_the_rows_of_a_ge_onnx_attribute_are_one_nested_list():
    assert read(fixture("ge_onnx_padd.pbtxt")).node("p").attrs == {"paddings": ((1, 1), (0, 0))}


def test_a_tensor_without_a_descriptor_has_an_unknown_rank():
    graph = read(fixture("ge_onnx_level3.pbtxt"))
    assert graph.node("r").tensors[0].shape == graph.node("r").inputs[0].tensor.shape == (-2,)


def test_torchair_text_that_is_not_sorted_keeps_the_order_of_the_ports():
    outputs = read(fixture("dynamo_layernorm.pbtxt")).node("ln").tensors
    assert [each.name for each in outputs] == ["y", "mean", "rstd"]
