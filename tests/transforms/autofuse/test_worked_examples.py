"""Small graphs whose kernels are known in full from the original's source and tests."""

import numpy as np

from passes import OperatorBuilder
from tests.support.autofuse import HAND_OVER, LOWER, holders, names, ran, reduced, views, why_not

FULL = "(s0, s1) / (s1, 1)"


def bias_and_relu(with_relu=True):
    b = OperatorBuilder()
    add = b.op("Add", b.data("x", ["s0", "s1"]), b.data("bias", ["s1"]))
    return b.outputs(b.op("Relu", add) if with_relu else add)


def test_a_bias_is_loaded_with_stride_0_and_broadcast():
    run = ran(bias_and_relu(), HAND_OVER)
    (node,) = holders(run.graph)
    assert (node.name, node.op) == ("autofuse_pointwise_0_Add_Relu", "AscBackend")
    assert views(node.kernel) == [
        f"Load {FULL}",
        "Load (1, s1) / (0, 1)",
        *(f"{op} {FULL}" for op in ("Broadcast", "Add", "Relu", "Store")),
    ]
    (step,) = (each for each in run.steps if each.pass_name == "lower-to-kernels")
    assert "bias does not vary along z0, so its stride is 0" in step.reason


def test_a_lone_add_is_lifted_as_the_node_that_it_was():
    graph = bias_and_relu(with_relu=False)
    run = ran(graph, HAND_OVER)
    assert [step.pass_name for step in run.steps[-2:]] == ["lower-to-kernels", "lift-kernels"]
    assert [(node.id, node.name) for node in run.graph.nodes] == [
        (node.id, node.name) for node in graph.nodes
    ]


def test_a_reduce_fuses_with_the_exp_before_it():
    for keep in (False, True):
        b = OperatorBuilder()
        exp = b.op("Exp", b.op("Abs", b.data("x", ["s0", "s1", "s2"])))
        graph = b.outputs(b.op("ReduceSum", exp, b.const("axes", [1]), keep_dims=keep))
        assert names(ran(graph, LOWER).graph) == [
            "autofuse_pointwise_0_Abs_Exp",
            "autofuse_reduce_1_ReduceSum",
        ]
        (node,) = holders(ran(graph, HAND_OVER).graph)
        assert node.name == "autofuse_2_Abs_Exp_ReduceSum"
        assert views(node.kernel) == [
            *(f"{op} (s0, s1, s2) / (s1*s2, s2, 1)" for op in ("Load", "Abs", "Exp")),
            *(f"{op} (s0, 1, s2) / (s2, 0, 1)" for op in ("Sum", "Store")),
        ]
    by_default = ran(graph, "infer-symbolic,lower-to-kernels")
    assert names(by_default.graph) == ["autofuse_pointwise_0_Abs_Exp"]
    assert why_not(by_default) == {"reducesum": "it is a reduce, and the option reduce is off"}


def transposed_and_added(other_shape):
    b = OperatorBuilder()
    transposed = b.op("Transpose", b.data("x", ["s0", "s1", "s2"]), b.const("perm", [2, 1, 0]))
    return b.outputs(b.op("Add", transposed, b.data("y", other_shape)))


def test_a_transposed_load_lists_its_axes_in_the_order_of_memory():
    (node,) = holders(ran(transposed_and_added(["s2", "s1", "s0"]), HAND_OVER).graph)
    assert node.name == "autofuse_2_Transpose_Add"
    assert [str(axis.size) for axis in node.kernel.axes] == ["s2", "s1", "s0"]
    assert node.kernel.nodes[1].views[0].axes == (2, 1, 0)
    load, *others = views(node.kernel)
    assert load == "Load (s0, s1, s2) / (s1*s2, s2, 1)"
    assert sorted(others) == [
        f"{op} (s2, s1, s0) / (s0*s1, s0, 1)" for op in ("Add", "Load", "Store", "Transpose")
    ]
    refused = ran(transposed_and_added(["s0"]), f"{LOWER},fuse-kernels")
    assert why_not(refused)["autofuse_pointwise_0_Transpose"].endswith("broadcasts an input")


def test_a_slice_is_strides_and_an_offset():
    b = OperatorBuilder()
    cut = b.op("Slice", b.data("x", [192, 64, 33]), b.const("at", [0, 0, 1]), b.const("size", [192, 64, 32]))
    graph = b.outputs(b.op("Mul", cut, b.data("y", [192, 64, 32])))
    (node,) = holders(ran(graph, HAND_OVER).graph)
    assert node.name == "autofuse_slice_0_Slice_Mul"
    assert views(node.kernel) == [
        "Load (192, 64, 32) / (2112, 33, 1)",
        *(f"{op} (192, 64, 32) / (2048, 32, 1)" for op in ("Load", "Mul", "Store")),
    ]
    assert node.kernel.nodes[1].attrs["offset"] == "1"
    (merged,) = holders(ran(graph, f"{HAND_OVER},kernels(merge-contiguous-axes)").graph)
    assert [(axis.name, axis.size) for axis in merged.kernel.axes] == [("z0z1", 192 * 64), ("z2", 32)]


def test_the_two_halves_of_an_rms_norm_stay_apart():
    b = OperatorBuilder()
    x, gamma = b.data("x", ["s0", "s1"]), b.data("gamma", ["s1"])
    mean = b.op("ReduceMean", b.op("Square", x), b.const("axes", [-1]), keep_dims=True)
    scale = b.op("Rsqrt", b.op("Add", mean, b.const("eps", np.float32(0.5))))
    run = ran(b.outputs(b.op("Mul", b.op("Mul", x, scale), gamma)), HAND_OVER)
    first, second = holders(run.graph)
    assert names(run.graph) == ["autofuse_reduce_0_Square_ReduceMean", "autofuse_pointwise_1_Add_Rsqrt_2Mul"]
    fusion = next(stage for stage in run.stages if stage.name == "fuse-kernels")
    assert all(each.why.reason.endswith("both read x (NF1021)") for each in fusion.refusals)
    column = "(s0, 1) / (1, 0)"
    assert views(first.kernel) == [f"Load {FULL}", f"Mul {FULL}", f"Mean {column}", f"Store {column}"]
    assert [each.name for each in run.graph.producers(second)] == [first.name, "x", "gamma"]
    assert sorted(views(second.kernel)) == sorted([
        *(f"{op} {column}" for op in ("Load", "Broadcast", "Add", "Rsqrt")),
        *(f"{op} {FULL}" for op in ("Broadcast", "Load", "Mul", "Broadcast", "Mul", "Store")),
        "Scalar (1, 1) / (0, 0)",
        "Load (1, s1) / (0, 1)",
    ])  # fmt: skip
    as_lowered = fusion.before.node(second.name).kernel
    assert {f"Add {FULL}", f"Rsqrt {FULL}"} <= set(views(as_lowered))
    assert [node.op for node in as_lowered.nodes].count("Broadcast") == 4
    assert [n.attrs["value"] for n in as_lowered.nodes if n.op == "Scalar"] == ["5.00000000000000000000e-01"]


def test_a_softmax_keeps_one_kernel_that_stores_twice():
    b = OperatorBuilder()
    x = b.data("x", ["s0", "s1"])
    exp = b.op("Exp", b.op("Sub", x, reduced(b, "Max", x, [1], keep=True)))
    total = b.op("ReduceSum", exp, b.const("axes", [1]), keep_dims=True)
    run = ran(b.outputs(b.op("RealDiv", exp, total)), HAND_OVER)
    (node,) = holders(run.graph)
    assert (node.name, len(node.outputs)) == ("autofuse_4_Sub_Exp_ReduceSum", 2)
    assert {"ReduceMaxD", "RealDiv"} <= {each.op for each in run.graph.nodes}
    fusion = next(stage for stage in run.stages if stage.name == "fuse-kernels")
    reasons = {each.node.name: each.why.reason for each in fusion.refusals}
    assert "NF1021" in reasons["autofuse_reduce_0_ReduceMaxD"]
    assert "NF1006" in reasons["autofuse_pointwise_3_RealDiv"]
