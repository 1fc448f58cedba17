"""Which seeded inputs a graph is tried on."""

import passes
from passes.analysis.checks.values import trials
from passes.evaluation.store import Store
from tests.support.onnx_text import parsed

SOUND = """g (float[n] speed) => (float[?] y) <float k = {2000}> {
    size = Abs(speed)  slowest = ReduceMin<keepdims = 1>(size)  length = Div(k, slowest)
    whole = Cast<to = 7>(length)  y = ConstantOfShape(whole) }"""


def test_a_trial_whose_elements_make_it_outsize_is_dropped(monkeypatch):
    graph = passes.from_bytes(parsed(SOUND).SerializeToString(), "sound.onnx")

    def costs():
        return sorted(
            each.evaluation.computed_elements for each in trials.Trials.of(graph, None, Store()).usual
        )

    every = costs()
    assert len(every) == 3
    assert every[-1] > 4 * every[0]
    monkeypatch.setattr(trials, "_COMPUTED_FREELY", 0)
    assert costs() == [each for each in every if each <= 4 * every[0]]
