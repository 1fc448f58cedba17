import textwrap

import numpy as np
import pytest

import passes
from passes.evaluation import kernels
from passes.ir.expressions import to_text

WRITTEN = '''"""Which elements exceed the sum of their row?"""
from pyautofuse import ascir, Autofuser, AutofuserOptions

g = ascir.HintGraph("rows")
n = g.create_size("n")
g.create_size("unused")
row = g.create_axis("z0", n)
column = g.create_axis("z1", ascir.SizeExpr(2) * 2)
loops = [row, column]
x = ascir.ops.Data("x", g)
x.y.dtype = ascir.dtypes.bf16
sum = ascir.ops.Sum("total")
load = ascir.ops.Load("load", g)
load.y.strides = [column.size + 1, ascir.SizeExpr()]
load.y.size = [row.size, column.size]
load.y.axis = loops
load.attr.ir_attr.offset = ascir.Max(n // n, 0)
load.attr.sched.axis = loops
load.x = x
sum.x = load.y
sum.attr.api.compute_type = "reduce"
sum.y.axis = loops
sum.y.size = [n, 1]
sum.y.strides = [1, 0]
op = ascir.ops.Gt("greater")
op.x2 = sum.y[0]
op.x1 = load.y
op.y.axis = load.y.axis
op.y.size = [n, 4]
op.y.strides = [4, 1]
result = op.y
op = ascir.ops.Store("store")
op.x = result
op.y.axis = loops
op.y.size = [n, 4]
op.y.strides = [4, 1]
out = ascir.ops.Output("y")
out.x = [op.y]
g.infer_dtypes()
print(ascir.utils.debug_str(g))
assert g
fuser = Autofuser(AutofuserOptions())
a, b, c = fuser.codegen(fuser.schedule(g))
'''


def read(text):
    return passes.from_bytes(text.encode(), "kernel.py")


def test_a_written_script_gives_a_kernel_that_runs():
    graph = read(WRITTEN)
    assert (graph.name, graph.header.kind, graph.header.size_vars) == ("rows", "hint", ("n", "unused"))
    assert [(axis.name, to_text(axis.size)) for axis in graph.axes] == [("z0", "n"), ("z1", "4")]
    assert [each.name for each in graph.producers(graph.node("greater"))] == ["load", "total"]
    assert [node.views[0].dtype for node in graph.nodes] == ["bfloat16"] * 3 + ["uint8"] * 3
    results = kernels.run(graph, {"n": 2}, {"x": np.array([9, 1, -2, 3, -1, 9, 1, 1, 1, 1])})
    assert results["y"].tolist() == [0, 0, 1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "saved",
    [
        WRITTEN.replace("\n", "\r\n").encode("utf-8-sig"),
        WRITTEN.encode("utf-16"),
        textwrap.indent(WRITTEN, "    ").encode(),
        f"```python\n{WRITTEN}```\n".encode(),
    ],
)
def test_it_reads_the_same_however_it_was_saved(saved):
    assert not passes.diff(read(WRITTEN), passes.from_bytes(saved, "kernel.txt"))


def test_a_symbol_that_is_never_created_is_a_size_as_in_real_dumps():
    graph = read('graph = ascir.HintGraph("g")\nz0 = graph.create_axis("z0", Ceiling((s0 / (2))))\n')
    assert (to_text(graph.axes[0].size), graph.header.size_vars) == ("Ceiling(s0/2)", ("s0",))


def test_a_fused_dump_is_an_operator_graph_whose_nodes_hold_kernels():
    body = WRITTEN[WRITTEN.index("g = ") : WRITTEN.index("fuser = ")]
    graph = read(
        f"# Python code to construct AscGraph\ndef GetPart():\n{textwrap.indent(body, '    ')}    return g\n"
        'graph = ascir.FusedGraph("whole")\nx = ascir.ops.Data("x", graph)\n'
        'part = ascir.ops.AscGraph("part", GetPart(), graph)\npart.x = [x.y]\n'
        'y = ascir.ops.Output("y")\ny.x = part.y[0]\n'
    )
    assert (graph.level, [node.op for node in graph.nodes]) == ("operator", ["Data", "AscGraph", "Output"])
    assert not passes.diff(read(WRITTEN), graph.node("part").kernel)
    assert graph.node("y").inputs[0].tensor.dtype == "uint8"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("for i in range(2): pass", "This is a loop"),
        ("if n: pass", "This is a condition"),
        ("def build(): pass", "This is a function"),
        ("from autofuse import ascir_api", "ascir_api"),
        ("load.y.axis = [row, colunm]", "is not a list of axes"),
        ("load.x = laod.y", "laod has not been given a value. Did you mean 'load'?"),
        ("load.x = x.y[1]", "x has 1 output, so none is 1"),
        ("load.attr.shed.axis = loops", "Did you mean 'attr.sched.axis'?"),
        ("load.y.size = [9**9**9]", "too large"),
        ("load.y.dtype = ascir.dtypes.flaot16", "Did you mean 'float16'?"),
        ("load.y.size = [1,, 2]", "not valid Python"),
    ],
)
def test_what_is_not_read_is_named_with_its_line(line, message):
    start = WRITTEN[: WRITTEN.index("load.x = x")]
    with pytest.raises(passes.Error, match=f"Line {start.count(chr(10)) + 1}: ") as caught:
        read(f"{start}{line}\n")
    assert message in str(caught.value)


def test_nothing_in_a_script_is_run(tmp_path):
    witness = tmp_path / "witness"
    with pytest.raises(passes.Error, match="Line 2"):
        read(f'g = ascir.HintGraph("g")\nopen({str(witness)!r}, "w")\n')
    assert not witness.exists()
