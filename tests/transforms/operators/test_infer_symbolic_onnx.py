"""Symbolic shapes of imported models, against the shapes that onnxruntime produces."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import passes
from passes.ir.expressions import substitute, symbols_in
from passes.ops.symbolic.hints import holds
from tests.support.samples import minilm


def infer(path):
    run = passes.run(passes.load(path), "infer-symbolic")
    assert run.error is None, run.error.traceback or str(run.error)
    assert [finding for finding in run.findings if finding.severity != "note"] == []
    return run.graph


def assert_shapes_match(model, graph, samples):
    """Returns how many computed tensors were compared."""
    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output]
    tensors = {tensor.name: tensor for node in graph.nodes for tensor in node.tensors}
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for sizes in samples:
        assert all(holds(guard, sizes) for guard in graph.header.guards)
        inputs = (tensors[each.name] for each in session.get_inputs())
        feeds = {
            x.name: np.ones([substitute(dim, sizes) for dim in x.symbolic_shape], x.dtype) for x in inputs
        }
        for name, actual in zip(names, session.run(names, feeds), strict=True):
            tensor = tensors[name]
            assert tuple(substitute(dim, sizes) for dim in tensor.symbolic_shape) == actual.shape, name
            if tensor.symbolic_value is not None:
                value = [float(substitute(item, sizes)) for item in tensor.symbolic_value]
                assert value == pytest.approx(actual.astype(float).ravel().tolist()), name
    return len(names)


def test_minilm():
    graph = infer(minilm())
    dims = (dim for node in graph.nodes for tensor in node.tensors for dim in tensor.symbolic_shape)
    assert set().union(*map(symbols_in, dims)) == {"batch_size", "sequence_length"}
    samples = [{"batch_size": 2, "sequence_length": 7}, {"batch_size": 5, "sequence_length": 19}]
    assert assert_shapes_match(onnx.load(minilm()), graph, samples) == 491


def test_default_hints_find_the_one_image_size_that_a_cnn_takes(tmp_path):
    model = onnx.load(Path(onnx.__file__).parent / "backend/test/data/light/light_inception_v1.onnx")
    (image,) = (each for each in model.graph.input if each.name == "data_0")
    for axis, name in {0: "N", 2: "H", 3: "W"}.items():
        image.type.tensor_type.shape.dim[axis].dim_param = name
    onnx.save(model, tmp_path / "dynamic.onnx")
    assert infer(tmp_path / "dynamic.onnx").header.hints == {"N": 1, "H": 224, "W": 224}


IDIOMS = {
    "negative axes and indices": """
        dims = Shape(x)
        last = Gather(dims, minus_one)
        row = Unsqueeze(last, back)
        column = Unsqueeze(dims, back)
        count = ReduceProd<keepdims = 0>(dims)
        tail = Slice(dims, back, far)
        target = Concat<axis = 0>(back, row)
        y = Reshape(x, target)""",
    "expand with -1, as PyTorch exports it": """
        leading = Shape<end = 2>(x)
        asked = Concat<axis = 0>(leading, back)
        length = Shape(asked)
        ones = ConstantOfShape<value = int64[1] {1}>(length)
        marks = Mul(ones, minus_one)
        is_kept = Equal(asked, marks)
        target = Where(is_kept, ones, asked)
        y = Expand(x, target)""",
    "positions and a causal mask": """
        dims = Shape(x)
        length = Gather(dims, one)
        longer = Add(length, two)
        positions = Range(two, longer, one)
        column = Unsqueeze(positions, back)
        y = Less(positions, column)""",
    "halves, through a float": """
        dims = Shape(x)
        real = Cast<to = 1>(dims)
        halved = Mul(real, half)
        whole = Cast<to = 7>(halved)
        divided = Div(dims, two)
        rest = Sub(dims, divided)
        smaller = Min(whole, rest)
        y = ConstantOfShape(smaller)""",
    "empty axes, which mean all axes": """
        none = Constant<value = int64[0] {}>()
        dims = Shape(x)
        size = ReduceProd(dims, none)
        flat = Reshape(x, size)
        y = ReduceSum(flat, none)""",
}


@pytest.mark.parametrize("body", IDIOMS.values(), ids=IDIOMS)
def test_the_idioms_of_exporters(body, tmp_path):
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["" : 18]>
        idiom (float[batch, tokens, 6] x) => (y)
        <int64 one = {{1}}, int64 two = {{2}}, int64 minus_one = {{-1}}, float half = {{0.5}},
         int64[1] back = {{-1}}, int64[1] far = {{9223372036854775807}}>
        {{ {body} }}""")
    onnx.save(model, tmp_path / "idiom.onnx")
    computing = [node for node in model.graph.node if node.op_type != "Constant"]
    samples = [{"batch": 2, "tokens": 7}, {"batch": 5, "tokens": 4}]
    assert assert_shapes_match(model, infer(tmp_path / "idiom.onnx"), samples) == len(computing)
