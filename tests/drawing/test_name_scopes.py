import pytest

import passes
from benchmarks.transformer import transformer
from workbench.drawing.name_scopes import collapse_scopes, scopes_of
from workbench.drawing.scene import transient_in, versions_of


def outline(nodes):
    return {node.id: (node.op, {port for _, port in node.connected()}, node.control_inputs) for node in nodes}


@pytest.mark.parametrize("depth", [0, 1])
def test_a_box_drawn_from_its_border_is_as_if_drawn_from_all_its_nodes(depth):
    run = passes.run(passes.from_bytes(transformer(150).SerializeToString(), "model.onnx"), "lower")
    transient = transient_in(run.stages)
    opened = {scope for node in run.graph.nodes for scope in scopes_of(node.name)[:depth]}
    collapsed = collapse_scopes(versions_of(run.stages[0].before, run.stages, ""), transient, opened)
    assert transient & collapsed.box_of.keys()
    for step in run.steps:
        assert outline(collapsed.graph(step.after, "").nodes) == outline(collapsed.nodes(step.after.nodes))
