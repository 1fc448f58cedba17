import pytest

import passes
from passes import examples
from passes.evaluation.kernels import CannotEvaluate, InconsistentGraph
from tests.support.cases import KERNEL_CASES, assert_case_holds, each_case, from_json, pipeline_of
from tests.support.kernels import applied, same_values

BY_NAME = {case["name"]: case for case in KERNEL_CASES}
WRONG_RESULTS = ("expand_permuted_schedule", "expand_transposed_load_loses_labels", "expand_after_split")
NOT_A_NUMBER = "pow_zero_and_three_non_matches"
KERNEL_EXAMPLES = ("sum-of-squares", "pow-substitution", "tiled-kernel")


@each_case(KERNEL_CASES)
def test_case_holds_with_a_finding_only_for_a_fault(case):
    run = assert_case_holds(case)
    assert bool(run.findings) == ("misbehaves" in case or case["name"] == "prune_without_roots")
    assert any(finding.severity == "error" for finding in run.findings) == (case["name"] in WRONG_RESULTS)


@each_case([case for case in KERNEL_CASES if case["name"] not in (NOT_A_NUMBER, "expand_schedule_mismatch")])
def test_the_corrected_pass_keeps_values(case):
    graph = from_json(case["graph"])
    run = applied(graph, pipeline_of(case, corrected="true"))
    assert not run.findings or case["name"] == "prune_without_roots"
    assert same_values(graph, run.graph)
    assert same_values(graph, run.graph, numbers=[1])


def test_a_scalar_that_is_no_number_cannot_be_evaluated():
    graph = from_json(BY_NAME[NOT_A_NUMBER]["graph"])
    with pytest.raises(CannotEvaluate, match="k1: its value 'haha' is not a number"):
        same_values(graph, graph)


@each_case([BY_NAME[name] for name in WRONG_RESULTS])
def test_the_interpreter_sees_a_wrong_result(case):
    graph = from_json(case["graph"])
    with pytest.raises(InconsistentGraph):
        same_values(graph, applied(graph, pipeline_of(case)).graph)


@pytest.mark.parametrize("name", KERNEL_EXAMPLES)
def test_every_step_of_a_sound_example_keeps_values(name):
    example = examples.find(name)
    run = applied(example.build(), example.pipeline)
    assert run.steps
    assert not run.findings
    assert all(same_values(step.before, step.after) for step in run.steps)


def test_the_transposed_load_example_changes_values_unless_corrected():
    example = examples.find("transposed-load")
    graph = example.build()
    assert not same_values(graph, applied(graph, example.pipeline).graph)
    assert same_values(graph, applied(graph, example.pipeline + "{corrected=true}").graph)


def test_the_preset_stops_at_a_failure():
    run = passes.run(examples.find("schedule-mismatch").build(), "kernel-v1,cse")
    assert (run.error.pass_name, run.error.node) == ("expand-dims-for-all-reduce", "abs")
    assert len(run.stages) == 6
