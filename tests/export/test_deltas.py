import pytest

from workbench.drawing.node_drawing import motifs
from workbench.drawing.picture import paint
from workbench.export.shapes import shapes
from workbench.export.slides import deck
from workbench.state.address import Address
from workbench.resolver import Bench
from workbench.drawing.projection import scene_of


@pytest.mark.parametrize("example", ["pow-substitution", "split-shape-n", "blocked-shapes"])
def test_replaying_the_differences_gives_each_whole_picture(example):
    bench, address = Bench(), Address({"example": example, "checks": "off"})
    made = deck(bench.view, bench.view(address))
    for side in ("before", "after"):
        shown, stored, whole = {}, 0, 0
        for slide in made["slides"]:
            shown |= {node: made["pool"][number] for node, number in slide[side].items()}
            view = bench.view(address.changed(at=slide["at"]))
            scene = scene_of(view)
            expected = shapes(
                paint(
                    scene,
                    motifs(scene, getattr(view.moment, side), scene.widths, view.moment.changes).values(),
                )
            )
            assert {node: markup for node, markup in shown.items() if markup} == expected
            stored, whole = stored + len(slide[side]), whole + len(expected)
        assert stored < whole
