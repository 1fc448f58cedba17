from dataclasses import replace

import pytest

import passes
from passes import OperatorBuilder, Tensor, examples
from passes.formats import stored_tensor
from passes.ir import Editor
from passes.transforms.operators._descriptions import Describer
from passes.transforms.operators.infer_shape.catch_update import CatchUpdate
from tests.support.samples import sample

BLOCKED = stored_tensor("NCHW", [8, 17, 5, 5], "NC1HWC0", "float16")


def chain(given, result, op="Relu", **attrs):
    """x -> node -> out"""
    graph = OperatorBuilder()
    x = graph.op("Data", name="x", outputs=[given])
    return graph.outputs(graph.op(op, x, name="node", outputs=[result], **attrs))


def succeeded(graph, pipeline="infer-shape"):
    run = passes.run(graph, pipeline)
    assert run.error is None, run.error.traceback or str(run.error)
    return run


def output(run, name="node"):
    return run.graph.node(name).outputs[0]


def stored(tensor):
    return tensor.format, tensor.shape


def reasons(run):
    return {refusal.node.name: refusal.why.reason for refusal in run.stages[-1].refusals}


def test_the_three_phases():
    (step,) = succeeded(chain(BLOCKED, stored_tensor("NCHW", [1, 1, 1, 1], "NC1HWC0", "float16"))).steps
    assert [phase.title for phase in step.phases] == ["Catch", "Infer", "Update"]
    nodes = [phase.after.node("node") for phase in step.phases]
    assert [(stored(node.inputs[0].tensor), stored(node.outputs[0])) for node in nodes] == [
        (("NCHW", (8, 17, 5, 5)), ("NCHW", (1, 1, 1, 1, 16))),
        (("NCHW", (8, 17, 5, 5)), ("NCHW", (8, 17, 5, 5))),
        (("NC1HWC0", (8, 2, 5, 5, 16)), ("NC1HWC0", (8, 2, 5, 5, 16))),
    ]
    assert step.after.node("out").inputs[0].tensor == BLOCKED


def test_groups_a_pinned_c0_and_the_reshape_type_come_back():
    for tensor in (
        stored_tensor("HWCN", [3, 3, 1, 32], "FRACTAL_Z", "float16", groups=32),
        stored_tensor("NCHW", [8, 17], "NC1HWC0", "float32", reshape_type="NC", c0=8),
    ):
        assert output(succeeded(chain(tensor, replace(tensor, shape=(), origin_shape=())))) == tensor


def test_rnn_sizes_are_read_from_the_node():
    bias = Tensor("float16", (0,), "ND_RNN_BIAS", (0,))
    assert output(succeeded(chain(Tensor.plain("float16", [20]), bias, hidden_size=5))).shape == (64,)


def test_an_undescribed_graph_is_filled_in_with_the_help_of_constants():
    graph = OperatorBuilder()
    x, shape = graph.data("x", [-1, 3, 4], "float16"), graph.const("shape", [0, -1], "int64")
    flat = graph.op("Reshape", x, shape, dtype="undefined")
    run = succeeded(graph.outputs(graph.op("Relu", flat, name="node")))
    assert output(run) == Tensor.plain("float16", [-1, 12])
    assert not run.findings
    assert not succeeded(run.graph).steps


@pytest.mark.parametrize(
    ("op", "words"), [("Mystery", "no shape rule for Mystery"), ("Reshape", "input 1"), ("Cast", "dst_type")]
)
def test_a_node_that_cannot_be_inferred_is_not_wrapped_and_says_so(op, words):
    would_change = Tensor("float16", (3,), "ND", (3,), "NCHW")
    run = succeeded(chain(would_change, would_change, op))
    assert not run.steps
    assert words in reasons(run)["node"]
    assert [(each.severity, each.node) for each in run.findings] == [("note", "node")]


def test_a_constant_takes_its_description_from_its_value():
    graph = OperatorBuilder()
    constant = graph.op("Const", dtype="undefined", value=passes.Constant.of([1, 2], "int32"))
    run = succeeded(graph.outputs(graph.op("Neg", constant, name="node")))
    assert output(run) == Tensor.plain("int32", [2])


def test_fused_nodes_of_a_compiled_model_are_not_taken_for_their_first_op():
    run = succeeded(passes.load(sample("ge/tdnn.om.json.gz")))
    fused = {name for name, reason in reasons(run).items() if "several fused ops" in reason}
    assert fused
    assert all(run.graph.node(name).outputs == run.input.node(name).outputs for name in fused)


def test_a_locked_node_is_left_alone():
    run = succeeded(chain(BLOCKED, Tensor.plain("float16", [3]), _out_shape_locked=True))
    assert not run.steps
    assert "locked" in reasons(run)["node"]


def test_only_a_changed_output_is_handed_over_and_the_consumer_keeps_its_format():
    edit = Editor(chain(BLOCKED, BLOCKED))
    edit.set_input_tensor(edit.graph.node("out"), 0, stored_tensor("NCHW", [1, 3, 5, 5], "NHWC", "float32"))
    assert not succeeded(edit.graph).steps
    run = succeeded(edit.graph, "set-input-shape{input=x shape=2,4,5,6},infer-shape")
    assert run.graph.node("out").inputs[0].tensor == stored_tensor("NCHW", [2, 4, 5, 6], "NHWC", "float16")


def test_a_failing_rule_leaves_the_node_caught_in_the_unfinished_step():
    graph = examples.find("blocked-shapes").build()
    run = passes.run(graph, "set-input-shape{input=x shape=1,17,5,5},infer-shape")
    assert (run.error.node, run.error.traceback) == ("conv", "")
    assert "17 and 16" in run.error.cause
    assert run.stages[-1].steps[-1].after.node("conv").outputs[0].format == "NCHW"
    assert run.graph.node("conv").outputs[0].format == "NC1HWC0"


@pytest.mark.parametrize(
    ("given", "result", "faithful", "corrected", "words"),
    [
        (
            Tensor.plain("float16", [-2], "NCHW"),
            BLOCKED,
            ("NC1HWC0", (-2, 1, 1, 1, 16)),
            ("NC1HWC0", (-2,)),
            "rank is unknown",
        ),
        (
            Tensor.plain("float16", [17, 5, 5, 8]),
            replace(BLOCKED, origin_format="CHWN"),
            ("NC1HWC0", (17, 5, 5, 8)),
            ("NC1HWC0", (8, 2, 5, 5, 16)),
            "not converted",
        ),
        (
            Tensor.plain("float16", [2, 3]),
            Tensor("float16", (2, 3), "ND", (2, 3), "NCHW"),
            ("NCHW", (2, 3)),
            ("ND", (2, 3)),
            "Output 0 was stored as ND",
        ),
        (
            Tensor("float16", (2, 3), "ND", (2, 3), "NCHW"),
            Tensor.plain("float16", [-2]),
            ("ND", (2, 3)),
            ("ND", (2, 3)),
            "Input 0 was stored as ND",
        ),
        (Tensor("float16", (2, 3)), Tensor("float16", (2, 3)), ("ND", ()), ("ND", (2, 3)), "into a scalar"),
    ],
)
def test_a_fault_is_reproduced_with_a_finding_and_can_be_corrected(given, result, faithful, corrected, words):
    run = succeeded(chain(given, result))
    assert stored(output(run)) == faithful
    assert any(words in each.message and each.node == "node" for each in run.findings)
    mended = succeeded(chain(given, result), "infer-shape{corrected=true}")
    assert stored(output(mended)) == corrected
    assert mended.graph.node("node").inputs[0].tensor.format == given.format
    assert not mended.findings


def test_a_fault_with_no_right_answer_keeps_its_finding():
    graph = chain(Tensor.plain("float16", [8, 17]), Tensor("float16", (), "NC1HWC0", ()))
    run = succeeded(graph, "infer-shape{corrected=true}")
    assert output(run).shape == (1, 1, 1, 1, 16)
    assert "cannot hold" in run.findings[0].message


@pytest.mark.parametrize(
    ("format", "shape", "attrs", "left"),
    [("NYUV_A", [7], {}, (7,)), ("FRACTAL_ZN_RNN", [20, 8], {"input_size": 20, "hidden_size": 0}, (2, 8))],
)
def test_a_conversion_error_is_ignored_and_reported(format, shape, attrs, left):
    run = succeeded(chain(Tensor.plain("float16", shape), Tensor("float16", (), format, ()), **attrs))
    assert stored(output(run)) == (format, left)
    assert "without being converted" in run.findings[0].message


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            Tensor("float16", (9, 1), "NCHW", (7,), "NCHW"),
            Tensor("float16", (1, 7, 1, 1), "NCHW", (7,), "NCHW"),
        ),
        (
            Tensor("float16", (7,), "NCHW", (7,), "NCHW", c0=16),
            Tensor("float16", (1, 7, 1, 1), "NCHW", (7,), "NCHW", c0=16),
        ),
        (Tensor("float16", (9,), "FORMAT_RESERVED", (7,), "NCHW"), Tensor.plain("float16", [7], "NCHW")),
        (Tensor("float16", (9,), "ND", (7,)), Tensor.plain("float16", [7])),
        (Tensor("float16", ()), Tensor.plain("float16", [])),
    ],
)
def test_what_catch_and_update_do_to_an_input(before, after):
    assert (
        succeeded(chain(before, Tensor.plain("float16", [-2]))).graph.node("node").inputs[0].tensor == after
    )


def test_an_output_without_an_origin_format_loses_its_format():
    run = succeeded(chain(BLOCKED, replace(BLOCKED, origin_format="FORMAT_RESERVED")))
    assert output(run) == Tensor.plain("float16", [8, 17, 5, 5], "FORMAT_RESERVED")
    assert "no origin format" in run.findings[0].message


def test_update_converts_an_unwritten_output_twice_and_stops_at_one_in_another_format():
    graph = OperatorBuilder()
    node = graph.op("Custom", graph.op("Data", outputs=[BLOCKED]), outputs=[BLOCKED] * 3)
    edit = passes.Rewriter(graph.graph)
    wrapper = CatchUpdate(Describer(edit, node, corrected=False))
    first, second, third = wrapper.caught().outputs
    edit.update(node, inputs=wrapper.caught().inputs, outputs=[first, replace(second, format="NHWC"), third])
    with pytest.raises(passes.PassFailed, match=r"output 1 .* NCHW.* NHWC"):
        wrapper.update()
    left = edit.graph.node(node)
    assert left.inputs[0].tensor == BLOCKED
    assert (left.outputs[0].origin_shape, left.outputs[0].shape) == ((8, 2, 5, 5, 16), (8, 1, 5, 5, 16))
    assert [each.format for each in left.outputs] == ["NC1HWC0", "NHWC", "NCHW"]


def with_subgraphs(op, *bodies):
    """An owner of x, whose subgraphs each apply one op to their Data node."""
    graph = OperatorBuilder()
    owner = graph.op(op, graph.data("x", [2, 3]), name="node", dtype="undefined")
    edit = Editor(graph.outputs(owner))
    scopes = [f"body{number}" for number in range(len(bodies))]
    edit.update_header(subgraphs={scope: {} for scope in scopes})
    edit.update(owner, subgraphs=scopes)
    blank = [Tensor.plain("undefined", [-2])]
    for scope, (inner_op, arity, attrs) in zip(scopes, bodies, strict=True):
        data = edit.add(f"{scope}_x", "Data", (), blank, {"_parent_node_index": 0}, scope=scope)
        edit.add(
            f"{scope}_out", "NetOutput", [edit.add(f"{scope}_op", inner_op, [data] * arity, blank, attrs)]
        )
    return edit.graph


SAME, DOUBLED = ("Relu", 1, {}), ("ConcatD", 2, {"concat_dim": 0})


@pytest.mark.parametrize(
    ("op", "bodies", "inside", "result"),
    [
        ("PartitionedCall", [DOUBLED], (2, 3), (4, 3)),
        ("If", [SAME, SAME], (2, 3), (2, 3)),
        ("If", [SAME, DOUBLED], (2, 3), (-1, 3)),
        ("If", [SAME, ("Mystery", 1, {})], (2, 3), (-2,)),
        ("While", [SAME, SAME], (2, 3), (2, 3)),
        ("While", [SAME, DOUBLED], (-1, 3), (-1, 3)),
        ("Mystery", [SAME], (-2,), (-2,)),
    ],
)
def test_shapes_cross_subgraph_borders_where_that_is_sound(op, bodies, inside, result):
    run = succeeded(with_subgraphs(op, *bodies))
    assert (output(run, "body0_op" if bodies[0] == SAME else "body0_x").shape, output(run).shape) == (
        inside,
        result,
    )
    assert run.graph.node("out").inputs[0].tensor.shape == result
    assert not succeeded(run.graph).steps


def test_a_loop_follows_a_new_input_shape_exactly():
    graph = succeeded(with_subgraphs("While", SAME, SAME)).graph
    assert output(succeeded(graph, "set-input-shape{input=x shape=8,3},infer-shape")).shape == (8, 3)


@pytest.mark.parametrize("number", ["00026", "00046"])
def test_a_real_dump_stays_as_the_compiler_wrote_it(number):
    run = succeeded(passes.load(sample(f"ge/ge_proto_{number}_afterUBMatch.txt.gz")))
    assert not run.steps
    assert {each.severity for each in run.findings} <= {"note"}
    unconfirmed = {each.node.op for each in run.stages[0].refusals if "confirms" not in each.why.reason}
    assert unconfirmed <= {"PlaceHolder", "End", "Aipp", "Reshape"}


def test_a_new_batch_size_reaches_the_end_of_a_real_resnet():
    graph = passes.load(sample("ge/ge_proto_00046_afterUBMatch.txt.gz"))
    run = succeeded(graph, "set-input-shape{input=PlaceHolder2 shape=8,3,224,224},infer-shape")
    assert stored(output(run, "fc1000")) == ("NC1HWC0", (8, 63, 1, 1, 16))
    assert stored(run.graph.node("End111").inputs[0].tensor) == ("NCHW", (8, 1000, 1, 1))
    assert not run.findings
