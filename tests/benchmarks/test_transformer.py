"""The benchmarks' graphs and verdicts. Nothing here is timed."""

import onnx
import pytest

import passes
from benchmarks.figures import Figure, Target
from benchmarks.transformer import BLOCK_NODES, Models


@pytest.fixture
def models(tmp_path):
    return Models(tmp_path)


@pytest.mark.parametrize("mask", [True, False])
def test_a_transformer_is_valid_and_has_the_stated_make_up(models, mask):
    path = models.onnx(3 * BLOCK_NODES, mask=mask)
    onnx.checker.check_model(path, full_check=True)
    graph = passes.load(path)
    assert sum(node.op not in ("Data", "NetOutput") for node in graph.nodes) == 3 * 46
    assert sum(node.op == "Const" for node in graph.nodes) == 3 * 16
    assert [len(graph.consumers(each)) for each in graph.named("mask")] == [3] * mask


def test_the_text_holds_the_same_graph(models):
    as_onnx = passes.load(models.onnx(BLOCK_NODES, unknown_shapes=0))
    assert not passes.diff(as_onnx, passes.load(models.ge_proto(BLOCK_NODES)))


def test_each_unknown_shape_makes_one_step(models):
    graph = passes.load(models.onnx(2 * BLOCK_NODES, unknown_shapes=40))
    assert len(passes.run(graph, "infer-shape").steps) == 40


@pytest.mark.parametrize(
    ("bound", "missed"),
    [("at most", [False, False, True]), ("under", [False, True, True]), ("at least", [True, False, False])],
)
def test_a_figure_says_whether_it_misses_its_target(bound, missed):
    figures = [Figure("Size", amount, 10, "MB", Target(bound, 2)) for amount in (19, 20, 21)]
    assert ["MISSED" in str(each) for each in figures] == missed
