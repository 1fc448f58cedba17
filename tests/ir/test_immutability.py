import copy
import json

import numpy as np
import pytest

import passes
from passes import Applied, Constant, NodePass, OperatorBuilder, Tensor


def divided_by(divisor, **attrs):
    build = OperatorBuilder()
    divisor = build.const("c", divisor, "float32")
    return build.outputs(build.op("Div", build.data("x", [2]), divisor, name="div", **attrs))


def run(graph, at, action):
    class Meddle(NodePass):
        def rewrite(self, node, edit):
            action(node, edit)
            return Applied("Meddle", "it was asked to")

    return passes.run(graph, passes.Pipeline(((Meddle(at=at),),)))


def double(node, edit):
    values = node.attrs["value"].array()
    values *= 2


def test_the_elements_of_a_constant_are_read_only():
    graph = divided_by([1, 2])
    result = run(graph, "c", double)
    assert "edit.update_attrs(node, value=passes.Constant.of(copy))" in result.error.cause
    assert graph.node("c").attrs["value"].array().tolist() == [1, 2]


def test_a_constant_cannot_be_changed_through_another_door():
    given = np.arange(4.0)
    constant = Constant.of(given)
    given[0] = 9
    constant.array().shape = (2, 2)
    with pytest.raises(ValueError, match="WRITEABLE"):
        constant.array().flags.writeable = True
    assert constant.array().tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "action",
    [
        lambda node, edit: node.attrs.__setitem__("k", 1),
        lambda node, edit: node.attrs.pop("nested"),
        lambda node, edit: node.attrs["nested"].update(k=1),
        lambda node, edit: node.attrs["nested"]["list"].append(3),
        lambda node, edit: node.fields.setdefault("k", 1),
        lambda node, edit: node.outputs[0].attrs.clear(),
        lambda node, edit: edit.graph.header.attrs.__setitem__("k", 1),
        lambda node, edit: edit.graph.header.hints.__setitem__("s0", 1),
    ],
)
def test_attributes_are_read_only(action):
    graph = divided_by(1, nested={"list": [1, 2]})
    assert "edit.update_attrs(node, name=value)" in run(graph, "div", action).error.cause
    assert graph.node("div").attrs == {"nested": {"list": [1, 2]}}


def test_what_a_pass_puts_in_is_copied():
    pads, shape = [1, 2], [2]

    def put_in(node, edit):
        edit.update_attrs(node, pads=pads)
        edit.set_output(node, 0, Tensor("float32", shape))

    node = run(divided_by(1), "div", put_in).graph.node("div")
    pads.append(3)
    shape.append(3)
    assert (node.attrs["pads"], node.outputs[0].shape) == ([1, 2], (2,))


def test_attributes_still_read_as_a_dict():
    attrs = divided_by(1, nested={"list": [1]}).node("div").attrs
    assert json.loads(json.dumps(attrs)) == copy.deepcopy(attrs) == attrs.copy() == attrs | {}


@pytest.mark.parametrize(("old", "new"), [(1, 1.0), (0.0, -0.0), ((1, 2), (1, 2.0)), ({"a": 1}, {"a": 1.0})])
def test_an_equal_value_of_another_kind_is_a_change(old, new):
    result = run(divided_by(1, k=old), "div", lambda node, edit: edit.update_attrs(node, k=new))
    assert repr(result.graph.node("div").attrs["k"]) == repr(new)
    assert [change.mark for change in result.steps[0].changes.values()] == ["changed"]
    assert passes.diff(result.input, result.graph).changed == ["div"]


def test_a_nan_set_again_is_no_change():
    graph = divided_by(1, k=float("nan"))
    result = run(graph, "div", lambda node, edit: edit.update_attrs(node, k=float("nan")))
    assert result.steps == []
    assert not passes.diff(graph, divided_by(1, k=float("nan"))).differs


def test_the_sign_of_a_zero_is_a_change():
    assert passes.diff(divided_by(0.0), divided_by(-0.0)).changed == ["c"]


def test_a_rewrite_that_changes_nothing_keeps_its_reason():
    (refusal,) = run(divided_by(1), "div", lambda node, edit: None).stages[0].refusals
    assert (
        refusal.why.reason == "it would change nothing, although the pass applies (Meddle: it was asked to)"
    )
    assert refusal.why.source.file == __file__
