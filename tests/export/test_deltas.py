import pytest

from workbench.drawing.node_drawing import Drawer
from workbench.drawing.picture import paint
from workbench.drawing.projection import projection_of
from workbench.export.shapes import shapes
from workbench.export.slides import deck
from workbench.resolver import Resolver
from workbench.state.address import Address


@pytest.mark.parametrize("example", ["pow-substitution", "split-shape-n", "blocked-shapes"])
@pytest.mark.parametrize("boxes", ["roomy", "compact"])
def test_replaying_the_differences_gives_each_whole_picture(example, boxes):
    resolver, address = Resolver(), Address({"example": example, "checks": "off", "boxes": boxes})
    made = deck(resolver.resolve, resolver.resolve(address))
    for side in ("before", "after"):
        shown, stored, whole = {}, 0, 0
        for slide in made["slides"]:
            shown |= {node: made["pool"][number] for node, number in slide[side].items()}
            state = resolver.resolve(address.changed(at=slide["at"]))
            drawn = getattr(projection_of(state), side)
            drawings = Drawer(drawn, drawn.scene).drawings(drawn.scene.widths)
            expected = shapes(paint(drawn.scene.spacing, drawings.values()))
            assert {node: markup for node, markup in shown.items() if markup} == expected
            stored, whole = stored + len(slide[side]), whole + len(expected)
        assert stored < whole
