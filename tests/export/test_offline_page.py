"""What an exported page or picture says, read from its data."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import passes
from tests.support.client import graph_file
from tests.support.onnx_text import loaded
from workbench.export import slides

BRANCHES = """g (bool c, float[2] x) => (float[2] y) {
    y = If(c) <then_branch = a () => (float[2] t) { p = Relu(x) q = Relu(x) t = Add(p, q) },
               else_branch = b () => (float[2] e) { e = Neg(x) }> }"""


def story_at(deck, at):
    return deck["pool"][next(each for each in deck["slides"] if each["at"] == at)["regions"]["step-story"]]


@pytest.mark.parametrize(
    ("limit", "address", "said"),
    [
        (1, "", "✓ Same"),
        (0, "", "Not checked: an export checks up to 0 steps, and this has 1"),
        (0, "checks=on", "✓ Same"),
        (1, "checks=off", "Not checked: the checks were off"),
    ],
)
def test_a_step_has_its_verdict_or_says_why_not(export, deck_of, monkeypatch, limit, address, said):
    monkeypatch.setattr(slides, "CHECKED_STEPS", limit)
    export("before.json", "-p", "split-shape-n", "--address", address, "-o", "out.html")
    assert said in story_at(deck_of(Path("out.html")), "1.1")


def test_a_verdict_uses_the_tolerance_that_was_set(export, deck_of):
    for name, factor in (("a.onnx", 1), ("b.onnx", 1.01)):
        passes.save(
            loaded(f"g (float[2] x) => (float[2] y) <float k = {{{factor}}}> {{ y = Mul(x, k) }}"), name
        )
    for address, said in (("", "Differs"), ("rtol=0.1", "✓ Same")):
        export("a.onnx", "b.onnx", "--address", address, "-o", "out.html")
        assert said in story_at(deck_of(Path("out.html")), "1.1")


def test_each_subgraph_can_be_entered_and_left(export, deck_of):
    passes.save(loaded(BRANCHES), "if.onnx")
    export("if.onnx", "-p", "cse", "-o", "out.html")
    deck, (_, first, second) = deck_of(Path("out.html")), passes.load("if.onnx").scopes
    at_input = {scope: views[0] for scope, views in deck["scopes"].items() if views[0]["from"] == 0}
    drawn = {
        scope: "".join(deck["pool"][n] for n in view["after"].values()) for scope, view in at_input.items()
    }
    assert sorted(("Relu" in drawn[each], "Neg" in drawn[each]) for each in (first, second)) == [
        (0, 1),
        (1, 0),
    ]
    tables = "".join(deck["pool"][number] for number in deck["slides"][0]["tables"].values())
    assert tables.count(">Enter ") == 2
    assert "&quot;scope&quot;: &quot;&quot;" in deck["pool"][at_input[first]["regions"]["after-legend"]]
    step = next(each for each in deck["slides"] if each["at"] == "1.1")
    assert {scope for _, scope in step["marked"]} == {step["scope"]} != {""}
    assert "" in deck["scopes"]


@pytest.mark.parametrize("at", ["input", "1", "1.1"])
@pytest.mark.parametrize("ending", ["svg", "html"])
def test_an_export_names_its_files_and_gives_no_advice_on_the_live_page(export, deck_of, at, ending):
    names = [f"a_model_with_quite_a_long_name_{each}_and_a_long_ending_too.json" for each in ("v1", "v2")]
    for old, new in zip(("before.json", "after.json"), names, strict=True):
        Path(old).rename(new)
    export(*names, "--at", at, "-o", f"out.{ending}")
    if ending == "svg":
        said = " ".join(ElementTree.parse("out.svg").getroot().itertext())
    else:
        said = "".join(deck_of(Path("out.html"))["pool"])
    assert names[0] in said
    assert names[1] in said or at == "input"
    assert "→ key" not in said


def test_a_picture_of_a_long_graph_is_cut_to_the_step_and_says_so(export):
    names = [f"n{number}" for number in range(200)]
    Path("a.json").write_bytes(graph_file(*names))
    longer = json.loads(graph_file(*names[:50], "one", *names[50:150], "two", *names[150:]))
    longer["nodes"][50]["op"], longer["nodes"][151]["op"] = "Neg", "Abs"
    Path("b.json").write_text(json.dumps(longer))
    for at, cut in (("1", "of them marked."), ("1.2", "boxes.")):
        export("a.json", "b.json", "--at", at, "-o", "out.svg")
        picture = ElementTree.parse("out.svg").getroot()
        said = " ".join(picture.itertext())
        assert int(picture.get("height")) < 1200
        assert ("a.json → b.json" in said, "Part of the graph" in said, cut in said) == (True, True, True)
    assert ("one" in said.split(), "two" in said.split()) == (False, True)
