from workbench.drawing.picture import paint
from workbench.drawing.projection import projection_of
from workbench.resolver import Resolver
from workbench.state.address import Address


def pictures(name):
    projection = projection_of(Resolver().resolve(Address({"example": name, "at": "result"})))
    drawings = projection.drawings(list(projection.scene.widths))
    return [paint(projection.scene.spacing, each.values()) for each in drawings.values()]


def test_an_edge_goes_straight_through_the_place_of_nodes_that_are_gone():
    _, after = pictures("narrowing-cast")
    (bridge,) = (line for line in after.lines if line.mark == "added")
    assert len({x for x, _ in bridge.points}) == 1
    assert bridge.label == "f32 [2,4]"


def test_edges_are_marked_only_on_the_side_that_alone_has_them():
    before, after = pictures("narrowing-cast")
    assert [line.mark for line in before.lines] == ["removed", "removed", "removed", ""]
    assert [line.mark for line in after.lines] == ["added", ""]
