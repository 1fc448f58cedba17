import pytest

from benchmarks import awkward
from passes import NodeChange
from workbench.drawing import node_drawing
from workbench.drawing.node_drawing import Drawer
from workbench.drawing.picture import paint
from workbench.drawing.projection import projection_of
from workbench.export import deltas
from workbench.export.shapes import shapes
from workbench.export.slides import deck
from workbench.resolver import Resolver
from workbench.state.address import Address


def assert_replays(resolver, address):
    """Each slide, built up from the differences, is what drawing its position afresh gives."""
    made = deck(resolver.resolve, resolver.resolve(address))
    shown, stored, whole = {"before": {}, "after": {}, "tables": {}}, 0, 0
    for slide in made["slides"]:
        state = resolver.resolve(address.changed(at=slide["at"]))
        for part, held in shown.items():
            held |= {node: made["pool"][number] for node, number in slide[part].items()}
        for side in ("before", "after"):
            drawn = getattr(projection_of(state), side)
            drawings = Drawer(drawn, drawn.scene.widths).drawings(drawn.scene.widths)
            expected = shapes(paint(drawn.scene.spacing, drawings.values()))
            assert {node: markup for node, markup in shown[side].items() if markup} == expected, slide["at"]
            stored, whole = stored + len(slide[side]), whole + len(expected)
        before, after = state.pair.before, state.pair.after
        for node in {each.id for each in (*before.nodes, *after.nodes)}:
            change = NodeChange(before.get(node), after.get(node))
            assert shown["tables"][str(node)] == deltas._table(state, change), slide["at"]
    assert stored < whole


def opened(kind, size, pipeline, folder):
    path = kind(size, folder / f"{size}.{'json' if kind is awkward.control else 'onnx'}")
    return Resolver([path], pipeline), Address({"p": pipeline, "checks": "off"})


@pytest.mark.parametrize("example", ["pow-substitution", "split-shape-n", "blocked-shapes"])
@pytest.mark.parametrize("boxes", ["roomy", "compact"])
def test_replaying_the_differences_gives_each_whole_picture(example, boxes):
    assert_replays(Resolver(), Address({"example": example, "checks": "off", "boxes": boxes}))


@pytest.mark.parametrize(
    ("kind", "size", "pipeline"),
    [(awkward.fan, 8, "lower"), (awkward.concat, 3, "lower"), (awkward.control, 36, "identity,infer-shape")],
)
def test_replaying_holds_for_wide_nodes_stubs_and_bends(kind, size, pipeline, tmp_path):
    resolver, address = opened(kind, size, pipeline, tmp_path)
    assert_replays(resolver, address.changed(boxes="compact"))


def test_a_step_beside_a_wide_node_draws_the_same_few_edges_however_wide_it_is(tmp_path, monkeypatch):
    drawn, edge = [], node_drawing.IncomingEdge
    monkeypatch.setattr(node_drawing, "IncomingEdge", lambda *fields: drawn.append(fields) or edge(*fields))

    def edges_at_a_step(size):
        resolver, address = opened(awkward.fan, size, "infer-shape", tmp_path)
        pane = deltas.PaneDeltas()
        for at in ("1.2", "1.3"):
            drawn.clear()
            pane.advance(projection_of(resolver.resolve(address.changed(at=at, boxes="compact"))).after)
        return len(drawn)

    assert 0 < edges_at_a_step(10) == edges_at_a_step(100)
