import pytest

import passes
from passes import Applied, Declined, Graph, NodePass, Pass, examples
from passes.analysis import passes_at, what_would_help
from tests.support.toy_passes import KNOWN, FoldNegs, GiveUp, chain, names


class Picky(NodePass):
    def rewrite(self, node, edit):
        return Declined("it is not to my taste", met=5)


class Idle(NodePass):
    def rewrite(self, node, edit):
        return Applied("Nothing")


class Crash(NodePass):
    def rewrite(self, node, edit):
        raise ValueError("oops")


class ShoutAll(Pass):
    def run(self, edit):
        for node in edit.graph.nodes:
            edit.visit(node)
            if node.op == "Neg":
                edit.update(node, name=node.name.upper())
                edit.step(f"Shout {node.name}")
            else:
                edit.decline(node, Declined("it is no Neg"))


def told(verdicts):
    return [(each.pipeline, each.outcome, each.message) for each in verdicts]


def test_verdicts_come_in_order_applies_fails_and_nearest_miss():
    known = KNOWN.extended([Idle, Picky, Crash])
    assert told(passes_at(chain("Neg", "Neg"), "n1", known=known)) == [
        ("fold-negs{at=n1}", "applies", "Fold n1"),
        ("crash{at=n1}", "fails", "ValueError: oops"),
        ("picky{at=n1}", "declines", "it is not to my taste"),
        ("idle{at=n1}", "declines", "it would change nothing"),
    ]


def test_passes_that_look_elsewhere_or_need_an_option_say_nothing():
    assert passes_at(chain("Relu"), "n0", known=KNOWN) == []
    assert told(passes_at(chain("Neg"), "n0", known=KNOWN)) == [
        ("fold-negs{at=n0}", "declines", "its input is a Data")
    ]


def test_the_pipeline_of_a_verdict_makes_just_that_rewrite():
    build = passes.OperatorBuilder()
    first = build.op("Identity", build.data("x", [4]), name="first")
    graph = build.outputs(build.op("Identity", first, name='odd, "name"'))
    (verdict,) = passes_at(graph, 'odd, "name"', known=KNOWN)
    assert names(passes.run(graph, verdict.pipeline, known=KNOWN).graph) == "x first out"
    assert names(verdict.step.after) == "x first out"


def test_a_whole_graph_pass_is_asked_only_up_to_the_limit():
    graph, known = chain("Neg", "Relu"), passes.Registry((ShoutAll,))
    (verdict,) = passes_at(graph, "n0", known=known)
    assert (verdict.pipeline, verdict.message, verdict.whole_graph) == ("shout-all", "Shout n0", True)
    assert told(passes_at(graph, "n1", known=known)) == [("shout-all", "declines", "it is no Neg")]
    assert passes_at(graph, "n0", known=known, whole_graph_limit=3) == []


def test_asking_node_passes_never_lists_the_graph(monkeypatch):
    graph = chain("Neg", "Neg", "Neg")
    monkeypatch.setattr(Graph, "nodes", property(lambda _: pytest.fail("The whole graph was listed.")))
    assert told(passes_at(graph, "n2", known=KNOWN)) == [("fold-negs{at=n2}", "applies", "Fold n2")]


@pytest.mark.parametrize("example", examples.catalogue(), ids=lambda example: example.name)
def test_verdicts_agree_with_real_runs(example):
    graph = example.build()
    verdicts = [each for node in graph.nodes[:8] for each in passes_at(graph, node, whole_graph_limit=0)]
    for verdict in verdicts:
        run = passes.run(graph, verdict.pipeline)
        outcome = "fails" if run.error else "applies" if run.steps else "declines"
        assert (verdict.pipeline, verdict.outcome) == (verdict.pipeline, outcome)


BLOCKED = ("Neg", "Identity", "Neg", "Relu", "Neg", "Neg")


def test_advice_names_the_pass_to_run_first_only_where_it_helps():
    graph = chain(*BLOCKED)
    advice = what_would_help(graph, [FoldNegs()], known=KNOWN.extended([ShoutAll, Crash]))
    assert advice.enablers == {("fold-negs", graph.node("n2").id): ["drop-identity"]}
    assert advice.first("fold-negs", graph.node("n2")) == advice.first("fold-negs") == ["drop-identity"]
    assert (advice.first("fold-negs", graph.node("n0")), advice.untried) == ([], ())


def test_advice_for_a_verdict_is_about_its_node():
    graph = chain(*BLOCKED)
    for name, expected in (("n0", []), ("n2", ["drop-identity"])):
        wanted = [each.configured for each in passes_at(graph, name, known=KNOWN)]
        assert what_would_help(graph, wanted, known=KNOWN).first("fold-negs") == expected


def test_a_pass_that_would_fail_or_is_switched_off_gets_no_advice():
    for wanted in (GiveUp(on="n0"), FoldNegs(enabled=False)):
        assert what_would_help(chain(*BLOCKED), [wanted], known=KNOWN).enablers == {}


def test_a_pass_that_refuses_its_own_defaults_is_not_asked():
    class Fussy(Picky):
        def __post_init__(self):
            raise ValueError("give one of two options")

    assert passes_at(chain("Relu"), "n0", known=KNOWN.extended([Fussy])) == []


def test_advice_says_what_the_effort_did_not_reach():
    graph = chain(*BLOCKED)
    advice = what_would_help(graph, [FoldNegs()], known=KNOWN.extended([ShoutAll]), effort=3 * len(graph))
    assert (advice.first("fold-negs"), advice.untried) == (["drop-identity"], ("shout-all",))


def test_splitting_a_shape_n_lets_dimension_compute_fire():
    graph = examples.find("split-shape-n").build()
    (group,) = passes.parse_pipeline("dimension-compute", "operator").groups
    assert "split-shape-n" in what_would_help(graph, group).first("dimension-compute")
