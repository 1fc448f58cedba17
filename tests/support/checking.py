"""Making one step out of an edit, and asking what the checks say."""

import passes
from passes.analysis import check_step


def step_of(graph, change):
    """The step in which `change(edit)` edits the graph."""
    edit = passes.Rewriter(graph)
    change(edit)
    (step,) = edit.finish("edit").steps
    return step


def verdict(graph, change):
    return check_step(step_of(graph, change))


def errors(findings):
    return [str(finding) for finding in findings if finding.severity == "error"]


def assert_sound(run):
    assert errors(run.check_findings) == []
    assert len(run.checks) == len(run.steps)


def bypass(edit, *names):
    """Remove nodes, and let the readers of each read its first input."""
    for name in names:
        node = edit.graph.node(name)
        edit.replace_uses(node, node.source(0))
        edit.remove(node)
