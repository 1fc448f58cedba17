from functools import partial

import onnx.parser
import pytest

import passes
from passes import Tensor
from passes.ir import Editor
from tests.support import ge_plugins
from tests.support.building import Build
from tests.support.ge_plugins import messages, ops_of, reasons, verdicts
from tests.support.samples import minilm

HALF = Tensor.plain("float32", (1, 3))
ONE_EXP = """
@pattern
def quotient(self, inputs):
    return Exp(inputs[0]) / Exp(inputs[1])
def replacement(self, inputs):
    return Exp(inputs[0] - inputs[1])
"""
ADD_ZERO = """
@pattern
def add(self, inputs):
    return inputs[0] + 0.0
def replacement(self, inputs):
    return inputs[0]
"""
BY_VALUE = (
    "def __init__(self): super().__init__(PatternMatcherConfigBuilder().enable_const_value_match().build())"
)
BY_ATTRS = (
    "def __init__(self): super().__init__(PatternMatcherConfigBuilder().enable_ir_attr_match().build())"
)


@pytest.fixture
def run(tmp_path):
    return lambda graph, body, **more: ge_plugins.run(tmp_path, graph, "PatternFusionPass", body, **more)


def short_pass(pattern, replacement):
    body = "(self, inputs):\n    x = inputs[0]\n    return"
    return f"\n@pattern\ndef p{body} {pattern}\ndef replacement{body} {replacement}"


def quotient(op="Div", **attrs):
    b = Build()
    return b.outputs(b(op, b("Exp", b.x, name="a", **attrs), b("Exp", b.y, name="b"), name="q"))


def plus(value, dtype="float32", swapped=False):
    b = Build()
    return b.outputs(b("Abs", b("Add", *[b.x, b.number(value, dtype)][:: -1 if swapped else 1])))


def test_a_replacement_is_a_checked_step_with_the_names_and_records_of_the_original(run):
    result = run(quotient(), ONE_EXP)
    assert verdicts(result) == ["same"] and not result.findings
    assert [each.title for each in result.steps[0].phases] == ["Matched", "Replaced", "Cleaned up"]
    assert [node.name for node in result.graph.nodes][2:] == ["Sub_0_q_a_b_0", "Exp_1_q_a_b_1", "out"]
    new = result.graph.node("Sub_0_q_a_b_0")
    assert new.tensors[0].shape == (2, 3)
    assert dict(new.attrs) == {
        "_datadump_original_op_names": ("q", "a", "b"),
        "_datadump_original_op_types": ("Div", "Exp", "Exp"),
        "pass_name": ("Mine",),
    }


def test_attributes_are_ignored_and_the_checks_show_it(run):
    assert verdicts(run(quotient(scale=2.0), ONE_EXP)) == ["differs"]
    assert reasons(run(quotient(scale=2.0), BY_ATTRS + ONE_EXP)) == [
        "wanted Exp with scale=1.0, found scale=2.0, as an input of Div"
    ]
    assert verdicts(run(quotient(), BY_ATTRS + ONE_EXP)) == ["same"]


def test_ops_have_no_synonyms_and_nothing_commutes(run):
    assert reasons(run(quotient("RealDiv"), ONE_EXP)) == []
    assert reasons(run(plus(0, swapped=True), ADD_ZERO)) == ["wanted Const, found Data, as an input of Add"]


def test_a_const_accepts_any_value_unless_values_are_matched(run):
    assert verdicts(run(plus(5), ADD_ZERO)) == ["differs"]
    assert ops_of(run(plus(0), BY_VALUE + ADD_ZERO)) == ["Abs"]


@pytest.mark.parametrize(("value", "dtype"), [([0], "float32"), (0, "int64"), (-0.0, "float32")])
def test_value_matching_compares_shape_dtype_and_bytes(run, value, dtype):
    assert "wanted the constant float32 0" in reasons(run(plus(value, dtype), BY_VALUE + ADD_ZERO))[0]


def test_a_shared_constant_prevents_the_match(run):
    b = Build()
    zero = b.number(0)
    graph = b.outputs(b("Add", b.x, zero), b("Mul", b.y, zero))
    assert reasons(run(graph, ADD_ZERO)) == ["c2 is inside the match, but is also read by mul"]


def test_data_keeps_six_decimals(run):
    body = (
        ADD_ZERO
        + "def meet_requirements(self, m): return m.get_matched_nodes()[0].get_attr('value').data == 0"
    )
    assert "so 1e-07 reads as 0" in messages(result := run(plus(1e-7), body))[0] and result.steps
    assert reasons(run(plus(1e-7), body, options="corrected=true")) == ["meet_requirements returned False"]


def test_the_explicit_form_with_captures_and_a_context(run):
    body = """
    def patterns(self):
        builder = GraphBuilder("mine")
        a, b = builder.create_inputs(2)
        builder.create_input(2)
        left = Exp(a)
        found = create_pattern(builder.build_and_reset([left / Exp(b)]))
        return [found.capture_tensor(left).capture_tensor(NodeIo(b._get_node_snapshot(), 0))]
    def meet_requirements(self, found, context):
        self.kept = found
        assert [each.name for each in found.get_matched_nodes()] == ["a", "b", "q"]
        assert [found.get_captured_tensor(i).node.name for i in (0, 1)] == ["a", "y"]
        assert (found.get_pattern_graph_name(), str(found)) == ("mine", "mine: a, b, q")
        raises(RuntimeError, found.get_captured_tensor, 2)
        raises(RuntimeError, context.get_option_value, "other")
        return context.get_option_value("ge.soc") == "new"
    def replacement(self, found, context=None):
        assert context.get_pass_name() == "Mine"
        builder = GraphBuilder()
        second, first = builder.create_input(1), builder.create_input(0)
        builder.set_graph_output(Exp(first - second), 0)
        return create_replacement(builder.build_and_reset())
    """
    assert verdicts(run(quotient(), body, options="options=ge.soc=new")) == ["same"]


@pytest.mark.parametrize(
    ("parameters", "check"),
    [
        ("found", "found.get_captured_tensor(2).node.name == 'q'"),
        ("context", "context.get_error_message() == ''"),
        ("m, c", "m.get_pattern_graph_name() == 'Mine_quotient_pattern' and c.get_pass_name()"),
    ],
)
def test_what_follows_inputs_in_a_replacement(run, parameters, check):
    body = ONE_EXP.replace(
        "replacement(self, inputs):", f"replacement(self, inputs, {parameters}):\n    assert {check}"
    )
    assert verdicts(run(quotient(), body)) == ["same"]


def test_several_patterns_and_several_outputs(run):
    body = """
    @pattern
    def never(self, inputs):
        return Tanh(inputs[0])
    @pattern
    def both(self, inputs):
        a, b = inputs[:2]
        minus = Neg(b)
        return [a + minus, a - minus]
    def replacement(self, inputs):
        return inputs[0] - inputs[1], inputs[0] + inputs[1]
    """
    b = Build()
    minus = b("Neg", b.y)
    result = run(b.outputs(b("Sub", b.x, minus), b("Add", b.x, minus)), body)
    assert (verdicts(result), ops_of(result)) == (["same"], ["Sub", "Add"])


def test_a_match_that_would_make_a_cycle_is_skipped(run):
    body = """
    @pattern
    def both(self, inputs):
        return Abs(inputs[0]), inputs[0] - inputs[1]
    """
    b = Build()
    assert "would make a cycle" in reasons(run(b.outputs(b("Sub", b.x, b("Neg", b("Abs", b.x)))), body))[0]


def test_new_nodes_are_candidates_and_one_that_always_matches_stops_the_pass(run):
    body = short_pass("Relu(Relu(x))", "{}")
    b = Build()
    node = b.x
    for _ in range(80):
        node = b("Relu", node)
    graph = b.outputs(node)
    assert ops_of(run(graph, body.format("Relu(x)"))) == ["Relu"]
    b = Build()
    failed = run(b.outputs(b("Relu", b("Relu", b.x))), body.format("Relu(Relu(x))"))
    assert "matches the pattern Mine_p_pattern again" in failed.error.cause and not failed.steps


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            ONE_EXP + "def meet_requirements(self, m): return 1 / 0",
            "meet_requirements raised ZeroDivisionError in line 16",
        ),
        (
            ONE_EXP + "def meet_requirements(self, m): m.get_matched_nodes()[0].nmae",
            "has no Node.nmae. Did you mean 'name'?",
        ),
        ("@pattern\ndef p(self, inputs): return list(inputs)", "Making the patterns raised TypeError"),
        ("@pattern\ndef p(self, inputs): return AddN(inputs[:2], N=2)", "AddN has a dynamic input or output"),
        ("@pattern\ndef p(self, inputs): return []", "it has no output"),
        (
            "@pattern\ndef p(self, i):\n  with control_dependency_scope([i[0]]): return Exp(i[0])",
            "Exp_0 has a control edge",
        ),
    ],
)
def test_what_the_original_swallows_is_a_finding(run, body, message):
    result = run(quotient(), body)
    assert not verdicts(result) and message in messages(result)[0]


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        ("None", "must return a Graph, not None"),
        ("inputs[0]", "the replacement has 1 input, but the region has 2"),
        ("inputs[:2]", "the replacement has 2 outputs, but the region has 1"),
        ("inputs[0] ** 2", "TypeError"),
    ],
)
def test_a_bad_replacement_fails_the_pass(run, returned, cause):
    error = run(quotient(), ONE_EXP.replace("Exp(inputs[0] - inputs[1])", returned)).error
    assert cause in error.cause and error.node == "q"


def test_stream_labels_are_inherited_and_must_agree(run):
    edit = Editor(quotient(_user_stream_label="one"))
    assert run(edit.graph, ONE_EXP).graph.nodes[2].attrs["_user_stream_label"] == "one"
    edit.update_attrs(edit.graph.node("b"), _user_stream_label="two")
    assert "disagree on _user_stream_label" in run(edit.graph, ONE_EXP).error.cause


def ordered(graph, name):
    edit = Editor(graph)
    edit.add_control(edit.add("before", "NoOp"), graph.node(name))
    edit.add_control(graph.node(name), edit.add("after", "NoOp"))
    return edit.graph


def waits_for(graph, name):
    return [each.name for each in graph.control_predecessors(graph.node(name))]


def test_control_edges_go_through_two_no_ops(run):
    graph = run(ordered(quotient(), "q"), ONE_EXP).graph
    assert len(onnx.load_from_string(passes.to_bytes(graph, "m.onnx")).graph.node) == 2
    waiting = partial(waits_for, graph)
    assert waiting("noop_in_Sub_0_q_a_b_0") == ["before"]
    assert waiting("Exp_1_q_a_b_1") == ["noop_in_Sub_0_q_a_b_0"]
    assert waiting("after") == ["noop_out_Exp_1_q_a_b_1"]


def test_without_new_nodes_a_control_edge_is_lost(run):
    graph = ordered(plus(0), "add")
    result = run(graph, ADD_ZERO)
    assert waits_for(result.graph, "abs") == [] and "the control edge is lost" in messages(result)[0]
    assert waits_for(result.graph, "after") == ["x", "before"]
    assert waits_for(run(graph, ADD_ZERO, options="corrected=true").graph, "abs") == ["before"]


def test_attribute_matching_overlooks_inner_ops(run):
    body = BY_ATTRS + short_pass("Abs(Tanh(x))", "Tanh(Abs(x))")
    b = Build()
    graph = b.outputs(b("Abs", b("Sigmoid", b.x)))
    result = run(graph, body)
    assert verdicts(result) == ["differs"] and "Tanh meets the Sigmoid" in messages(result)[0]
    assert reasons(run(graph, body, options="corrected=true")) == [
        "wanted Tanh, found Sigmoid, as an input of Abs"
    ]


def test_a_placeholder_accepts_two_outputs_of_one_node(run):
    body = short_pass("x * x", "Square(x)")
    b = Build()
    split = b.op("SplitD", b.x, outputs=[HALF] * 2, split_dim=0, num_split=2)
    graph = b.outputs(b("Mul", split, split.port(1), shape=(1, 3)))
    result = run(graph, body)
    assert verdicts(result) == ["differs"] and "two different outputs" in messages(result)[0]
    assert not run(graph, body, options="corrected=true").steps


def test_optional_inputs_are_counted_and_a_product_becomes_a_gemm(run):
    body = """
    @pattern
    def p(self, inputs):
        a, b, c = inputs[:3]
        return MatMul(a, b, None) + c
    def replacement(self, inputs):
        return GEMM(*inputs[:3], 1.0, 1.0)
    """

    def graph(*bias, **attrs):
        b = passes.OperatorBuilder()
        x, w, c = (b.data(name, [3, 3]) for name in "xwc")
        return b.outputs(
            b.op("Add", b.op("MatMul", x, w, *[b.const("b", each, "float32") for each in bias], **attrs), c)
        )

    assert verdicts(run(graph(), body)) == ["same"]
    assert verdicts(run(graph(transpose_x2=True), body)) == ["differs"]
    assert "found the inputs [0, 1, 2]" in reasons(run(graph([1, 2, 3]), body))[0]


def test_at_a_later_stage_a_pass_must_describe_its_nodes(run):
    result = run(quotient(), ONE_EXP, stage="AFTER_INFER_SHAPE")
    assert verdicts(result) == ["same"] and "stays a float32 scalar" in messages(result)[0]
    body = ONE_EXP.split("def replacement")[0] + (
        "def replacement(self, found):\n"
        "  b = GraphBuilder(); x, y = b.create_inputs(2); built = b.build_and_reset([Exp(x - y)])\n"
        "  infer_shape(built, found)\n"
        "  assert built.find_node_by_name('Sub_0').get_output_desc(0).shape == [2, 3]\n"
        "  return built"
    )
    result = run(quotient(), body, stage="AFTER_INFER_SHAPE")
    assert verdicts(result) == ["same"] and not result.findings


def test_ports_are_half_checked(run):
    b = Build()
    graph = b.outputs(b("MatMulV2", b.x, b.y, None, b.number([1, 2]), shape=(2, 2), transpose_x2=True))
    body = "@pattern\ndef p(self, i): return MatMulV2(*i[:3])\n"
    body += "def replacement(self, inputs): return MatMulV2(*inputs[:3], transpose_x2=True)"
    assert "[0, 1, 2] of MatMulV2 are paired with the inputs [0, 1, 3]" in messages(run(graph, body))[0]
    b = Build()
    once = b("Abs", b.x)
    result = run(b.outputs(b("Mul", once, once)), short_pass("Abs(x) * Abs(x)", "Square(x)"))
    assert messages(result) == ["Two nodes of the pattern meet the one node abs."]


@pytest.mark.parametrize(("options", "index"), [("", 0), ("corrected=true", 1)])
def test_a_captured_holder_is_output_0(run, options, index):
    body = f"""
    @pattern
    def p(self, inputs):
        return LayerNorm(*inputs[:3]).mean
    def meet_requirements(self, found):
        assert found.get_captured_tensor(3).index == {index}
    """
    b = Build()
    outputs = [Tensor.plain("float32", shape) for shape in ((2, 3), (1, 1), (1, 1))]
    graph = b.outputs(b.op("LayerNorm", b.x, b.y, b.y, outputs=outputs).port(1))
    assert reasons(run(graph, body, options=options)) == ["meet_requirements returned None"]


def test_a_graph_that_was_never_inferred(run):
    b, blank = Build("float16"), {"shape": (), "dtype": "float32"}
    result = run(b.outputs(b("Div", b("Exp", b.x, **blank), b("Exp", b.y, **blank), **blank)), ONE_EXP)
    assert (verdicts(result), result.findings) == (["same"], [])


def test_a_subgraph_is_matched_too(run):
    text = """<ir_version: 8, opset_import: ["": 17]> g (float[2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] r) { a = Exp(x) n = Neg(x) b = Exp(n) r = Div(a, b) },
                   else_branch = e () => (float[2] s) { s = Abs(x) }> }"""
    result = run(passes.from_bytes(onnx.parser.parse_model(text).SerializeToString(), "m.onnx"), ONE_EXP)
    assert verdicts(result) == ["same"] and result.steps[0].subject.scope
    assert passes.to_bytes(result.graph, "m.onnx")


def test_gelu_in_minilm(run):
    body = """
    @pattern
    def gelu(self, inputs):
        x = inputs[0]
        return x * (Erf(x / 1.414) + 1.0) * 0.5
    def replacement(self, inputs):
        return Gelu(inputs[0])
    """
    result = run(passes.load(minilm()), body)
    assert verdicts(result) == ["same"] * 6 and not result.findings
