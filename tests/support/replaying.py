"""The rule for the steps between two graphs."""

import passes


def assert_steps_lead(found):
    """Makes only the edits that the steps mark, since the last step's graph is the second one by design."""
    nodes = {node.id: node for node in found.before.nodes}
    graph = found.before
    for step in found.steps:
        assert step.before is graph
        for key, change in step.changes.items():
            assert (key in nodes) == (change.before is not None)
            nodes[key] = change.after
        nodes = {key: node for key, node in nodes.items() if node}
        assert {source.node for node in nodes.values() for _, source in node.connected()} <= nodes.keys()
        graph = step.after
    assert wiring(nodes.values()) == wiring(graph.nodes)
    assert not passes.diff(graph, found.after).differs


def wiring(nodes):
    return {
        node.id: (node.op, list(node.connected()), set(node.control_inputs), node.scope, node.subgraphs)
        for node in nodes
    }
