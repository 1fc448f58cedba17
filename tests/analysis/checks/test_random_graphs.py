"""Every corrected pass keeps the values and the invariants of random graphs."""

import networkx as nx
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import passes
from passes.analysis import check_input, check_step
from passes.ir.order import to_networkx
from tests.support.checking import assert_sound, errors, step_of
from tests.support.random_graphs import kernel_graphs, operator_graphs

seeded = settings(max_examples=40, suppress_health_check=list(HealthCheck))
ARGUMENTS = {
    "tile-split": "axis=z0",
    "block-split": "axis=z1",
    "merge-axis": "axes=z0,z1",
    "set-input-shape": "input=x shape=-1,-1,-1,-1",
}


def corrected_passes(graph):
    arguments = ARGUMENTS | {"reorder": f"order={','.join(axis.name for axis in reversed(graph.axes))}"}
    names = [each.name for each in passes.registry().passes if each.level == graph.level]
    names = [name for name in names if name != "set-sizes"]  # These graphs have no named sizes.
    return [f"{name}{{corrected=true {arguments.get(name, '')}}}" for name in names]


def assert_kept(graph, pipelines):
    assert errors(check_input(graph)) == []
    for pipeline in pipelines:
        run = passes.run(graph, pipeline, check=True)
        assert not (run.error and run.error.traceback), run.error.traceback
        assert_sound(run)


@seeded
@given(operator_graphs())
def test_operator_passes(graph):
    halves = "split-shape-n{corrected=true},merge-unknown-shape-n{corrected=true}"
    assert_kept(graph, [*corrected_passes(graph), halves, "lower", "o3{corrected=true}"])


@settings(seeded, max_examples=25)
@given(kernel_graphs())
def test_kernel_passes(graph):
    in_a_row = "kernel-v1{corrected=true},cse,tile-split{axis=z1},block-split{axis=z1T}"
    assert_kept(graph, [*corrected_passes(graph), in_a_row])


@settings(seeded, max_examples=80)
@given(operator_graphs(), st.data())
def test_the_local_search_for_cycles_agrees_with_a_global_one(graph, data):
    nodes = st.sampled_from([node for node in graph.nodes if node.outputs])

    def rewire(edit):
        edit.update(graph.node("x"), fields={"touched": True})
        for _ in range(3):
            source, reader = data.draw(nodes), data.draw(nodes)
            if reader.inputs:
                edit.connect(source, reader, 0)

    step = step_of(graph, rewire)
    found = any("on a cycle" in each for each in errors(check_step(step, compare_values=False).findings))
    assert found == (not nx.is_directed_acyclic_graph(to_networkx(step.after)))
