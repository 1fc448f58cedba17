"""What compact boxes hold and say."""

from itertools import chain

import pytest

from passes import Node
from tests.support.onnx_text import parsed
from tests.support.samples import sample
from tests.support.visiting import arrive, text_of
from workbench.drawing import inference
from workbench.drawing.layout import COMPACT
from workbench.drawing.name_tree import NameTree
from workbench.drawing.node_drawing import IncomingEdge
from workbench.drawing.picture import _routes
from workbench.drawing.projection import projection_of
from workbench.panels import outline
from workbench.panels.tabs import node
from workbench.resolver import Resolver

BLOCK = """
g (float[batch_size, sequence_length, 8] x) => (float[batch_size, ?, ?, ?] y) {
    [w] w = Constant<value = float[8, 8] {WEIGHTS}>()
    [dense] d = MatMul(x, w)
    [shape] s = Shape<end = 2>(d)
    [heads] h = Constant<value = int64[2] {2, 4}>()
    [target] t = Concat<axis = 0>(s, h)
    [split] r = Reshape(d, t)
    [turn] p = Transpose<perm = [0, 2, 1, 3]>(r)
    [root] k = Constant<value = float {5.656854}>()
    [scale] q = Div(p, k)
    [softmax] y = Softmax<axis = 3>(q)
}""".replace("WEIGHTS", ",".join(["0.5"] * 64))
GELUS = """
g (float[2, 8] x) => (float[2, 8] y) {
    [root] r = Constant<value = float {1.4142135}>()
    [one] o = Constant<value = float {1}>()
    [half] h = Constant<value = float {0.5}>()
    [div] a = Div(x, r)  [erf] b = Erf(a)  [add] c = Add(b, o)  [mul] d = Mul(x, c)  [halve] e = Mul(d, h)
    [last] y = Neg(e)
}"""


@pytest.fixture
def opened(tmp_path):
    def resolver(text, pipeline=None):
        (tmp_path / "model.onnx").write_bytes(parsed(text).SerializeToString())
        return Resolver([tmp_path / "model.onnx"], pipeline)

    return resolver


class Pane:
    def __init__(self, resolver, query="", *actions, side="after"):
        arrival = arrive(resolver, f"boxes=compact&{query}", *actions)
        assert not arrival.error
        self.state, self.frame = arrival.state, arrival.drawn
        elements = list(chain(*self.frame[side].values()))
        labels = {each["data"]["id"]: each["data"].get("label") for each in elements}
        boxes = [each for each in elements if "box" in each["classes"].split()]
        self.texts = {
            each["data"]["name"]: f"{each['data']['label']} {labels['c' + each['data']['id'][1:]]}".strip()
            for each in boxes
        }
        self.positions = {each["data"]["name"]: each["position"] for each in boxes}
        self.edge_labels = sorted(filter(None, (text for key, text in labels.items() if key[0] == "e")))


def test_constants_and_shape_arithmetic_sit_in_their_consumer(opened):
    pane = Pane(opened(BLOCK))
    assert list(pane.texts.values()) == [
        "Data x",
        "MatMul × [8,8]",
        "Reshape → [B,S,2,4]",
        "Transpose 0,2,1,3",
        "Div ÷ 5.657",
        "Softmax axis 3",
        "NetOutput",
    ]
    assert pane.edge_labels == ["[B,2,S,4]", "f32 [B,S,8]"]
    assert (pane.frame["panes"], pane.frame["before"]) == ("lone", {})
    assert pane.state.pair.after.node("turn").tensors[0].shape == (-2,)


def test_a_selected_inner_node_opens_with_the_way_to_its_host_and_moves_nothing(opened):
    resolver = opened(BLOCK)
    closed = Pane(resolver)
    pane = Pane(resolver, f"node={closed.state.pair.named('heads').id}")
    assert {name: pane.texts[name] for name in pane.texts.keys() - closed.texts.keys()} == {
        "shape": "Shape [B,S]",
        "heads": "Constant [2,4]",
        "target": "Concat [B,S,2,4]",
    }
    clicked = Pane(resolver, f"node={closed.state.pair.named('split').id}")
    assert clicked.texts.keys() - closed.texts.keys() == {"target"}
    assert closed.positions.items() <= clicked.positions.items() <= pane.positions.items()


def test_a_step_opens_the_inner_nodes_that_it_is_about_and_a_whole_pass_marks_their_host(opened):
    resolver = opened(BLOCK, "fold-shape-arithmetic")
    assert Pane(resolver, "at=1.1", side="before").texts["target"] == "− Concat [B,S,2,4]"
    whole = Pane(resolver, "at=1", side="before")
    assert "target" not in whole.texts
    assert whole.texts["split"] == "~ Reshape → [B,S,2,4]"


def test_the_merged_pane_has_what_went_and_what_came(opened):
    pane = Pane(opened(GELUS, "fuse-gelu"), "at=1.1&panes=merged")
    assert {"− Erf", "− Div ÷ 1.414", "+ Gelu"} <= set(pane.texts.values())
    assert len({tuple(each.values()) for each in pane.positions.values()}) == len(pane.positions)


def test_a_whole_run_draws_a_fused_run_as_one_box_in_the_place_of_its_replacement(opened, monkeypatch):
    monkeypatch.setattr("workbench.state.timeline.SMALL_GRAPH", 0)
    resolver = opened(GELUS, "fuse-gelu")
    before, after = (Pane(resolver, "at=result", side=side) for side in ("before", "after"))
    assert before.texts["div"] == "− 5 nodes ▸ Div Erf Add …"
    assert list(before.positions.values()) == list(after.positions.values())
    assert "erf" in Pane(resolver, "at=result", {"do": "unfold", "scope": "div"}, side="before").texts


def test_the_shapes_of_a_very_large_graph_come_from_the_background(opened, monkeypatch):
    monkeypatch.setattr(inference, "MEASURED_NODES", 3)
    resolver = opened(BLOCK)
    first = Pane(resolver)
    assert first.frame["awaitsShapes"]
    assert "[B,2,S,4]" not in first.edge_labels
    for task in inference.pending_shapes(first.state):
        resolver.background.schedule(task)
    resolver.background.wait()
    assert "[B,2,S,4]" in Pane(resolver).edge_labels


def test_the_inspector_gives_inferred_sizes_and_strides(opened):
    resolver = opened(BLOCK)
    state = Pane(resolver, f"node={Pane(resolver).state.pair.named('turn').id}").state
    assert "Size B 2 S 4 Stride 8*S 4*S 4 1" in text_of(node.render(state))


def test_weights_of_a_dump_sit_in_their_convolution_with_their_casts():
    pane = Pane(Resolver([sample("ge/ge_proto_00026_afterUBMatch.txt.gz")]))
    assert pane.texts["conv1"] == "Conv2D [64,3,7,7] [64] stride 2"
    assert sum(text.startswith("PlaceHolder") for text in pane.texts.values()) == 1


def test_scopes_and_source_lines_come_from_the_newer_exporters_metadata():
    resolver = Resolver([sample("onnx/llama_dynamo.onnx")])
    chosen = Pane(resolver).state.pair.named("node_add_679")
    state = Pane(resolver, f"node={chosen.id}").state
    assert "modeling_llama.py:314 hidden_states = residual + hidden_states" in text_of(node.render(state))
    assert {"layers.0", "layers.1", "self_attn", "mlp"} <= set(text_of(outline.render(state)).split())
    folded = Pane(resolver, "lens=fold", {"do": "outline", "scope": "m/layers.1/"})
    assert {"m/layers.0/", "m/layers.1/mlp/", "node_add_679"} <= folded.texts.keys()


def test_a_blocked_tensor_shows_the_stored_shape_that_follows_from_inference():
    resolver = Resolver([sample("onnx/unet_all.onnx")])
    pane = Pane(resolver)
    assert "NC1HWC0 [2,1,32,32,16]" in pane.edge_labels
    state = Pane(resolver, f"node={pane.state.pair.named('/a/a.2/Relu_output_0_nchwc').id}").state
    assert "Size 2 1 32 32 16 Stride 16384 16384 512 16 1" in text_of(node.render(state))


def test_a_symbol_carries_over_to_a_stored_axis_that_is_not_cut_into_blocks(opened):
    assert "[B,1,?,16,16]" in Pane(opened(BLOCK, "lower"), "at=result").edge_labels


def test_long_repeats_of_a_scheduled_kernel_go_by_the_names_of_their_axes(opened):
    resolver = opened(GELUS.replace("float[2, 8]", "float[batch_size, 8]"), "autofuse")
    stages = Pane(resolver).state.timeline.stages()
    pane = Pane(resolver, f"at={len(stages)}.{len(stages[-1].steps)}")
    assert "f32 [z0z1TB,z0z1Tb,z0z1t]" in pane.edge_labels


def test_the_outline_orders_scopes_by_where_most_of_their_nodes_stand():
    names = ["b/shared", "a/x", "a/y", "b/x", "b/y"]
    tree = NameTree(Node(index, name, "Relu") for index, name in enumerate(names))
    assert tree.top() == ["a/", "b/"]


def test_an_edge_keeps_to_its_lane_where_that_ends_over_a_wide_box():
    lane = (-154.0, 30.0), (-154.0, 231.0)
    edge = IncomingEdge(0, 0, 1, (0.0, 11.0), lane, "", False, "")
    (points,) = _routes(COMPACT, (-232.0, 255.0), 200, [edge])
    assert [x for x, _ in points[2:4]] == [-154, -154]


def test_a_weight_that_a_step_opens_shows_its_whole_shape_and_stands_beside_the_chain():
    resolver = Resolver([sample(f"ge/ge_proto_000{each}_afterUBMatch.txt.gz") for each in (26, 46)])
    pane = Pane(resolver, "at=1.2")
    assert pane.texts["PlaceHolder3"] == "~ PlaceHolder [13,4,16,16]"
    assert abs(pane.positions["PlaceHolder3"]["x"] - pane.positions["conv1"]["x"]) > 84
    before = Pane(resolver, "at=1.2", side="before").positions
    assert before["PlaceHolder1"]["y"] < before["trans_TransData_1"]["y"]


def test_in_a_merged_pane_a_new_edge_goes_around_the_nodes_that_it_replaces(opened):
    state = Pane(opened(GELUS, "fuse-gelu"), "at=1.1&panes=merged").state
    projection = projection_of(state)
    drawings = projection.drawings(list(projection.scene.widths))["after"]
    (edge,) = next(each for each in drawings.values() if each.mark == "added").incoming_edges
    assert edge.bends
