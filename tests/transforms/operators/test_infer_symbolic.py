from dataclasses import replace

import pytest

import passes
from passes import examples
from passes._support.errors import PipelineError
from passes.ir import Constant, Editor, Graph, Header, Input, Tensor
from passes.ir.builders import OperatorBuilder
from passes.ops.symbolic.hints import holds
from tests.support.cases import from_json, to_json
from tests.support.samples import sample
from tests.support.symbols import guards_of, shape_of, value_of

EXAMPLES = ["flatten", "reduce-prod", "attention"]


def infer(graph, options=""):
    run = passes.run(graph, f"infer-symbolic{{{options}}}")
    assert run.error is None, run.error.traceback or str(run.error)
    assert all(holds(guard, run.graph.header.hints) for guard in run.graph.header.guards)
    return run


def refusals(run):
    return {refusal.node.name: refusal.why.reason for refusal in run.stages[0].refusals}


def example(name):
    return examples.find(name).build()


def sum_of(left, right):
    graph = OperatorBuilder()
    a, b = graph.data("a", left), graph.data("b", right)
    return graph.outputs(graph.op("Add", graph.op("Relu", b, name="relu"), a, name="sum"))


def test_flatten():
    run = infer(example("flatten"))
    assert shape_of(run.graph, "x") == ["s0", "s1", 768]
    assert shape_of(run.graph, "flat") == ["s0", "768*s1"]
    assert guards_of(run.graph.header) == ["s0 != 0", "s1 != 0"]
    assert [step.subject.name for step in run.steps if step.subject] == [
        "x", "dims", "batch", "rest", "width", "target", "flat",
    ]  # fmt: skip
    assert run.findings == []


def test_reduce_prod_example():
    run = infer(example("reduce-prod"))
    assert value_of(run.graph, "each_size") == ["2*s0*s1", "12*s2"]
    assert [value_of(phase.after, "total") for phase in run.steps[-1].phases] == [
        ["s0*s2", "3*s1", 8],
        ["24*s0*s1*s2"],
    ]


def test_attention_keeps_its_names():
    graph = infer(example("attention")).graph
    assert shape_of(graph, "masked") == ["batch", 4, "tokens", "tokens"]
    assert shape_of(graph, "merged") == ["batch", "tokens", 32]
    assert "tokens == mask_length" in guards_of(graph.header)


@pytest.mark.parametrize("name", EXAMPLES)
def test_only_symbols_change_and_inputs_follow_their_producers(name):
    def bare(tensor):
        return replace(tensor, symbolic_shape=None, symbolic_value=None)

    def without_symbols(node):
        inputs = tuple(Input(each.source, bare(each.tensor)) for each in node.inputs)
        return replace(node, inputs=inputs, outputs=tuple(map(bare, node.tensors)))

    before = example(name)
    after = infer(before).graph
    assert list(map(without_symbols, after.nodes)) == list(map(without_symbols, before.nodes))
    assert all(each.tensor == after.output(each.source) for node in after.nodes for each in node.inputs)


@pytest.mark.parametrize("graph", [*map(example, EXAMPLES), sum_of([-1], [-1])])
def test_a_second_run_on_the_saved_result_changes_nothing(graph):
    assert infer(from_json(to_json(infer(graph).graph))).steps == []


def test_producers_come_first_whatever_the_list_order():
    document = to_json(example("flatten"))
    document["nodes"].reverse()
    assert shape_of(infer(from_json(document)).graph, "flat") == ["s0", "768*s1"]


def test_fresh_symbols_avoid_those_given_later():
    assert shape_of(infer(sum_of([-1, -1], ["s0", "s2"])).graph, "a") == ["s1", "s3"]


def test_equal_hints_do_not_share_a_symbol():
    graph = infer(example("flatten"), 'hints="s0=1","s1=1"').graph
    assert (shape_of(graph, "flat"), graph.header.hints) == (["s0", "768*s1"], {"s0": 1, "s1": 1})


def test_an_equality_simplifies_what_came_before_it():
    run = infer(sum_of([-1], [-1]))
    assert shape_of(run.steps[-1].before, "relu") == ["s1"]
    assert [shape_of(run.graph, name) for name in ("b", "relu", "sum")] == [["s1"], ["s0"], ["s0"]]
    assert [(str(guard), guard.node) for guard in run.graph.header.guards][-1] == ("s1 == s0", "sum")


def test_other_hints_give_other_guards():
    first = infer(sum_of([-1], [-1])).graph
    second = infer(first, 'hints="s0=1","s1=8"').graph
    assert shape_of(second, "sum") == ["s1"]
    assert guards_of(second.header) == ["s0 != 0", "s1 != 0", "s1 != s0", "s0 == 1"]


def test_a_failure_keeps_the_input_graph_and_shows_the_steps_before_it():
    graph = sum_of([-1], [-1])
    run = passes.run(graph, 'infer-symbolic{hints="s0=2","s1=3"}')
    assert (run.graph, run.steps, run.error.node) == (graph, [], "sum")
    assert "s1 (3 on the hints) and s0 (2 on the hints)" in run.error.cause
    assert [step.subject.name for step in run.stages[0].steps] == ["a", "b", "relu"]


def test_inference_starts_again_when_a_default_hint_misled_it():
    graph = OperatorBuilder()
    shifted = graph.op("Add", graph.data("x", [-1, 4]), graph.data("bias", [1, 4]))
    result = infer(graph.outputs(graph.op("Squeeze", shifted, name="row", axis=[0]))).graph
    assert (shape_of(result, "row"), result.header.hints) == ([4], {"s0": 1})


def test_a_dim_that_is_negative_on_the_hints():
    graph = OperatorBuilder()
    cropped = graph.outputs(
        graph.op("Pad", graph.data("x", [-1]), graph.const("pads", [[0, -500]]), name="y")
    )
    assert infer(cropped).graph.header.hints["s0"] > 500
    assert "is -492 on the hints" in passes.run(cropped, "infer-symbolic{hints=s0=8}").error.cause


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("hints=s00=8", "no symbol 's00'. Did you mean 's0'"),
        ("hints=s0=many", "a name and a whole number"),
        ("hints=8", "a name and a whole number"),
        ("hints=s0=-1", "cannot be -1"),
        ("ranks=y=2", "no input 'y'. It has: x"),
        ("ranks=x=2", "x has rank 3, not 2"),
        ("ranks=x=1000", "from 0 to"),
        ("host=dims", "no input 'dims'"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(PipelineError, match=words):
        passes.run(example("flatten"), f"infer-symbolic{{{options}}}")


@pytest.mark.parametrize("given", [{"symbolic_shape": ["n"]}, {"symbolic_value": ["n"]}])
def test_given_symbols_must_fit_the_shape(given):
    x = {"name": "x", "op": "Data", "outputs": [{"dtype": "int64", "shape": [2, 2], **given}]}
    error = passes.run(from_json({"nodes": [x]}), "infer-symbolic").error
    assert (error.node, error.traceback) == ("x", "")


def test_an_unknown_rank_spends_a_symbol():
    graph = sum_of([3], [-2])
    assert "ranks=b=RANK" in refusals(infer(graph))["b"]
    result = infer(graph, "ranks=b=2").graph
    assert shape_of(result, "b") == ["s1", "s2"]
    assert guards_of(result.header)[:3] == ["s0 == 2", "s1 != 0", "s2 != 0"]
    with pytest.raises(PipelineError, match="s0 is the rank of b"):
        infer(graph, "ranks=b=2 hints=s0=3")


@pytest.mark.parametrize("options", ["", "ranks=b=2"])
def test_a_second_run_keeps_the_guard_on_a_rank(options):
    once = infer(sum_of([3], [-2]), "ranks=b=2").graph
    again = infer(once, options)
    assert (again.graph.header, again.steps) == (once.header, [])


def test_a_host_input_that_decides_a_shape_gets_a_value():
    graph = OperatorBuilder()
    x, target, idle = (
        graph.data("x", [6, 4]),
        graph.data("target", [2], "int64"),
        graph.data("idle", [2], "int64"),
    )
    graph = graph.outputs(graph.op("Reshape", x, graph.op("Identity", target), name="y"), idle)
    assert shape_of(infer(graph).graph, "y") == ["u0", "u1"]
    assert shape_of(infer(graph, "carry_values=false").graph, "y") is None
    run = infer(graph, "host=x,target,idle")
    assert shape_of(run.graph, "y") == value_of(run.graph, "target") == ["s0", "s1"]
    assert [finding.node for finding in run.findings if "get no symbols" in finding.message] == ["x", "idle"]
    assert shape_of(infer(graph, 'host=target hints="s0=3","s1=-1"').graph, "y") == ["s0", "24/s0"]


def test_the_static_shape_comes_last_and_inference_goes_on_without_one():
    graph = OperatorBuilder()
    x = graph.data("x", [-1])
    known, unknown = graph.op("Mystery", x, name="known", shape=[5]), graph.op("Mystery", x, name="unknown")
    run = infer(
        graph.outputs(graph.op("Relu", unknown, name="blind"), graph.op("Relu", known, name="seeing"))
    )
    assert [shape_of(run.graph, name) for name in ("known", "seeing", "unknown")] == [[5], [5], None]
    assert "static shape is taken" in run.steps[1].reason
    assert "no shape rule for Mystery" in refusals(run)["unknown"]
    assert "input 0 has no symbolic shape" in refusals(run)["blind"]


def test_the_original_stops_at_blocked_tensors_and_subgraphs():
    edit = Editor(Graph.of(header=Header(subgraphs={"body": {}})))
    blocked = Tensor("float16", (1, 1, 2, 2, 16), "NC1HWC0", (1, 3, 2, 2), "NCHW")
    stale = replace(Tensor.plain("float16", [3]), symbolic_shape=(9,))
    x = edit.add("x", "Data", outputs=[blocked])
    edit.add("relu", "Relu", [x], [blocked])
    edit.add("out", "NetOutput", [edit.add("call", "PartitionedCall", [], [stale], subgraphs=("body",))])
    edit.add("inner", "Data", outputs=[Tensor.plain("float16", [-1])], scope="body")
    run = passes.run(edit.graph, "infer-symbolic{carry_values=false}")
    reasons = refusals(run)
    assert "stored shape" in reasons["x"]
    assert "stored as NC1HWC0" in reasons["relu"]
    assert "has subgraphs" in reasons["call"]
    assert "subgraph body" in reasons["inner"]
    assert run.graph.node("out").inputs[0].tensor.symbolic_shape is None


@pytest.mark.parametrize(("size", "expected"), [(200, ["s0"]), (201, None)])
def test_a_kernel_is_given_at_most_200_elements(size, expected):
    graph = OperatorBuilder()
    many = graph.op(
        "Tile", graph.op("Shape", graph.data("x", [-1])), graph.const("times", [size]), name="many"
    )
    result = infer(graph.outputs(graph.op("Gather", many, graph.const("index", 0), name="one"))).graph
    assert len(value_of(result, "many")) == size
    assert value_of(result, "one") == expected


def test_weights_are_not_fetched_and_odd_constants_do_no_harm():
    edit = Editor(Graph.of())
    weights = Constant("float32", (999,), lambda: pytest.fail("fetched"))
    for name, value in {
        "w": weights,
        "inf": Constant.of([float("inf")]),
        "gone": Constant("int32", (2,)),
    }.items():
        const = edit.add(name, "Const", (), [Tensor.plain(value.dtype, value.shape)], {"value": value})
        edit.add(f"{name}_twice", "Add", [const, const], [Tensor.plain(value.dtype, [-2])])
    result = infer(edit.graph).graph
    assert [shape_of(result, f"{name}_twice") for name in ("w", "inf", "gone")] == [[999], [1], [2]]


def test_carrying_values_can_be_switched_off():
    graph = OperatorBuilder()
    doubled = graph.op("Mul", graph.op("Shape", graph.data("x", [-1])), graph.const("two", 2), name="doubled")
    graph = graph.outputs(graph.op("Fill", doubled, graph.const("zero", 0.0), name="y"))
    carried, faithful = infer(graph), infer(graph, "carry_values=false")
    assert shape_of(carried.graph, "y") == ["2*s0"]
    assert [(finding.severity, finding.node) for finding in carried.findings] == [("note", "doubled")]
    assert (shape_of(faithful.graph, "doubled"), shape_of(faithful.graph, "y")) == ([1], None)
    assert faithful.findings == []


def test_a_consumer_with_many_inputs_is_edited_once():
    graph = OperatorBuilder()
    x = graph.data("x", [-1])
    run = infer(graph.outputs(*(graph.op("Relu", x) for _ in range(101))))
    sink = run.graph.node("out")
    assert all(each.tensor.symbolic_shape for each in sink.inputs)
    assert sum(sink.id in step.changes for step in run.steps) == 1


def test_a_fused_op_keeps_its_static_shape():
    graph = OperatorBuilder()
    fused = graph.op(
        "Relu", graph.data("x", [4, 5]), name="relu_and_mean", shape=[4], _is_compiled_fusion_op=True
    )
    assert shape_of(infer(graph.outputs(fused)).graph, "relu_and_mean") == [4]


def test_a_real_dump_gets_its_static_shapes():
    run = infer(passes.load(sample("ge/ge_proto_00046_afterUBMatch.txt.gz")))
    found = [each for node in run.graph.nodes for each in node.tensors if each.symbolic_shape is not None]
    assert found
    assert all(each.symbolic_shape == each.model_shape for each in found)


def test_the_reduce_rule_ignores_noop_with_empty_axes():
    graph = OperatorBuilder()
    x, axes = graph.data("x", [-1, 4]), graph.const("axes", [], "int32")
    graph = graph.outputs(graph.op("ReduceSum", x, axes, name="y", noop_with_empty_axes=False))
    faithful, corrected = infer(graph), infer(graph, "corrected=true")
    assert shape_of(faithful.graph, "y") == ["s0", 4]
    assert [finding.severity for finding in faithful.findings] == ["error"]
    assert (shape_of(corrected.graph, "y"), corrected.findings) == ([], [])
