"""Shapes in ONNX models: derived where rules stop, kept where declared, and never folded when stale."""

import pytest

import passes
from passes.ir.expressions import to_text
from tests.support.onnx_text import computing_ops, loaded, tensors
from tests.support.samples import FOLDER, minilm, sample


def succeeded(text, pipeline):
    run = passes.run(loaded(text) if isinstance(text, str) else text, pipeline)
    assert run.error is None, run.error.traceback or str(run.error)
    return run


def shapes(text, pipeline="infer-shape"):
    return {name: each.model_shape for name, each in tensors(succeeded(text, pipeline).graph).items()}


def symbols(text):
    found = tensors(succeeded(text, "infer-symbolic").graph)
    return {name: list(map(to_text, each.symbolic_shape)) for name, each in found.items()}


VIEW = """g (float[B,S,8] x, float[B,S] mask) => (float[] y) <int64[2] heads = {2, 4}> {
    outer = Shape<end=2>(x)  target = Concat<axis=0>(outer, heads)  y = Reshape(x, target)
}"""


def test_a_dim_is_followed_through_shape_arithmetic():
    assert shapes(VIEW)["y"] == (-1, -1, 2, 4)


def test_sizes_are_set_in_every_input_that_has_the_dim():
    found = shapes(VIEW, "set-sizes{sizes=B=2,S=9},infer-shape")
    assert (found["mask"], found["y"]) == ((2, 9), (2, 9, 2, 4))


@pytest.mark.parametrize("before", ["", "infer-symbolic,"])
def test_a_dim_that_is_not_set_keeps_its_name(before):
    graph = succeeded(VIEW, before + "set-sizes{sizes=B=2},infer-symbolic").graph
    assert list(map(to_text, tensors(graph)["y"].symbolic_shape)) == ["2", "S", "2", "4"]
    assert list(graph.header.hints) == ["S"]


@pytest.mark.parametrize(
    ("sizes", "words"), [("batch=2", "no dim 'batch'"), ("B=-3", "must be from 0"), ("B=two", "whole number")]
)
def test_a_bad_size_is_refused(sizes, words):
    with pytest.raises(passes.Error, match=words):
        passes.run(loaded(VIEW), f"set-sizes{{sizes={sizes}}}")


UNKNOWN_OP = """g (float[1,3] x) => (int64[2] y, float[] z) <float[1,3] r, int64[2] row = {1, 3}> {
    r = own.Mystery(x)  again = own.Mystery(r)  y = Shape(r)  t = Reshape(r, row)  z = Relu(t)
}"""


@pytest.mark.parametrize("pipeline", ["lower", "o3", "simplify", "set-input-shape{input=x shape=8,3},lower"])
def test_a_declared_shape_is_kept_but_nothing_is_folded_on_it(pipeline):
    graph = succeeded(UNKNOWN_OP, pipeline).graph
    assert tensors(graph)["r"].shape == (1, 3)
    assert {"Shape", "Reshape"} <= set(computing_ops(graph))


def test_one_finding_names_where_inference_first_stops():
    (finding,) = succeeded(UNKNOWN_OP, "set-input-shape{input=x shape=8,3},infer-shape").findings
    assert (finding.severity, finding.node) == ("warning", "r")
    assert "may be stale" in finding.message


def test_a_declared_dim_that_no_rule_can_give_survives_until_an_input_is_resized():
    text = "g (float[N,4] x) => (int64[2,5] y) { y = NonZero(x) }"
    assert shapes(text)["y"] == (2, 5)
    assert shapes(text, "set-sizes{sizes=N=1},infer-shape")["y"] == (2, -1)


def test_a_declared_dim_that_follows_a_dynamic_input_is_corrected():
    assert shapes("g (float[N,4] x) => (float[1,4] y) { y = Relu(x) }")["y"] == (-1, 4)


def loop(step, trips="trips"):
    return f"""g (float[2,3] x, int64 n) => (float[] y, int64[] z) <int64 trips = {{3}}, bool yes = {{1}}> {{
        y, z = Loop({trips}, yes, x) <body = body (int64 i, bool go, float[2,3] v)
            => (bool more, float[] next, int64[] seen) {{
            more = Identity(go)  next = {step}  seen = Shape(v)
        }}>
    }}"""


def test_a_loop_gets_shapes_inside_and_out():
    found = shapes(loop("Add(v, x)"))
    assert [found[name] for name in ("next", "y", "z")] == [(2, 3), (2, 3), (3, 2)]
    assert shapes(loop("Neg(v)", "n"))["z"] == (-1, 2)
    assert symbols(loop("Neg(v)"))["next"] == ["2", "3"]


def test_state_that_grows_is_widened_and_not_folded():
    growing = loop("Concat<axis=0>(v, x)")
    found = shapes(growing)
    assert (found["v"], found["y"]) == ((-1, 3), (-1, 3))
    assert "Shape" in computing_ops(succeeded(growing, "lower").graph)
    assert symbols(growing)["y"][0].startswith("u")


def test_a_scan_stacks_its_rows_on_the_given_axis():
    text = """g (float[4] start, float[4,T] x) => (float[] last, float[] all) {
        last, all = Scan(start, x) <num_scan_inputs=1, scan_input_axes=[1], scan_output_axes=[-1],
            body = body (float[] sum, float[] row) => (float[] next, float[] out) {
            next = Add(sum, row)  out = Concat<axis=0>(next, row)
        }>
    }"""
    assert shapes(text)["all"] == (8, -1)
    assert [symbols(text)[name] for name in ("row", "last", "all")] == [["4"], ["4"], ["8", "T"]]


def test_a_branch_that_cannot_run_is_a_finding_and_the_other_gives_the_shape():
    text = """g (float[2,10] x) => (float[] y) <int64[1] one = {1}> {
        s = Shape<start=1>(x)  c = Equal(s, one)
        y = If(c) <then_branch = t () => (float[] t) { t = Squeeze(x, one) },
                   else_branch = e () => (float[] e) { e = Identity(x) }>
    }"""
    run = succeeded(text, "infer-shape")
    assert [(each.severity, each.node) for each in run.findings] == [("warning", "t")]
    assert tensors(run.graph)["y"].shape == (2, 10)


def test_branches_agree_on_what_is_known():
    text = """g (float[N,3] x, bool c) => (float[] y) {
        y = If(c) <then_branch = t () => (float[] t) { t = Concat<axis=1>(x, x) },
                   else_branch = e () => (float[] e) { e = Neg(x) }>
    }"""
    assert symbols(text)["t"] == ["N", "6"]
    assert symbols(text)["y"] == ["N", "u0"]


def test_a_local_function_is_entered():
    text = """g (float[N,3] x) => (float[] y) { y = own.Block(x) }
    <domain: "own", opset_import: ["": 18]>
    Block (p) => (q) { r = Relu(p)  q = Concat<axis=1>(r, r) }"""
    assert shapes(text)["y"] == (-1, 6)
    assert symbols(text)["y"] == ["N", "6"]


def test_default_hints_give_way_to_a_short_table():
    text = """g (float[S] x, float[P] past) => (float[] y) <float[8] table = {1, 2, 3, 4, 5, 6, 7, 8}> {
        p = Shape(past)  s = Shape(x)  end = Add(p, s)  rows = Slice(table, p, end)  y = Add(x, rows)
    }"""
    assert symbols(text)["y"] == ["S"]


@pytest.mark.parametrize(
    ("default", "node", "what"),
    [
        ("float[1] d", "Neg(d)", "value"),
        ("float[P] d", "Concat<axis=0>(d, x)", "shape"),
        ("int64[1] d", "Tile(x, d)", "value"),
        ("float[1] d", "Add(x, d)", None),
    ],
)
def test_relying_on_the_default_of_an_input_is_a_warning(default, node, what):
    initializer = default.replace("P", "1")
    text = f"g (float[3] x, {default}) => (float[] y) <{initializer} = {{2}}> {{ y = {node} }}"
    warnings = [each.message for each in succeeded(text, "lower").findings]
    assert [f"the {what} of d" in each for each in warnings] == [True] * bool(what)
    old = loaded(text, '<ir_version: 3, opset_import: ["": 8]>')
    assert not succeeded(old, "lower").findings


def test_two_dropouts_in_training_draw_their_own_masks():
    text = """g (float[4] x) => (float[] y) <float p = {0.5}, bool on = {1}> {
        a = Dropout(x, p, on)  b = Dropout(x, p, on)  y = Sub(a, b)
    }"""
    assert computing_ops(succeeded(text, "cse{corrected=true}").graph).count("onnx.Dropout") == 2
    assert [each.severity for each in succeeded(text, "cse").findings] == ["error"]


def test_lowering_gives_no_name_to_two_tensors():
    text = """g (float[2,2] x) => (float16[] y, float16[] z) <float[2,2] k = {1, 2, 3, 4}> {
        p = MatMul(x, k)  y = Cast<to=10>(p)  z = Cast<to=10>(p)
    }"""
    graph = succeeded(text, "lower").graph
    names = [each.name for node in graph.nodes for each in node.tensors if each.name]
    assert len(names) == len(set(names))
    assert [each.tensor.name for each in graph.node("Node_Output").inputs] == ["y", "z"]


EXPORTS = sorted(path.name for end in ("ts", "dynamo") for path in FOLDER.glob(f"onnx/*_{end}.onnx"))


@pytest.mark.parametrize("name", ["MiniLM", *EXPORTS])
def test_lower_blocks_every_product_and_convolution_of_a_real_model(name):
    graph = succeeded(passes.load(minilm() if name == "MiniLM" else sample(f"onnx/{name}")), "lower").graph
    heavy = [node for node in graph.nodes if "MatMul" in node.op or node.op in ("Conv2D", "GEMM")]
    assert heavy
    assert [node.name for node in heavy if node.tensors[0].format == node.tensors[0].origin_format] == []
