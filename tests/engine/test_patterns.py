import numpy as np
import pytest

import passes
from passes import Declined, PatternPass, Tensor
from passes.ir import Editor
from tests.support.building import Build


def rule(pattern, replacement, condition=None):
    methods = {"pattern": pattern, "replacement": replacement} | (
        {"condition": condition} if condition else {}
    )
    return type("Rule", (PatternPass,), methods)


def run(graph, kind, text="rule", check=True):
    result = passes.run(graph, text, known=passes.Registry((kind,)), check=check)
    assert not result.check_findings or result.error
    return result


def ops_of(result):
    assert result.error is None, result.error.traceback
    return [node.op for node in result.graph.nodes if node.op not in ("Data", "NetOutput")]


def nearest(result):
    assert not result.steps and not result.error
    return result.stages[0].refusals[0].why


ONE_EXP = rule(lambda self, op, a, b: op.Exp(a) * op.Exp(b), lambda self, op, a, b: op.Exp(a + b))
DOUBLE = rule(lambda self, op, a: a * 2, lambda self, op, a: a + a)


def exps():
    b = Build()
    return b, b("Mul", b("Exp", b.x, name="left"), b("Exp", b.y, name="right"), name="product")


def test_a_match_is_one_step_with_three_phases():
    b, product = exps()
    result = run(b.outputs(product), ONE_EXP)
    (step,) = result.steps
    assert step.title == "Replace 3 nodes up to product by Add and Exp"
    assert [(each.title, len(each.after)) for each in step.phases] == [
        ("Matched", 6), ("Replaced", 8), ("Cleaned up", 5),
    ]  # fmt: skip
    assert result.checks[step].status == "same"
    assert step.source.file == __file__


def test_new_nodes_are_described_and_know_their_origins():
    b, product = exps()
    added = run(b.outputs(product), ONE_EXP).graph.node("product_Add")
    assert added.tensors == (Tensor.plain("float32", (2, 3)),)
    assert added.attrs["_datadump_original_op_names"] == ("left", "right", "product")
    assert added.attrs["_datadump_original_op_types"] == ("Exp", "Exp", "Mul")


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("two", [2.0, [2.0], [[2.0]], 2.00001])
def test_constants_match_by_value_on_either_side(swapped, two):
    b = Build()
    inputs = [b.x, b.number(two)]
    assert ops_of(run(b.outputs(b("Mul", *inputs[:: -1 if swapped else 1])), DOUBLE, check=False)) == ["Add"]


@pytest.mark.parametrize(
    ("value", "found"), [(2.5, "2.5"), ([2, 2, 2], "a constant of 3 numbers"), ([[[2]]], "[2] of rank 3")]
)
def test_another_constant_is_named(value, found):
    b = Build()
    why = nearest(run(b.outputs(b("Mul", b.x, b.number(value))), DOUBLE, check=False))
    assert why.reason == f"wanted the constant 2, found {found}, as an input of Mul"


def test_a_subtraction_does_not_commute():
    b = Build()
    kind = rule(lambda self, op, a: a - 0, lambda self, op, a: a)
    assert not run(b.outputs(b("Sub", b.number(0), b.x)), kind).steps


def test_a_refused_match_does_not_hide_the_next():
    b = Build()
    kind = rule(lambda self, op, a, k: a / 1 + k * a | a * k, lambda self, op, a, k: a / (1 / k.number))
    result = run(b.outputs(b("Mul", b.number(4), b.x)), kind)
    assert ops_of(result) == ["Const", "Div"]


@pytest.mark.parametrize(("dtype", "number"), [("float16", 2.0), ("int32", 2), ("float16", 2)])
def test_a_new_number_takes_the_dtype_beside_it(dtype, number):
    b = Build(dtype)
    kind = rule(lambda self, op, a: a + a, lambda self, op, a: number * a)
    assert run(b.outputs(b("Add", b.x, b.x)), kind).graph.node("add_Const").tensors[0].dtype == dtype


def test_a_variable_meets_the_same_tensor_twice():
    b = Build()
    why = nearest(
        run(b.outputs(b("Add", b.x, b.y)), rule(lambda self, op, a: a + a, lambda self, op, a: a * 2))
    )
    assert why.reason == "wanted a again (x), found y, as an input of Add"


def test_twin_nodes_count_as_one():
    def pattern(self, op, a, c):
        return (difference := a - c) * difference

    b = Build()
    graph = b.outputs(b("Mul", b("Sub", b.x, b.y), b("Sub", b.x, b.y)))
    assert ops_of(run(graph, rule(pattern, lambda self, op, a, c: op.SquaredDifference(a, c)))) == [
        "SquaredDifference"
    ]


@pytest.mark.parametrize("has_bias", [False, True])
def test_an_optional_input(has_bias):
    def replacement(self, op, a, c, bias):
        assert bool(bias) == has_bias
        return op.MatMulV2(a, c, bias, transpose_x2=True)

    b = Build()
    bias = b.number([1, 2]) if has_bias else None
    graph = b.outputs(b("MatMul", b.x, b.y, bias, shape=(2, 2), transpose_x2=True))
    kind = rule(lambda self, op, a, c, bias: op.MatMul(a, c, op.optional(bias)), replacement)
    assert ops_of(run(graph, kind))[-1] == "MatMulV2"


def test_an_input_that_the_pattern_lacks_is_a_miss():
    b = Build()
    graph = b.outputs(b("MatMul", b.x, b.y, b.number([1, 2]), shape=(2, 2), transpose_x2=True))
    why = nearest(run(graph, rule(lambda self, op, a, c: op.MatMul(a, c), lambda self, op, a: a)))
    assert why.reason == "wanted MatMul with 2 inputs, found 3"


def test_the_longest_form_wins_where_the_last_op_is_optional():
    b = Build()
    kind = rule(lambda self, op, a: op.optional(op.Abs(op.Relu(op.Abs(a)))), lambda self, op, a: op.Abs(a))
    result = run(b.outputs(b("Abs", b("Relu", b("Abs", b.x)))), kind)
    assert (len(result.steps), ops_of(result)) == (1, ["Abs"])


def test_attributes_are_compared_with_defaults_and_bound_to_variables():
    def pattern(self, op, a, slope):
        return op.LeakyRelu(op.Exp(a, scale=1), negative_slope=slope)

    kind = rule(pattern, lambda self, op, a: op.Exp(a), lambda self, slope: slope == 0.5)
    b = Build()
    first, second = (
        b("LeakyRelu", b("Exp", b.x, **attrs), negative_slope=0.5) for attrs in ({}, {"scale": 2.0})
    )
    result = run(b.outputs(first, second, b("LeakyRelu", b("Exp", b.y))), kind)
    assert len(result.steps) == 1
    assert [each.why.reason for each in result.stages[0].refusals] == [
        "its condition does not hold",
        "wanted Exp with scale=1, found scale=2.0, as an input of LeakyRelu",
    ]


def test_an_inner_value_that_is_read_elsewhere():
    b, product = exps()
    why = nearest(run(b.outputs(product, b("Neg", b.graph.node("left"))), ONE_EXP))
    assert (why.reason, why.at.name) == ("left is inside the match, but is also read by neg", "neg")


def test_a_shared_constant_stays_for_its_other_reader():
    b = Build()
    two = b.number(2)
    assert ops_of(run(b.outputs(b("Mul", b.x, two), b("Sub", b.y, two)), DOUBLE)) == ["Const", "Add", "Sub"]


def test_what_only_the_match_read_is_removed():
    b = Build()
    kind = rule(lambda self, op, a, c: a + c * 0, lambda self, op, a: a)
    assert ops_of(run(b.outputs(b("Add", b.x, b("Mul", b("Abs", b.y), b.number(0)))), kind)) == []


SUM_AND_DIFFERENCE = rule(
    lambda self, op, a, c: (a + op.Neg(c), a - op.Neg(c)), lambda self, op, a, c: (a - c, a + c)
)


def test_several_outputs():
    b = Build()
    graph = b.outputs(b("Sub", b.x, b("Neg", b.y)), b("Add", b("Neg", b.y), b.x))
    assert sorted(ops_of(run(graph, SUM_AND_DIFFERENCE))) == ["Add", "Sub"]


def test_an_op_with_several_outputs():
    def pattern(self, op, a):
        return op.ConcatD(*op.SplitD(a, split_dim=0).outputs(2), concat_dim=0)

    b = Build()
    split = b.op("SplitD", b.x, outputs=[Tensor.plain("float32", (1, 3))] * 2, split_dim=0, num_split=2)
    kind = rule(pattern, lambda self, op, a: a)
    start = b.graph
    assert ops_of(run(b.outputs(b("ConcatD", split, split.port(1), concat_dim=0)), kind)) == []
    edit = Editor(start)
    edit.add(
        "swapped", "ConcatD", [split.port(1), split], [Tensor.plain("float32", (2, 3))], {"concat_dim": 0}
    )
    assert (
        nearest(run(edit.graph, kind)).reason
        == "wanted output 0 of SplitD, found output 1, as an input of ConcatD"
    )


def test_a_match_that_would_make_a_cycle():
    b = Build()
    first = b("Add", b.x, b.y)
    graph = b.outputs(b("Sub", b.x, b("Abs", first, name="between")))
    kind = rule(lambda self, op, a, c, d: (a + c, a - d), lambda self, op, a: (a, a))
    assert "comes back through between" in nearest(run(graph, kind)).reason


def test_control_edges_go_to_the_new_nodes():
    b, product = exps()
    edit = Editor(b.outputs(product))
    before, after = edit.add("before", "NoOp"), edit.add("after", "NoOp")
    edit.add_control(before, edit.graph.node("left"))
    edit.add_control(product, after)
    graph = run(edit.graph, ONE_EXP).graph
    assert "product_Add" in [each.name for each in graph.control_successors(before)]
    assert [each.name for each in graph.control_predecessors(after)] == ["product_Exp"]


def test_a_miss_holds_the_pattern_with_what_it_met():
    b = Build()
    graph = b.outputs(b("Div", b.x, b("Rsqrt", b("Abs", b.y))))
    kind = rule(lambda self, op, a, c: a / op.Sqrt(op.Abs(c)), lambda self, op, a: a)
    why = nearest(run(graph, kind))
    assert why.reason == "wanted Sqrt, found Rsqrt, as an input of Div"
    met = [(each.label, each.node and each.node.name, each.found) for each in why.pattern()]
    assert met == [
        ("a", "x", ""),
        ("c", None, ""),
        ("Abs", None, ""),
        ("Sqrt", "rsqrt", "Rsqrt"),
        ("Div", "div", ""),
    ]


def test_the_miss_that_matched_most_comes_first():
    b = Build()
    far, near = b("Mul", b.x, b.y, name="far"), b("Mul", b("Exp", b.x), b("Abs", b.y), name="near")
    refusals = run(b.outputs(far, near), ONE_EXP).stages[0].refusals
    assert [each.node.name for each in refusals] == ["near", "far"]


@pytest.mark.parametrize(
    ("replacement", "reason"),
    [
        (lambda self, op, a: a * a.number, "a is no constant: it comes from Data"),
        (lambda self, op, a: Declined("not today"), "not today"),
        (lambda self, op, a: op.ReduceSum(a, 0), "would give float32 [3] in the place of float32 [2,3]"),
        (
            lambda self, op, a: a + np.ones(5, "float32"),
            "the replacement's Add would be invalid: dims 3 and 5",
        ),
    ],
)
def test_a_replacement_that_cannot_be_made_declines(replacement, reason):
    b = Build()
    assert (
        reason
        in nearest(run(b.outputs(b("Abs", b.x)), rule(lambda self, op, a: op.Abs(a), replacement))).reason
    )


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        (lambda self, op, a: None, lambda self, op: 0, "pattern() must return a tensor"),
        (lambda self, op, a: a, lambda self, op: 0, "must come from an op"),
        (lambda self, op, a: op.Abs("a"), lambda self, op: 0, "'a' stands where a tensor is needed"),
        (lambda self, op, data: op.Abs(data), lambda self, op, date: 0, "Did you mean 'data'?"),
        (
            lambda self, op, a: op.Abs(a),
            lambda self, op, a: (a, a),
            "has 1 output, but the replacement has 2",
        ),
        (lambda self, op, a: op.Abs(a), lambda self, op, a: op.Elu(a, alpha=a), "alpha is given a tensor"),
        (lambda self, op, a: op.Abs(a), lambda self, op, a: a | -a, "only a pattern can"),
    ],
)
def test_a_faulty_pass_fails_with_the_cause(pattern, replacement, cause):
    b = Build()
    error = run(b.outputs(b("Abs", b.x)), rule(pattern, replacement)).error
    assert error.pass_name == "rule" and cause in error.cause


def test_a_replacement_that_matches_itself_stops():
    b = Build()
    kind = rule(lambda self, op, a, c: a + c, lambda self, op, a, c: c + a)
    (finding,) = run(b.outputs(b("Add", b.x, b.y)), kind, check=False).findings
    assert "Did not settle" in finding.message
