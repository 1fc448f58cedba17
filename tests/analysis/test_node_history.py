"""A node's history through passes and through dumps, and where two runs part."""

from random import Random

import passes
from passes import Applied, NodePass, OperatorBuilder, Pass, PassFailed, Pipeline, Tensor
from passes.analysis import history, where_runs_part
from tests.analysis.diff.random_edits import disguised


class SquareToProduct(NodePass):
    ops = ("Square",)
    suffix: str = "_product"

    def rewrite(self, node, edit):
        product = edit.add(node.name + self.suffix, "Mul", [node.source()] * 2, node.outputs)
        edit.replace_uses(node, product)
        edit.remove(node)
        return Applied("A square becomes a product")


class Halve(NodePass):
    ops = ("Mul",)

    def rewrite(self, node, edit):
        edit.set_output(node, 0, Tensor.plain("float16", node.tensors[0].shape))
        return Applied("Half precision")


class RenameAndFail(Pass):
    def run(self, edit):
        edit.update(edit.graph.node("x"), name="y")
        edit.step("Rename")
        raise PassFailed("it always does")


def squares():
    build = OperatorBuilder()
    first = build.op("Square", build.data("x", [4]), name="first", shape=[4])
    return build.outputs(build.op("Square", build.op("Exp", first, shape=[4]), name="second", shape=[4]))


def run(*members):
    return passes.run(squares(), Pipeline(tuple((each,) for each in members)))


def timeline(first, *later):
    stages = []
    for index, graph in enumerate(later):
        stages.append(passes.diff(stages[-1].after if stages else first, graph).as_stage(f"dump {index}"))
    return stages


def told(stages, node):
    return [(each.kind, each.stage, each.step, each.text) for each in history(stages, node.id)]


def test_a_node_that_a_pass_made():
    result = run(SquareToProduct(), Halve())
    assert told(result.stages, result.graph.node("second_product")) == [
        ("appeared", 0, 1, "appeared, made from second"),
        ("changed", 1, 1, "output 0 dtype: float32 → float16"),
    ]


def test_a_node_that_a_pass_removed():
    assert told(run(SquareToProduct()).stages, squares().node("first")) == [
        ("present", None, None, "there from the start"),
        ("removed", 0, 0, "removed, its consumers now read first_product"),
    ]


def test_a_failed_pass_leaves_no_trace():
    assert [each.kind for each in history(run(RenameAndFail()).stages, squares().node("x").id)] == ["present"]


def test_dumps_tell_the_same_story_as_the_passes():
    expanded, halved = (stage.after for stage in run(SquareToProduct(), Halve()).stages)
    shuffled, renamed = disguised(halved, Random(0))
    stages = timeline(squares(), squares(), expanded, expanded, halved, shuffled)
    name = renamed["second_product"]
    assert told(stages, stages[-1].after.node(name)) == [
        ("appeared", 1, 0, "appeared, made from second"),
        ("changed", 3, 0, "output 0 dtype: float32 → float16"),
        ("renamed", 4, None, f"name: second_product → {name}"),
    ]


def test_both_ends_of_a_fusion():
    build = OperatorBuilder()
    fused = build.op(
        "Square", build.data("x", [4]), name="both", _datadump_original_op_names=["first", "exp"]
    )
    stages = timeline(squares(), build.outputs(build.op("Square", fused, name="second", shape=[4])))
    event = history(stages, squares().node("first").id)[-1]
    assert (event.kind, event.text, event.original_names) == (
        "fused",
        "fused from first and exp",
        ("first", "exp"),
    )
    assert told(stages, squares().node("exp"))[-1] == ("removed", 0, 0, "removed, fused into both")
    assert stages[0].steps[0].explanations[event.node.id] == "fused from first and exp"


def test_runs_that_differ_only_in_names_never_part():
    assert where_runs_part(run(SquareToProduct()), run(SquareToProduct(suffix="_other"))) is None


def test_runs_part_at_the_first_step_with_another_effect():
    parting = where_runs_part(
        run(SquareToProduct(), Halve()), run(SquareToProduct(), Halve(at="second_product"))
    )
    assert parting.shared_steps == 2
    assert (parting.first[:2], parting.second.step.subject.name) == ((1, 0), "second_product")
    assert parting.results.changed == ["first_product"]


def test_a_run_parts_from_one_that_ends_sooner():
    parting = where_runs_part(run(Halve(), SquareToProduct()), run(SquareToProduct(), Halve()))
    assert (parting.shared_steps, parting.first, parting.second.step.title) == (2, None, "Half precision")
