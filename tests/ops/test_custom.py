import numpy as np
import pytest

import passes
from passes import ops
from passes.ops.signatures import SIGNATURES

HALVES = """
import numpy as np
import passes

class Halves(passes.Op):
    def evaluate(self, x, shift=None, *, scale=2.0):
        return tuple(np.split(x * scale + (0 if shift is None else shift), 2, axis=-1))

    def infer(self, x, shift=None):
        if x.shape[-1] == 3:
            raise ValueError("the last dim is odd")
        return [passes.Operand(x.dtype, [*x.shape[:-1], x.shape[-1] // 2])] * 2
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "halves.py"
    path.write_text(HALVES)
    return path


def graph_of(shape, **attrs):
    build = passes.OperatorBuilder()
    blank = passes.Tensor.plain("float32", (-2,))
    node = build.op("Halves", build.data("x", shape), outputs=[blank] * 2, **attrs)
    return build.outputs(node, node.port(1))


def test_an_op_is_inferred_evaluated_and_described(file):
    passes.load_plugins(file)
    assert passes.run(graph_of([5, 4]), "infer-shape").graph.node("halves").tensors[1].shape == (5, 2)
    symbolic = passes.run(graph_of(["n", 4]), "infer-symbolic").graph.node("halves").tensors[0].symbolic_shape
    assert list(map(str, symbolic)) == ["n", "2"]
    results = passes.evaluate(graph_of([2], scale=3.0), {"x": np.float32([1, 2])})
    assert [each.tolist() for each in results] == [[3], [6]]
    assert passes.op_signature("Halves") == "x, shift?; scale=2.0"
    assert passes.run(graph_of([3]), "infer-shape").error.cause == "the last dim is odd"


def test_a_fault_in_the_rule_is_named_with_its_line(file):
    file.write_text(HALVES.replace("x.dtype", "dtype"))
    passes.load_plugins(file)
    (note,) = passes.run(graph_of([4]), "infer-shape").findings
    assert "Halves.infer raised NameError in line 12" in note.message


def test_a_reload_replaces_the_ops_of_a_file(file):
    plugins = passes.Plugins([file])
    plugins.current()
    file.write_text(HALVES + "\nclass Empty(passes.Op): pass")
    assert "The op Empty needs a method" in str(plugins.current().errors[0])
    assert passes.op_signature("Halves")
    file.write_text(HALVES.replace("Halves", "Parts"))
    assert not plugins.current().errors
    assert passes.op_signature("Parts") and not passes.op_signature("Halves")


def test_every_op_of_the_original_has_a_signature():
    assert {op for op in ops.shape_rule.by_op if not op.startswith("onnx.")} == SIGNATURES.keys()


def test_an_onnx_op_has_the_signature_of_its_schema():
    assert passes.op_signature("onnx.HardSigmoid") == "X; alpha=0.2, beta=0.5"
