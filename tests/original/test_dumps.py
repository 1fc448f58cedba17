"""Dumps of small graphs of ours, written by the original after each of its passes."""

import tarfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

import passes
from tests.files.support import contents, through
from tests.original.answers import first_difference

ARCHIVE = Path(__file__).with_name("dumps.tar.gz")
OPERATOR_PASSES = {
    "AfterSplitShapeNPass": "split-shape-n",
    "AfterDimensionComputePass": "dimension-compute",
    "AfterNoUseReshapeRemovePass": "no-use-reshape-remove",
    "AfterIdentityPass": "identity",
    "AfterPrunePass": "prune",
    "AfterCommonSubexpressionEliminationPass": "cse",
    "AfterCastRemovePass": "cast-remove",
    "AfterTransOpSymmetryEliminationPass": "transop-symmetry-elimination",
}
KERNEL_PASSES = {
    "AfterPowEquivSubstitutionPass": "pow-equiv-substitution",
    "AfterScalarBroadcastOptimizationPass": "scalar-broadcast-optimization",
    "AfterExpandDimsForAllReducePass": "expand-dims-for-all-reduce",
    "AfterMergeAxis": "merge-axis{axes=z0,z1}",
    "AfterTileSplit": "tile-split{axis=z0z1}",
    "AfterBlockSplit": "block-split{axis=z0z1T}",
}


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def load(folder, pattern):
    (path,) = folder.rglob(pattern)
    return passes.load(path)


def wiring_and_outputs(graph):
    return {
        node.name: (
            node.op,
            [(port and graph.node(port.node).name, port and port.output, own) for port, own in node.inputs],
            {each.name for each in graph.control_predecessors(node)},
            node.outputs,
            node.schedule,
        )
        for node in graph.nodes
    }


def test_the_archive_sorts_into_one_story_for_each_graph():
    labels = {story.title.rpartition("/")[2]: story for story in passes.stories(ARCHIVE)}
    small = [stage.label for stage in labels["small (graph 0)"].stages]
    assert [label for label in small if "SameTransdata" not in label] == ["PreRunBegin", *OPERATOR_PASSES]
    (kernel,) = (story for story in passes.stories(ARCHIVE) if story.role == "kernel")
    assert [stage.label for stage in kernel.stages] == ["AfterDeserialize", *KERNEL_PASSES]


def test_each_operator_pass_leads_from_one_dump_to_the_next(dumps):
    (story,) = passes.stories(dumps / "small")
    for before, after in pairwise(story.stages):
        start = before.load()
        run = passes.run(start, OPERATOR_PASSES.get(after.label, "same-transdata-breadth-fusion"))
        assert first_difference(run.graph, after.load(), start) is None, after.label


def test_each_kernel_pass_leads_from_one_dump_to_the_next(dumps):
    (story,) = (story for story in passes.stories(dumps / "kernel") if story.role == "kernel")
    for before, after in pairwise(story.stages):
        ours, theirs = passes.run(before.load(), KERNEL_PASSES[after.label]).graph, after.load()
        assert wiring_and_outputs(ours) == wiring_and_outputs(theirs)
        # The text has no alignments.
        assert [replace(axis, align=1) for axis in ours.axes] == list(theirs.axes)


def test_ge_onnx_reads_as_its_ge_proto_twin(dumps):
    twins = sorted(dumps.rglob("ge_proto_*"))
    assert len(twins) == 13
    for path in twins:
        onnx = passes.load(path.with_name(path.stem.replace("ge_proto", "ge_onnx") + ".pbtxt"))
        assert wiring_and_outputs(onnx) == wiring_and_outputs(passes.load(path)), path.name


@pytest.mark.parametrize("stage", ["AfterDeserialize", *KERNEL_PASSES])
def test_the_three_forms_of_a_kernel_read_alike(dumps, stage):
    text, older, onnx = (
        load(dumps / "kernel", pattern.format(stage))
        for pattern in ("ascgraph_*_{}_0.txt", "debug_str_{}.txt", "ge_onnx_*_{}.pbtxt")
    )
    assert older.axes == text.axes
    assert wiring_and_outputs(older) == wiring_and_outputs(text) == wiring_and_outputs(onnx)


def test_a_ge_proto_dump_is_written_back_whole(dumps):
    graph = load(dumps, "ge_proto_*_AfterDimensionComputePass.txt")
    assert contents(through(graph, ".txt")) == contents(graph)


def test_a_kernel_from_a_text_dump_is_written_as_the_original_serializes_it(dumps):
    def lines(text):
        # The text dump says nothing of these.
        unknown = ("align:", "split_pair_other_id:", "compute_type:", "unit:", "type: 1", "type: 2")
        return [line for line in map(str.strip, text.splitlines()) if not line.startswith(unknown)]

    written = passes.to_bytes(load(dumps, "ascgraph_*_AfterBlockSplit_0.txt"), "kernel.txt").decode()
    assert lines(written) == lines((dumps / "kernel/serialized_final.txt").read_text())
