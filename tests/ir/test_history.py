import gc
import weakref
from dataclasses import replace

import pytest

from passes.ir import Graph, Input, Node, NodeChange, Port, Tensor
from passes.ir.graph import NodeEdit
from passes.ir.history import Snapshot, net_changes

NODE = Node(0, "a", "Op", (Input(Port(1), Tensor("float32", (2,))),))


def test_snapshots_replay_every_state_and_keep_few_graphs_alive():
    graph = Graph.of()
    snapshots, alive = [Snapshot(graph)], []
    for number in range(1500):
        edits = [NodeEdit(number % 7, Node(number % 7, f"n{number}", "Op"))]
        graph = graph.edited(*edits)
        snapshots.append(Snapshot(graph, snapshots[-1], edits))
        alive.append(weakref.ref(graph))
    del graph
    gc.collect()
    assert sum(each() is not None for each in alive) < 20
    for number in (1499, 0, 700, 699, 128, 129, 127):
        replayed = snapshots[number + 1].graph
        assert {node.name for node in replayed.nodes} == {f"n{n}" for n in range(number + 1)[-7:]}
        assert snapshots[number + 1].graph is replayed


@pytest.mark.parametrize(
    ("before", "after", "mark"),
    [
        (None, NODE, "added"),
        (NODE, None, "removed"),
        (NODE, replace(NODE, op="Other"), "changed"),
        (NODE, replace(NODE, inputs=(Input(Port(1), Tensor("float32", (3,))),)), "changed"),
        (NODE, replace(NODE, inputs=(NODE.inputs[0]._replace(source=Port(2)),)), "rewired"),
        (NODE, replace(NODE, control_inputs=(2,)), "rewired"),
        (NODE, replace(NODE, control_inputs=(2,), name="b"), "changed"),
    ],
)
def test_marks(before, after, mark):
    assert NodeChange(before, after).mark == mark


def test_edits_that_cancel_out_are_no_change():
    a, b, c = (Node(number, name, "Op") for number, name in enumerate("abc"))
    before = Graph.of([a, b])
    edits = [
        NodeEdit(2, c),
        NodeEdit(0, replace(a, op="X")),
        NodeEdit(2, None),
        NodeEdit(0, a),
        NodeEdit(1, None),
    ]
    assert net_changes(before, edits) == {1: NodeChange(b, None)}
