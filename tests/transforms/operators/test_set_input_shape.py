import pytest

import passes
from passes import OperatorBuilder, examples
from passes.ir import Editor, Input


@pytest.fixture
def graph():
    return examples.find("blocked-shapes").build()


def test_the_node_and_its_consumers_keep_their_formats(graph):
    run = passes.run(graph, "set-input-shape{input=x shape=8,17,5,-1}")
    x, conv = run.graph.node("x"), run.graph.node("conv")
    assert (x.outputs[0].origin_shape, x.outputs[0].shape) == ((8, 17, 5, -1), (8, 2, 5, -1, 16))
    assert conv.inputs[0].tensor == x.outputs[0]
    assert conv.outputs == graph.node("conv").outputs
    assert len(run.steps) == 1


def test_the_same_shape_makes_no_step(graph):
    run = passes.run(graph, "set-input-shape{input=x shape=1,16,5,5}")
    assert not run.steps
    assert "already" in run.stages[0].refusals[0].why.reason


def test_a_quirk_is_reproduced_or_corrected(graph):
    faithful = passes.run(graph, "set-input-shape{input=x shape=-2}")
    assert faithful.graph.node("x").outputs[0].shape == (-2, 1, 1, 1, 16)
    assert {each.node for each in faithful.findings} == {"x", "conv"}
    corrected = passes.run(graph, "set-input-shape{input=x shape=-2 corrected=true}")
    assert corrected.graph.node("x").outputs[0].shape == (-2,)


def test_the_unconnected_input_of_a_dumped_data_node_follows(graph):
    edit, x = Editor(graph), graph.node("x")
    edit.update(x, inputs=[Input(None, x.outputs[0])])
    x = passes.run(edit.graph, "set-input-shape{input=x shape=2,16,5,5}").graph.node("x")
    assert x.inputs[0].tensor == x.outputs[0]


def test_a_dim_that_stays_unknown_keeps_its_name():
    graph = OperatorBuilder()
    x = graph.data("x", ["batch", "length", 8])
    run = passes.run(graph.outputs(x), "set-input-shape{input=x shape=4,-1,8}")
    assert run.graph.node("x").outputs[0].symbolic_shape == (4, *x.outputs[0].symbolic_shape[1:])


def test_a_constant_warns_that_its_value_no_longer_fits():
    graph = OperatorBuilder()
    run = passes.run(graph.outputs(graph.const("c", [1, 2])), "set-input-shape{input=c shape=3}")
    assert "still has the shape [2]" in run.findings[0].message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("input=xx shape=1", "Did you mean 'x'"),
        ("input=relu shape=1", "follows from conv"),
        ("input=x shape=1,-2", "unknown rank"),
    ],
)
def test_bad_options_are_bad_input(graph, options, words):
    with pytest.raises(passes.Error, match=words):
        passes.run(graph, f"set-input-shape{{{options}}}")


def test_an_unknown_name_is_answered_with_the_inputs():
    build = passes.OperatorBuilder()
    graph = build.outputs(build.op("Add", build.data("image", [2]), build.data("mask", [2])))
    with pytest.raises(passes.Error, match=r"no node 'x'\. The graph starts from image and mask\."):
        passes.run(graph, "set-input-shape{input=x shape=4}")
