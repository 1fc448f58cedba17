"""Layouts are checked as the page draws them: boxes, and the polylines between them."""

import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from workbench.drawing.layout import NODE_WIDTH, ROOMY, dot, dot_worker, lay_out

LABEL_DROP, NODE_HEIGHT = ROOMY.label_drop, ROOMY.node_height
HALF = NODE_HEIGHT / 2


class Sketch:
    def __init__(self):
        self.widths = {}
        self.edges = []

    def add(self, *inputs, weights=0):
        inputs = [*inputs, *(self.add() for _ in range(weights))]
        node = len(self.widths)
        self.widths[node] = NODE_WIDTH
        self.edges += [(source, node) for source in inputs]
        return node

    def chain(self, node, length, weights=0):
        for _ in range(length):
            node = self.add(node, weights=weights)
        return node

    def lay_out(self, **options):
        layout = lay_out(self.widths, self.edges, **options)
        assert_clean(self.widths, self.edges, layout)
        return layout


def transformer(blocks, masked=True):
    """Residual blocks of 46 nodes, 16 of them weights; one mask may feed every block."""
    graph = Sketch()
    x = graph.add()
    mask = [graph.add()] if masked else []
    for _ in range(blocks):
        normed = graph.add(x, weights=2)
        query, key, value = (graph.chain(graph.chain(normed, 2, weights=1), 2) for _ in range(3))
        scores = graph.add(graph.add(graph.add(query, key), weights=1), *mask)
        attended = graph.chain(graph.add(graph.add(scores), value), 2)
        x = graph.add(x, graph.chain(attended, 2, weights=1))
        hidden = graph.chain(graph.add(x, weights=2), 3, weights=1)
        x = graph.add(x, graph.chain(hidden, 2))
    return graph


def training(layers):
    """Activations feed a mirrored backward half, and one output gathers every update."""
    graph = Sketch()
    x, saved, updates = graph.add(), [], []
    for _ in range(layers):
        weight = graph.add()
        saved.append((x, weight))
        x = graph.add(graph.add(x, weight))
    for activation, weight in reversed(saved):
        updates.append(graph.add(weight, graph.add(x, activation)))
        x = graph.add(graph.add(x, weight))
    graph.add(x, *updates)
    return graph


def branches(count, length):
    graph = Sketch()
    start = graph.add()
    graph.add(*(graph.chain(start, length) for _ in range(count)))
    return graph


def braid(length):
    """Overlapping skips, so that no single node ever joins above and below."""
    graph = Sketch()
    nodes = [graph.add() for _ in range(3)]
    for _ in range(length):
        nodes.append(graph.add(nodes[-1], nodes[-3], weights=1))
    return graph


def polyline(layout, edge):
    (x, y), (end_x, end_y) = (layout.positions[node] for node in edge)
    return [(x, y + HALF), (x, y + HALF + LABEL_DROP), *layout.bends.get(edge, ()), (end_x, end_y - HALF)]


def assert_clean(widths, edges, layout):
    """Every node is placed, no two come close, and no drawn edge enters any."""
    assert list(layout.positions) == list(widths)
    rows = defaultdict(list)
    for node, (x, y) in layout.positions.items():
        rows[y].append((x - widths[node] / 2, x + widths[node] / 2))
    for top in rows:
        # The rows of unconnected parts need not line up.
        spans = [span for y in rows if 0 <= y - top < NODE_HEIGHT + ROOMY.straight_gap for span in rows[y]]
        assert all(right[0] - left[1] >= 28 for left, right in pairwise(sorted(spans)))
    for edge in set(edges) - layout.stubs - {(node, node) for node in widths}:
        for start, end in pairwise(polyline(layout, edge)):
            (x0, y0), (x1, y1) = sorted((start, end), key=lambda point: point[1])
            for y in (y for y in rows if y0 < y + HALF and y1 > y - HALF):
                within = max(y0, y - HALF), min(y1, y + HALF)
                # A level stretch can be at the height of a row of another part.
                xs = [x0, x1] if y0 == y1 else [x0 + (x1 - x0) * (at - y0) / (y1 - y0) for at in within]
                assert all(max(xs) < left or min(xs) > right for left, right in rows[y]), edge


@st.composite
def any_graphs(draw):
    widths = draw(st.dictionaries(st.integers(-50, 50), st.floats(20, 400), min_size=1, max_size=12))
    node = st.sampled_from(list(widths))
    return widths, draw(st.lists(st.tuples(node, node), max_size=20))


@settings(max_examples=120)
@given(any_graphs(), st.sampled_from([0, 20]))
@example((dict.fromkeys(range(5), 20), [(0, 3), (1, 2), (2, 1), (4, 0)]), 0)
def test_any_graph_is_drawn_cleanly_cycles_loops_and_duplicates_included(graph, seconds):
    layout = lay_out(*graph, seconds=seconds)
    assert_clean(*graph, layout)
    assert not (seconds and layout.simplified)


@pytest.mark.parametrize("seconds", [0, 60], ids=["simple", "dot"])
@pytest.mark.parametrize(
    "graph",
    [transformer(12), training(60), branches(40, 4), branches(6, 250), braid(300)],
    ids=["transformer", "training", "wide", "parallel", "braid"],
)
def test_large_graphs_are_drawn_cleanly(graph, seconds):
    assert graph.lay_out(seconds=seconds).simplified == (seconds == 0)


def test_an_empty_graph_has_an_empty_layout():
    assert Sketch().lay_out().positions == {}


def test_the_trunk_is_straight_across_pieces_and_depth_is_no_limit():
    graph = Sketch()
    graph.chain(graph.add(), 3000, weights=1)
    positions = lay_out(graph.widths, graph.edges).positions
    assert {positions[target][0] for _, target in graph.edges} == {0}


def test_weights_sit_just_above_their_consumer_in_port_order():
    graph = Sketch()
    x = graph.chain(graph.add(), 5)
    bias, weight = graph.add(), graph.chain(graph.add(), 1)
    graph.add(graph.add(x, weight, bias))
    positions = graph.lay_out().positions
    assert positions[x][1] == positions[weight][1] == positions[bias][1]
    assert positions[x][0] < positions[weight][0] < positions[bias][0]


def test_a_long_edge_does_not_descend_in_stairs():
    layout = transformer(8).lay_out()
    assert max(map(len, layout.bends.values())) <= 7


def test_results_for_a_collector_stay_where_they_are_computed():
    xs = [x for x, _ in training(200).lay_out().positions.values()]
    assert max(xs) - min(xs) < 15 * NODE_WIDTH


@pytest.mark.parametrize(("span", "is_stub"), [(30, False), (31, True)])
@pytest.mark.parametrize("upward", [False, True])
def test_only_edges_over_more_than_thirty_rows_are_stubs(span, is_stub, upward):
    graph = Sketch()
    edge = (0, graph.chain(graph.add(), span))[:: -1 if upward else 1]
    graph.edges.append(edge)
    layout = graph.lay_out()
    assert layout.stubs == ({edge} if is_stub else set())
    assert (edge in layout.bends) != is_stub


def test_dense_edges_become_stubs_from_the_longest_down_until_their_lanes_fit():
    nodes = range(300)
    edges = [(node - span, node) for node in nodes for span in (1, 2, 5, 6, 20) if span <= node]
    layout = lay_out(dict.fromkeys(nodes, NODE_WIDTH), edges)
    # A span of 5 passes four rows, and four for each node is the bound.
    assert layout.stubs == {(source, target) for source, target in edges if target - source > 5}


def test_a_mask_that_feeds_many_blocks_has_only_stubs():
    graph = transformer(6)
    assert graph.lay_out().stubs == {edge for edge in graph.edges if edge[0] == 1}


def test_the_union_of_two_swapped_operators_keeps_the_first_order():
    widths, edges = dict.fromkeys(range(4), NODE_WIDTH), [(0, 1), (1, 2), (2, 3), (0, 2), (2, 1), (1, 3)]
    layout = lay_out(widths, edges)
    assert_clean(widths, edges, layout)
    assert sorted(widths, key=lambda node: layout.positions[node][1]) == [0, 1, 2, 3]


def test_isolated_nodes_form_a_block_beside_the_main_part():
    graph = transformer(1)
    main = list(graph.widths)
    isolated = [graph.add() for _ in range(2000)]
    positions = graph.lay_out().positions
    xs, ys = zip(*(positions[node] for node in isolated), strict=True)
    assert min(xs) > max(positions[node][0] for node in main)
    assert 0.5 < (max(xs) - min(xs)) / (max(ys) - min(ys)) < 2


@pytest.mark.parametrize("blocks", [1, 6])
def test_threads_all_get_the_same_layout(blocks):
    graph = transformer(blocks)
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: lay_out(graph.widths, graph.edges), range(4))
    assert others == [first] * 3


def test_a_child_gives_the_same_layout_as_this_process(monkeypatch):
    here = transformer(1).lay_out()
    monkeypatch.setattr(dot, "IN_PROCESS_LINKS", 0)
    assert transformer(1).lay_out() == here


@pytest.fixture
def in_child(monkeypatch):
    monkeypatch.setattr(dot, "IN_PROCESS_LINKS", 0)


def test_only_quick_work_stays_in_this_process(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    assert not transformer(6).lay_out().simplified
    monkeypatch.setattr(dot, "IN_PROCESS_LINKS_PER_PIECE", 10)
    assert transformer(6).lay_out().simplified


@pytest.mark.parametrize(
    "script",
    ["import time; time.sleep(600)", "print('[1, 2', end=''); raise SystemExit(1)", "print('[hello]')"],
    ids=["hangs", "crashes", "chatters"],
)
def test_a_failing_child_gives_the_simple_layout(script, in_child, monkeypatch, tmp_path):
    worker = tmp_path / "worker.py"
    worker.write_text(script)
    monkeypatch.setattr(dot_worker, "__file__", str(worker))
    assert transformer(6).lay_out(seconds=0.3) == transformer(6).lay_out(seconds=0)


def test_a_child_that_cannot_start_gives_the_simple_layout(in_child, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    assert transformer(6).lay_out().simplified


def test_dot_is_asked_about_a_long_row_only_if_edges_cross(in_child, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    graph = branches(dot.LONG_ROW, 2)
    assert not graph.lay_out().simplified
    graph.edges += [(1, 4), (3, 2)]
    assert graph.lay_out().simplified


def test_a_row_too_long_for_dot_gives_the_simple_layout():
    assert branches(dot.LONGEST_ROW + 1, 1).lay_out().simplified


def test_a_layout_can_be_abandoned_while_dot_hangs(in_child, monkeypatch, tmp_path):
    worker, started = tmp_path / "worker.py", tmp_path / "started"
    worker.write_text(f"import time; open({str(started)!r}, 'w'); time.sleep(600)")
    monkeypatch.setattr(dot_worker, "__file__", str(worker))

    def checkpoint():
        if started.exists():
            raise InterruptedError

    with pytest.raises(InterruptedError):
        transformer(6).lay_out(seconds=600, checkpoint=checkpoint)
