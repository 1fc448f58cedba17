import numpy as np
import pytest

from passes import Constant, Error, KernelBuilder, OperatorBuilder
from passes.ir import dtypes
from passes.ir.expressions import parse, symbol


def test_operators_get_names_indexes_and_their_inputs_dtype():
    build = OperatorBuilder("net")
    x, y = build.data("x", ["batch", 3], "f16"), build.data("y", [3])
    graph = build.outputs(build.op("Relu", build.op("Relu", x, perm=[1, 0])), y)
    assert [node.name for node in graph.nodes] == ["x", "y", "relu", "relu1", "out"]
    assert (x.tensors[0].shape, x.tensors[0].symbolic_shape) == ((-1, 3), (symbol("batch"), 3))
    assert (y.attrs["index"], y.tensors[0].symbolic_shape) == (1, None)
    assert graph.node("relu").attrs == {"perm": (1, 0)}
    assert graph.node("relu1").tensors[0].dtype == "float16"


def test_kernel_nodes_get_dense_strides_with_0_where_the_repeat_is_1():
    build = KernelBuilder({"z0": "s0", "z1": 8, "z2": "s2"})
    load = build.op("Load", build.data("x"), repeats=["s0", 1, "s2"])
    wide = build.op("Broadcast", build.op("Abs", load))
    assert build.graph.node("abs").views[0].strides == (symbol("s2"), 0, 1)
    assert wide.views[0].strides == (parse("8 * s2"), symbol("s2"), 1)
    assert build.output("y", build.op("Store", wide)).level == "kernel"


def test_an_unknown_axis_is_refused():
    with pytest.raises(Error, match=r"There is no axis 'rows'\. Did you mean 'row'"):
        KernelBuilder({"row": 4}).op("Load", axes=["rows"])


def test_constants_compare_by_their_elements():
    assert Constant.of([1, np.nan], "float32") == Constant.of([1, np.nan], "float32")
    assert Constant.of([1, 2], "int32") != Constant.of([1, 3], "int32")
    assert Constant.of([1, 2], "int32") != Constant.of([1, 2], "int64")
    assert Constant.of([1, 2], "int32") != Constant("int32", (2,))


@pytest.mark.parametrize("spelling", ["float16", " FLOAT16", "DT_FLOAT16", "f16", "fp16"])
def test_a_dtype_has_several_spellings(spelling):
    assert dtypes.parse(spelling).name == "float16"


def test_an_unknown_dtype_is_refused_when_typed_and_kept_when_dumped():
    with pytest.raises(Error, match=r"Unknown dtype 'flaot32'\. Did you mean 'float32'"):
        dtypes.parse("flaot32")
    assert (dtypes.describe("float3").bits, dtypes.describe("float3").numpy) == (None, None)
