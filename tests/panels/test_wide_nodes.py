"""The Changes tables of a node with many ports."""

from dataclasses import replace

import pytest

from benchmarks import awkward
from passes import NodeChange
from workbench.export.markup import markup
from workbench.panels.tabs import changes
from workbench.resolver import Resolver
from workbench.state.address import Address


@pytest.fixture
def state(tmp_path):
    """A step that describes one of the 100 inputs of the sink."""
    resolver = Resolver([awkward.fan(100, tmp_path / "fan.onnx")], "infer-shape")
    return resolver.resolve(Address({"p": "infer-shape", "at": "1.50"}))


def sink_change(state):
    return next(each for each in state.pair.changes.values() if each.node.op == "NetOutput")


def test_the_chosen_port_and_the_one_that_differs_lead_and_the_rest_are_counted(state):
    change = sink_change(state)
    pairs = zip(change.before.inputs, change.after.inputs, strict=True)
    [differing] = [at for at, (old, new) in enumerate(pairs) if old != new]
    chosen = replace(state, address=state.address.changed(port="in99"))
    *rows, last = map(markup, changes.node_rows(chosen, change, in_full=True))
    for row, at in zip(rows, (99, differing, 0, 1, 2, 3), strict=True):
        assert f"input {at} " in row
    assert "94 more ports" in last


@pytest.mark.parametrize("in_full", [False, True])
def test_no_work_is_done_for_the_ports_that_are_left_out(state, in_full, monkeypatch):
    made, port = [], changes._Port
    monkeypatch.setattr(changes, "_Port", lambda *fields: made.append(fields) or port(*fields))
    changes.node_rows(state, sink_change(state), in_full)
    assert 0 < len(made) <= 7


def test_differences_that_are_left_out_are_counted(state):
    node = sink_change(state).after
    change = NodeChange(node, replace(node, attrs={f"key{at}": at for at in range(40)}))
    assert "10 more differences" in markup(changes.node_rows(state, change, in_full=False))
