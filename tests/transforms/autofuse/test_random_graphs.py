"""Seeded random graphs keep their values. AUTOFUSE_SEEDS sets how many are tried."""

import os
from dataclasses import replace

import numpy as np
import pytest

import passes
from passes import Pass
from passes.plugins import registry
from tests.support.autofuse import FUSE, RandomGraph, holders, ran

SEEDS = int(os.environ.get("AUTOFUSE_SEEDS", "30"))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_values_are_kept(seed):
    case = RandomGraph(seed)
    run = ran(case.graph, "autofuse", check=seed % 10 == 0)
    assert not [each for each in run.findings if each.severity != "note"]
    for feed in (case.feed(n=5, m=5), case.feed(n=1, m=4)):
        expected = passes.evaluate(case.graph, feed)
        for got, wanted in zip(passes.evaluate(run.graph, feed), expected, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4, strict=True)


def test_a_sum_that_cancels_raises_no_false_alarm():
    assert ran(RandomGraph(471).graph, "autofuse", check=True).check_findings == []


class SwapStrides(Pass):
    """Swaps the strides of the first Load that has two different ones."""

    level = "kernel"

    def run(self, edit):
        for node in edit.graph.nodes:
            view = node.views[0]
            moving = [at for at, stride in enumerate(view.strides) if stride != 0]
            if node.op == "Load" and len(moving) > 1:
                strides = list(view.strides)
                strides[moving[0]], strides[moving[1]] = strides[moving[1]], strides[moving[0]]
                edit.set_output(node, 0, replace(view, strides=tuple(strides)))
                edit.step("Swap two strides")
                return


def test_a_wrong_stride_is_caught_at_its_step():
    known, caught = registry().extended([SwapStrides]), 0
    for seed in range(12):
        graph = ran(RandomGraph(seed).graph, FUSE).graph
        run = ran(graph, "kernels(hand-over,swap-strides,merge-contiguous-axes)", check=True, known=known)
        wrong = [step for step in run.steps if step.pass_name == "swap-strides"]
        if wrong:
            assert run.first_bad_step is wrong[0]
            assert run.first_bad_step.subject.id in {each.id for each in holders(graph)}
            caught += 1
    assert caught >= 5
