import numpy as np
import pytest

import passes
from tests.support.operator_graphs import Sketch, applied, reads, results, severities

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(-3, 3, (1, 3, 4, 4)).astype(np.float32)


def small_network():
    """Two convolutions, then a Reshape to a shape that is computed from the result."""
    g = Sketch()
    node = g.data("x", X.shape, format="NCHW")
    for name, shape in (("first", (20, 3, 1, 1)), ("second", (4, 20, 1, 1))):
        filters = g.const(f"{name}_filter", RANDOM.integers(-3, 3, shape), "float32", "NCHW")
        conv = g.op("Conv2D", node, filters, name=name, strides=[1] * 4, pads=[0] * 4)
        node = g.op("Relu", g.op("Identity", conv), name=f"{name}_relu")
    size = g.op("Pack", g.op("Size", node, dtype="int32", format="ND"), N=1)
    return g.outputs(g.op("Reshape", node, size, format="ND"))


@pytest.mark.parametrize("preset", ["o1", "o3", "lower"])
def test_values_stay(preset):
    before = applied(small_network(), "infer-shape").graph
    run = applied(before, preset)
    assert results(run.graph, x=X) == results(before, x=X)
    assert set(severities(run)) <= {"note"}


def test_lower_keeps_activations_blocked_and_folds_the_filters():
    graph = applied(small_network(), "lower").graph
    assert reads(graph, "second")[0] == "first_relu"
    filters = graph.producer(graph.node("second"), 1)
    assert (filters.op, filters.tensors[0].format) == ("Const", "FRACTAL_Z")
    assert [node.op for node in graph.nodes].count("TransData") == 2


def test_o3_has_every_pass_of_o1_in_the_same_order():
    o1, o3 = (
        [each.name for group in passes.parse_pipeline(name, "operator").groups for each in group]
        for name in ("o1", "o3")
    )
    remaining = iter(o3)
    assert all(name in remaining for name in o1)
