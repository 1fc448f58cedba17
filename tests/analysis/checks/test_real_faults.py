"""The checks alone find the original's faults, and raise no false alarm."""

import pytest

import passes
from passes import examples
from tests.support.cases import KERNEL_CASES, OPERATOR_CASES, each_case, from_json, pipeline_of
from tests.support.checking import assert_sound, errors
from tests.support.samples import sample

CASES = {case["name"]: case for case in KERNEL_CASES + OPERATOR_CASES}
EXPAND = "expand-dims-for-all-reduce"
FAULTS = {
    "permuted schedule": (lambda: from_json(CASES["expand_permuted_schedule"]["graph"]), EXPAND),
    "transposed load": (lambda: from_json(CASES["expand_transposed_load_loses_labels"]["graph"]), EXPAND),
    "square transposed load": (examples.find("transposed-load").build, EXPAND),
    "round trip through int8": (examples.find("narrowing-cast").build, "cast-remove"),
    "round trip round a reshape": (
        lambda: from_json(CASES["cast_round_trip_around_reshape"]["graph"]),
        "cast-remove",
    ),
}
DUMPS = [
    "SobelCustom.om", "autofuse_graph.txt", "dynamic_and_static_graph_without_unfold.om", "flow_model.om",
    "ge_fusion_sample.air", "ge_onnx_00000001_graph_11_Build.pbtxt", "ge_proto_00000001_Build.txt",
    "ge_proto_00000062_Build.txt.gz", "ge_proto_00017_OptimizeOriginalGraph_FeGraphFusionAfter.txt.gz",
    "ge_proto_00026_afterUBMatch.txt.gz", "ge_proto_00046_afterUBMatch.txt.gz", "partition_mirrorpad.txt",
    "tdnn.om.json.gz",
]  # fmt: skip


@pytest.mark.parametrize(("build", "name"), FAULTS.values(), ids=FAULTS)
def test_a_real_fault_is_caught_unless_corrected(build, name):
    run = passes.run(build(), name, check=True)
    check = run.checks[run.first_bad_step]
    assert check.status == "differs"
    assert set(check.findings) <= set(run.findings)
    assert errors(run.input_findings) == []

    corrected = passes.run(build(), f"{name}{{corrected=true}}", check=True)
    assert corrected.error is None
    assert corrected.check_findings == []


def test_a_stale_view_on_a_buffer_is_only_a_warning():
    run = passes.run(from_json(CASES["expand_data_view_goes_stale"]["graph"]), EXPAND, check=True)
    assert {finding.severity for finding in run.check_findings} == {"warning"}
    assert [check.status for check in run.checks.values()] == ["same"]


@each_case([case for case in CASES.values() if "misbehaves" not in case])
def test_no_false_error_on_a_case(case):
    assert_sound(passes.run(from_json(case["graph"]), pipeline_of(case), check=True))


@pytest.mark.parametrize(
    "example", [each for each in examples.catalogue() if each.sound], ids=lambda e: e.name
)
def test_no_false_error_on_an_example(example):
    assert_sound(passes.run(example.build(), example.pipeline, check=True))


@pytest.mark.parametrize("name", DUMPS)
def test_no_false_error_on_a_real_dump(name):
    assert_sound(passes.run(passes.load(sample(f"ge/{name}")), "o3", check=True))
