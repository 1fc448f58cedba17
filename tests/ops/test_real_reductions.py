import passes
from tests.support.samples import sample


def test_a_reduction_with_an_empty_axes_attribute_reduces_everything_as_in_a_real_model():
    graph = passes.load(sample("ge/tdnn.om.json.gz"))
    inferred = passes.run(graph, "infer-shape").graph
    reductions = [node for node in graph.nodes if node.op in ("ReduceMinD", "ReduceMaxD")]
    assert reductions
    for node in reductions:
        assert inferred.node(node).tensors[0].model_shape == node.tensors[0].model_shape
