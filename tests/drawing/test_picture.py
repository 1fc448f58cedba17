import passes
from passes import examples
from workbench.drawing.layout import lay_out
from workbench.drawing.node_drawing import node_drawings
from workbench.drawing.picture import paint
from workbench.drawing.scene import Scene, union_of, versions_of


def pictures(name):
    example = examples.find(name)
    graph = example.build()
    run = passes.run(graph, example.pipeline)
    union = union_of(versions_of(graph, run.stages, ""))
    scene = Scene(union, lay_out(dict(union.widths), union.edges))
    step = run.steps[-1]
    return [
        paint(scene, node_drawings(scene, each, scene.widths, step.changes).values())
        for each in (step.before, step.after)
    ]


def test_an_edge_goes_straight_through_the_place_of_nodes_that_are_gone():
    _, after = pictures("narrowing-cast")
    (bridge,) = (line for line in after.lines if line.mark == "added")
    assert len({x for x, _ in bridge.points}) == 1
    assert bridge.label == "f32 [2,4]"


def test_edges_are_marked_only_on_the_side_that_alone_has_them():
    before, after = pictures("narrowing-cast")
    assert [line.mark for line in before.lines] == ["removed", "removed", "removed", ""]
    assert [line.mark for line in after.lines] == ["added", ""]
