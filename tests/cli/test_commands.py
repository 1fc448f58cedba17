import json
from pathlib import Path

import pytest

import passes
from passes import examples
from passes.ir import Editor
from tests.support.samples import sample
from tests.support.toy_passes import chain, names

RUN = ("run", "in.json", "--plugin", "toys.py", "-p")


def answer(result, status=0):
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def test_list_has_every_pass_and_preset(command):
    known = passes.registry()
    expected = {each.name for each in (*known.passes, *known.presets)}
    assert {each["name"] for each in answer(command("list", "--json"))} == expected
    assert expected | {"fold-negs"} <= set(command("list", "--plugin", "toys.py").stdout.split())


def test_list_describes_one_pass(command):
    text = command("list", "TagPass", "--plugin", "toys.py").stdout
    assert text.startswith("tag: a graph pass for operator graphs\n\nHas an option of every type.\n")
    assert ["text", "str", "required", "any", "text"] in [line.split() for line in text.splitlines()]
    assert "Faults of the original" in command("list", "split-shape-n").stdout


def test_show_counts(command):
    shown = answer(command("show", "in.json", "--json"))
    assert (shown["nodes"], shown["ops"]) == (5, {"Neg": 2, "Data": 1, "Identity": 1, "NetOutput": 1})
    assert "  n1 = Identity(n0): float32 ND [4]\n" in command("show", "in.json", "--nodes").stdout


def test_run_prints_steps_with_what_they_changed(command):
    result = command(*RUN, "fold-negs,drop-identity,fold-negs{enabled=false}", "-o", "out.json")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "fold-negs: no change",
        "drop-identity: 1 step",
        "   1. Drop n1",
        "      It passes its input on.",
        "      > n2: input 0 source: n1 → n0",
        "      - n1 = Identity(n0): float32 ND [4]",
        "fold-negs: switched off",
        "",
        "1 step; 5 → 4 nodes; no findings.",
        "Wrote out.json.",
    ]
    assert names(passes.load("out.json")) == "x n0 n2 out"


def test_run_as_json(command):
    document = answer(command(*RUN, "drop-identity", "--json"))
    (step,) = document["steps"]
    assert (document["findings"], document["error"]) == ([], None)
    assert [step[key] for key in ("pass", "node", "removed", "rewired")] == [
        "drop-identity",
        "n1",
        ["n1"],
        ["n2"],
    ]


def test_a_long_run_is_cut_short_unless_all_is_asked_for(command):
    passes.save(chain(*["Identity"] * 20), "in.json")
    assert "… and 8 more (--all shows them)" in command(*RUN, "drop-identity").stdout
    assert "20. Drop n19" in command(*RUN, "drop-identity", "--all").stdout


def test_a_failure_exits_with_1_and_writes_the_last_good_graph(command):
    arguments = (*RUN, "drop-identity,give-up{on=n2},fold-negs", "-o", "out.json")
    result = command(*arguments, "--json")
    document = answer(result, 1)
    assert [document["error"][key] for key in ("pass", "node", "cause")] == [
        "give-up",
        "n2",
        "it is too negative",
    ]
    assert (len(document["steps"]), len(document["error"]["steps"])) == (1, 2)
    assert result.stderr.splitlines() == [
        "Error: give-up failed at n2: it is too negative",
        "Wrote the last good graph, from before give-up, to out.json.",
    ]
    assert names(passes.load("out.json")) == "x n0 n2 out"
    assert {"give-up: failed; 2 steps undone", "fold-negs: not reached"} < set(
        command(*arguments).stdout.splitlines()
    )


def write_plugin(statement):
    lines = "import passes", "print('loading')", "class Mine(passes.Pass):", "  def run(self, edit):"
    Path("toys.py").write_text("\n".join([*lines, f"    {statement}"]))


def test_an_error_finding_alone_leaves_the_status_at_0_and_prints_stay_out_of_the_json(command):
    write_plugin("print('running'); edit.report('error', edit.graph.node('x'), 'Wrong.')")
    result = command(*RUN, "mine", "--json")
    assert answer(result)["findings"] == [{"severity": "error", "node": "x", "message": "Wrong."}]
    assert result.stderr == "loading\nrunning\n"
    assert "  error: x: Wrong.\n" in command(*RUN, "mine").stdout


def test_a_crash_in_a_plugin_shows_its_frames(command):
    write_plugin("1 / 0")
    result = command(*RUN, "mine")
    assert result.exit_code == 1
    assert 'toys.py", line 5, in run\n    1 / 0\n' in result.stderr
    assert result.stderr.endswith("Error: mine failed: ZeroDivisionError: division by zero\n")


def test_run_why(command):
    (stage,) = answer(command(*RUN, "fold-negs", "--why", "--json"))["why"]
    hopeless, blocked = stage["declined"]
    assert [hopeless[key] for key in ("node", "reason", "at")] == ["n0", "its input is a Data", "x"]
    assert hopeless["run_first"] == []
    assert "drop-identity" in blocked["run_first"]
    lines = command(*RUN, "fold-negs", "--why").stdout.splitlines()
    assert lines[3:5] == [
        "    n2 (Neg): its input is a Identity (see n1)",
        f"      Running {' or '.join(blocked['run_first'])} first would make it fire.",
    ]


def test_why_at_a_node(command):
    document = answer(command("why", "in.json", "n2", "--plugin", "toys.py", "--json"))
    (fold,) = (each for each in document["passes"] if each["pass"] == "fold-negs")
    assert fold["outcome"] == "declines"
    assert "drop-identity" in fold["run_first"]
    assert "-p 'drop-identity{at=n1}'" in command("why", "in.json", "n1", "--plugin", "toys.py").stdout


@pytest.mark.parametrize("example", examples.catalogue(), ids=lambda example: example.name)
def test_every_example_can_be_shown_and_run(command, example):
    passes.save(example.build(), "in.json")
    expected = passes.run(example.build(), example.pipeline)
    result = command("run", "in.json", "-p", example.pipeline, "--all")
    assert result.exit_code == (1 if expected.error else 0), result.stderr
    assert all(step.title in result.stdout for step in expected.steps)
    assert command("show", "in.json", "--nodes").exit_code == 0


def test_convert_and_diff(command):
    assert command("convert", "in.json", "out.txt.gz").stdout == "Wrote 5 nodes to out.txt.gz.\n"
    same = answer(command("diff", "in.json", "out.txt.gz", "--json"))
    assert (same["added"], same["removed"], same["changed"], len(same["matched"])) == ([], [], [], 5)
    command(*RUN, "drop-identity", "-o", "out.json")
    other = answer(command("diff", "in.json", "out.json", "--json"), 1)
    assert (other["added"], other["removed"], other["rewired"]) == ([], ["n1"], ["n2"])
    assert ["n2", "n2"] in other["matched"]
    assert "  - n1 (Identity)\n" in command("diff", "in.json", "out.json").stdout


def test_bookkeeping_is_a_difference_only_when_asked_for(command):
    edit = Editor(passes.load("in.json"))
    edit.update_attrs(edit.graph.node("n0"), tvm_magic="x")
    passes.save(edit.graph, "out.json")
    assert command("diff", "in.json", "out.json").exit_code == 0
    result = command("diff", "in.json", "out.json", "--bookkeeping")
    assert (result.exit_code, "tvm_magic" in result.stdout) == (1, True)


def test_a_real_dump_gets_a_new_batch_size(command):
    dump = str(sample("ge/ge_proto_00046_afterUBMatch.txt.gz"))
    pipeline = "set-input-shape{input=PlaceHolder2 shape=8,3,224,224},infer-shape"
    assert "[1, 63, 1, 1, 16] → [8, 63, 1, 1, 16]" in command("run", dump, "-p", pipeline, "--all").stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("NCHW 8,17,5,5 NC1HWC0", {"shape": [8, 2, 5, 5, 16], "bytes": 12800, "waste": 15 / 32}),
        ("nchw [8x17x5x5] nc1hwc0 int8", {"shape": [8, 1, 5, 5, 32], "bytes": 6400}),
        ("NCHW 8,17,5,5 NC1HWC0 --c0 4", {"shape": [8, 5, 5, 5, 4]}),
        ("NCHW 8,17 NC1HWC0 --reshape-type NC", {"expanded": [8, 17, 1, 1], "shape": [8, 2, 1, 1, 16]}),
        ("NCHW -1,17,5,5 NC1HWC0", {"shape": [-1, 2, 5, 5, 16], "bytes": None, "waste": None}),
        ("ND [] ND float32", {"shape": [], "bytes": 4, "waste": 0}),
        ("ND 0,3 ND", {"bytes": 0, "waste": None}),
        ("NCHW -2 NC1HWC0", {"axes": [], "bytes": None, "corrected": [-2]}),
    ],
)
def test_storage_shape(command, arguments, expected):
    document = answer(command("storage-shape", *arguments.split(), "--json"))
    assert {key: document[key] for key in expected} == expected
    assert str(document["shape"]) in command("storage-shape", *arguments.split()).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("show im.json", "There is no such file. Did you mean 'in.json'?"),
        ("show toys.py --json", "toys.py"),
        ("show .", "This is a folder"),
        ("diff in.json absent.json", "absent.json"),
        ("convert in.json out.png", "The name must end in .json"),
        ("convert in.json nowhere/out.json", "There is no folder"),
        ("list infer-shap", "Did you mean 'infer-shape'?"),
        ("list --plugin in.json", "in.json"),
        ("why in.json n22", "Did you mean 'n2'?"),
        ("run in.json -p infer-shap --json", "Pipeline, column 1: There is no pass 'infer-shap'."),
        ("run in.json -p prune-graph", "works on kernel graphs"),
        ("run in.json -p split-shape-n{at=ghost} -o out.json", "There is no node 'ghost'"),
        ("storage-shape NCHW 8,a NC1HWC0", "A shape is whole numbers"),
        ("storage-shape NCHW 8 NC1HWCO", "Did you mean 'NC1HWC0'?"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(command, arguments, message):
    result = command(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("Error: ")
    assert message in line
    assert not Path("out.json").exists()


@pytest.mark.parametrize("arguments", ["", "shwo", "run in.json", "show in.json --jsno"])
def test_bad_usage_gets_status_2(command, arguments):
    result = command(*arguments.split())
    assert (result.exit_code, result.stderr[:6]) == (2, "Usage:")
