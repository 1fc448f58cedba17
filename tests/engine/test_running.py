import sys

import pytest

import passes
from passes import Applied, Cancelled, Declined, Finding, NodePass, Pass, PassFailed, Pipeline, run_stage
from tests.support.toy_passes import KNOWN, FoldNegs, chain, names


def run(graph, text):
    return passes.run(graph, text, known=KNOWN)


def stage_of(body, graph=None):
    class Script(Pass):
        def run(self, edit):
            body(edit)

    return run_stage(graph or chain("Neg"), (Script(),))


def node_stage_of(body):
    class Script(NodePass):
        ops = ("Neg",)

        def rewrite(self, node, edit):
            return body(node, edit)

    return run_stage(chain("Neg"), (Script(),))


def marks(phase):
    return {change.node.name: change.mark for change in phase.changes.values()}


def test_each_rewrite_is_a_step_with_the_graphs_on_both_sides():
    graph = chain("Neg", "Identity", "Neg")
    result = run(graph, "tidy")
    drop, fold = result.steps
    assert (drop.pass_name, drop.title, drop.reason) == (
        "drop-identity",
        "Drop n1",
        "It passes its input on.",
    )
    assert (drop.subject.name, marks(drop)) == ("n1", {"n2": "rewired", "n1": "removed"})
    assert [names(each) for each in (drop.before, drop.after, fold.before, fold.after)] == [
        "x n0 n1 n2 out",
        "x n0 n2 out",
        "x n0 n2 out",
        "x out",
    ]
    assert (result.input, names(result.graph), result.error, result.findings) == (graph, "x out", None, [])


def test_a_step_and_a_refusal_know_the_line_that_made_them():
    (stage,) = run(chain("Neg", "Neg"), "fold-negs").stages
    places = stage.steps[0].source, stage.refusals[0].why.source
    sources = [passes.source_of(FoldNegs, place) for place in places]
    assert [each.text.splitlines()[each.line - 1].strip()[:15] for each in sources] == [
        "return Applied(",
        "return Declined",
    ]


@pytest.mark.parametrize("text", ["", "tidy{enabled=false}", "fold-negs", "fold-negs{at=x}"])
def test_a_run_that_does_nothing_gives_back_its_input(text):
    graph = chain("Identity", "Neg")
    result = run(graph, text)
    assert (result.graph, result.steps, result.error) == (graph, [], None)


def test_at_holds_a_pass_to_one_node():
    assert names(run(chain("Identity", "Identity"), "drop-identity{at=n1}").graph) == "x n0 out"


def test_at_with_an_unknown_node_is_bad_input():
    with pytest.raises(passes.Error, match=r"drop-identity: There is no node 'n00'\. Did you mean 'n0'"):
        run(chain("Identity"), "drop-identity{at=n00}")


def test_a_group_shares_one_walk_and_one_stage():
    graph = chain("Neg", "Identity", "Neg")
    assert names(run(graph, "fold-negs,drop-identity").graph) == "x n0 n2 out"
    (stage,) = run(graph, "(fold-negs,drop-identity)").stages
    assert [step.pass_name for step in stage.steps] == ["drop-identity", "fold-negs"]
    assert names(run(graph, "(fold-negs{enabled=false},drop-identity)").graph) == "x n0 n2 out"


def test_a_failure_stops_the_run_changes_nothing_and_keeps_its_steps_to_view():
    result = run(chain("Identity", "Neg", "Neg"), "drop-identity,give-up{on=n2},fold-negs")
    good, failed = result.stages
    assert str(result.error) == "give-up failed at n2: it is too negative"
    assert not result.error.traceback
    assert result.graph is good.after is failed.before is failed.after
    assert [step.title for step in result.steps] == ["Drop n0"]
    assert [step.title for step in failed.steps] == ["Rename n1", "Unfinished step"]
    assert names(failed.steps[1].phases[0].after) == "x N1 N2 out"


@pytest.mark.parametrize(
    ("body", "cause", "is_crash"),
    [
        (lambda node, edit: node.attrs["perm"], "KeyError: 'perm'", True),
        (lambda node, edit: sys.exit(3), "SystemExit: 3", True),
        (lambda node, edit: edit.remove(99), "Node 99 is not in the graph.", True),
        (
            lambda node, edit: edit.report("fatal", node, "Oh."),
            "ValueError: a finding is an 'error', a 'warning' or a 'note', not 'fatal'",
            True,
        ),
        (lambda node, edit: None, "rewrite() must return Applied or Declined, not None", False),
    ],
)
def test_a_crash_is_a_failure_whose_traceback_starts_in_the_pass(body, cause, is_crash):
    failure = node_stage_of(body).failure
    assert (failure.pass_name, failure.node, failure.cause) == ("script", "n0", cause)
    assert [__file__ in line for line in failure.traceback.splitlines()[1:2]] == [True] * is_crash


def test_a_failure_may_name_another_node():
    def body(node, edit):
        raise PassFailed("it is empty", edit.graph.producer(node))

    assert node_stage_of(body).failure.node == "x"


def test_edits_made_before_declining_are_undone():
    def body(node, edit):
        edit.remove(node)
        return Declined("on second thoughts")

    stage = node_stage_of(body)
    assert (stage.after, stage.steps) == (stage.before, ())
    assert [(each.node.name, each.why.reason) for each in stage.refusals] == [("n0", "on second thoughts")]


def test_edits_that_come_to_nothing_make_no_step_but_their_findings_stay():
    def body(node, edit):
        edit.remove(edit.add("scaffold", "Const"))
        edit.report("note", node, "Looked.")
        return Applied("Nothing")

    stage = node_stage_of(body)
    assert (stage.after, stage.steps, stage.notices) == (
        stage.before,
        (),
        (Finding("note", "n0", "Looked."),),
    )


def test_phases_show_what_the_step_as_a_whole_does_not():
    def body(edit):
        node, scaffold = edit.graph.node("n0"), edit.add("scaffold", "Const")
        edit.phase("Put up")
        edit.phase("Look")
        edit.update(node, op="Abs")
        edit.explain(node, "by magic")
        edit.remove(scaffold)
        edit.phase("Take down")
        edit.report("error", node, "Wrong.")
        edit.report("error", node, "Wrong.")
        edit.step("Change")

    (step,) = stage_of(body).steps
    up, look, down = step.phases
    assert [marks(each) for each in (up, look, down, step)] == [
        {"scaffold": "added"},
        {},
        {"n0": "changed", "scaffold": "removed"},
        {"n0": "changed"},
    ]
    assert [len(each) for each in (up.before, up.after, look.after, down.before, down.after)] == [
        3,
        4,
        4,
        4,
        3,
    ]
    assert (up.explanations, down.explanations, step.explanations) == ({}, {1: "by magic"}, {1: "by magic"})
    assert [str(each) for each in step.findings] == ["error: n0: Wrong."]


def test_edits_that_a_pass_leaves_open_are_its_last_step():
    stage = stage_of(lambda edit: edit.update_header(name="new"))
    assert ([step.title for step in stage.steps], stage.after.name) == (["script"], "new")


def test_refusals_come_nearest_first():
    build = passes.OperatorBuilder()
    inner = build.op("Neg", build.data("x", [4]), name="inner")
    graph = build.outputs(inner, build.op("Neg", inner, name="outer"))
    (stage,) = run(graph, "fold-negs").stages
    assert [(each.node.name, each.why.reason) for each in stage.refusals] == [
        ("outer", "inner has other consumers"),
        ("inner", "its input is a Data"),
    ]


def test_progress_is_told_the_steps_so_far_and_may_cancel():
    told = []

    def progress(steps):
        told.append(steps)
        if steps == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_stage(chain(*["Neg"] * 8), (FoldNegs(),), progress)
    assert told == [0, 0, 1, 1, 2]


def test_every_step_of_a_long_run_can_be_viewed_in_any_order():
    result = passes.run(chain(*["Neg"] * 600), Pipeline(((FoldNegs(),),)))
    steps = result.steps
    assert [len(steps[number].after) for number in (299, 0, 150, 149)] == [2, 600, 300, 302]
