import json
from pathlib import Path

import pytest

import passes
from passes import examples


@pytest.fixture
def casts(command):
    passes.save(examples.find("narrowing-cast").build(), "casts.json")
    return lambda name, *arguments: command(name, "casts.json", *arguments)


def test_only_an_error_that_a_check_finds_fails_the_command(casts):
    assert casts("run", "-p", "cast-remove").exit_code == 0
    assert casts("run", "-p", "cast-remove{corrected=true}", "--check").exit_code == 0
    result = casts("run", "-p", "cast-remove", "--check")
    assert result.exit_code == 1
    assert "check: differs" in result.stdout
    assert "The first bad step is 1, of cast-remove" in result.stdout


def test_verdicts_in_json(casts):
    document = json.loads(casts("run", "-p", "cast-remove", "--check", "--json").stdout)
    check = document["steps"][0]["check"]
    assert (check["status"], document["first_bad_step"]) == ("differs", 1)
    example = check["counterexample"]
    assert (example["output"], len(example["index"]), example["reaches"]) == ("dequantize", 2, "relu")
    assert example["before"] == int(example["after"]) != example["after"]
    assert check["findings"][0] in document["findings"]


def test_a_fault_of_the_input_is_printed_once_and_fails_the_command(command):
    graph = passes.OperatorBuilder()
    x = graph.op("Identity", graph.data("x", [2]), shape=[2])
    edit = passes.Rewriter(graph.outputs(graph.op("Abs", x, shape=[2])))
    edit.connect(edit.graph.node("abs"), edit.graph.node("identity"))
    passes.save(edit.graph, "cycle.json")
    result = command("run", "cycle.json", "-p", "prune", "--check")
    assert result.exit_code == 1
    assert result.stdout.startswith("The input:\n  error: identity: It is on a cycle")
    assert result.stdout.count("on a cycle") == 1


def test_shrink_writes_the_graph_and_the_case(casts, command):
    result = casts("shrink", "-p", "cast-remove", "-o", "small-one.json")
    assert result.exit_code == 0
    assert "5 → 4 nodes" in result.stdout
    assert "def test_cast_remove_is_sound" in Path("test_small_one.py").read_text()
    assert command("run", "small-one.json", "-p", "cast-remove", "--check").exit_code == 1


def test_shrink_prints_the_case_if_it_is_given_no_file(casts):
    document = json.loads(casts("shrink", "-p", "cast-remove", "--json").stdout)
    assert (document["nodes_after"], document["test"]) == (4, None)
    assert casts("shrink", "-p", "cast-remove").stdout.endswith(document["test_text"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["-p", "prune"], "nothing to shrink"), (["-p", "cast-remove", "--test", "no/test.py"], "no/test.py")],
)
def test_shrink_refuses_in_one_line(casts, arguments, words):
    result = casts("shrink", *arguments)
    assert result.exit_code == 2
    assert words in result.stderr
    assert "Unexpected" not in result.stderr


def test_the_inputs_of_a_difference_are_saved_and_show_it_again(casts):
    checked = "run", "-p", "cast-remove", "--check"
    first = casts(*checked, "--save-inputs", "bad.npz")
    assert "Wrote the inputs on which step 1 differs to bad.npz." in first.stderr
    assert casts(*checked, "--inputs", "bad.npz").stdout == first.stdout
    assert casts(*checked, "--inputs", "bad.npz", "--atol", "1").exit_code == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--check", "--inputs", "short.npz"], "The input 'x' has the shape [1], but"),
        (["--check", "--inputs", "absent.npz"], "absent.npz"),
        (["--check", "--rtol", "-1"], "rtol must be a number of at least 0"),
        (["--inputs", "short.npz"], "Add --check"),
    ],
)
def test_bad_inputs_and_tolerances_are_bad_usage(casts, flags, message):
    passes.save_inputs({"x": passes.Constant.of([1], "float32").array()}, "short.npz")
    result = casts("run", "-p", "cast-remove", *flags)
    assert (result.exit_code, message in result.stderr) == (2, True)
