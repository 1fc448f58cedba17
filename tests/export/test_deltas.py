import pytest

import passes
from benchmarks import awkward
from passes import NodeChange
from passes.ir import Editor
from workbench.drawing import node_drawing
from workbench.drawing.node_drawing import Drawer
from workbench.drawing.picture import paint
from workbench.drawing.projection import projection_of
from workbench.export import deltas
from workbench.export.privacy import shared_source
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


def test_a_pass_that_changes_nothing_draws_nothing(tmp_path):
    resolver, address = opened(awkward.fan, 200, "infer-shape,prune,prune", tmp_path)
    slides = {each["at"]: each for each in deck(resolver.resolve, resolver.resolve(address))["slides"]}
    assert slides["1"]["scene"] == slides["2"]["scene"] == slides["3"]["scene"]
    assert not (slides["3"]["before"] or slides["3"]["after"] or slides["3"]["tables"])


def test_only_a_graph_with_something_to_leave_out_is_run_again(tmp_path):
    graph = passes.load(awkward.fan(3, tmp_path / "fan.onnx"))
    edit = Editor(graph)
    edit.update(graph.nodes[0], attrs={"dump": "/home/someone/dump.txt"})
    for each, is_reused in ((graph, True), (edit.graph, False)):
        passes.save(each, path := tmp_path / f"{is_reused}.json")
        resolver, address = Resolver([path], "infer-shape"), Address({"p": "infer-shape"})
        state = resolver.resolve(address)
        shared = resolver.resolve_in(shared_source(state), state.address)
        assert (shared.timeline.stage(0) is state.timeline.stage(0)) == is_reused
